import numpy as np
import pytest

from imgfw_sdk.pyramids import doubled, halved, quickly_fitted, resized, without_gaps


@pytest.mark.parametrize("channels", [(), (1,), (3,)])
def test_a_ramp_stays_a_ramp_with_its_channels(channels):
    ramp = np.broadcast_to(np.arange(21, dtype=np.float32), (*channels, 9, 21)).T.copy()
    half = halved(ramp)
    assert (half.shape, resized(ramp, (7, 3)).shape) == ((11, 5, *channels), (7, 3, *channels))
    np.testing.assert_allclose(half[1:-1], ramp[2:-2:2, ::2])
    np.testing.assert_allclose(doubled(half, ramp.shape)[4:-4], ramp[4:-4])


def test_planes_are_resampled_as_channels_are():
    planes = np.random.default_rng(0).random((1, 3, 9, 12), np.float32)
    image = planes[0].transpose(1, 2, 0).copy()
    back = doubled(halved(planes, planar=True), (9, 12), planar=True)
    np.testing.assert_allclose(back[0].transpose(1, 2, 0), doubled(halved(image), image.shape), atol=1e-6)


@pytest.mark.parametrize(("shape", "small"), [((1000, 30), (100, 3)), ((1001, 1), (100, 1)), ((50, 7), (50, 7))])
def test_a_quick_fit_keeps_the_shape_and_the_geometry(shape, small):
    def ramp(height, width):
        return np.tile((np.arange(height, dtype=np.float32)[:, None, None] + 0.5) / height, (1, width, 1))

    np.testing.assert_allclose(quickly_fitted(ramp(*shape), 100), ramp(*small), atol=1e-3)


def test_a_gap_takes_the_value_round_it():
    values = np.full((20, 30, 1), 0.4, np.float32)
    values[3:15, 5:20] = np.nan
    np.testing.assert_allclose(without_gaps(values), 0.4, atol=1e-5)
