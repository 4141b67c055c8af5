import cv2
import numpy as np
import pytest

from imgfw_lightfield import EpipolarImage, MakeFocusStack, Refocus, SimulateLightField
from imgfw_lightfield.simulator.render import Renderer, true_disparity
from imgfw_lightfield.simulator.scenes import OVERSAMPLING, Layer
from imgfw_sdk import ArrayFrames, Disparity, InputError, LightField

OFFSETS = tuple((right, down) for down in range(-2, 3) for right in range(-2, 3))


@pytest.fixture
def star():
    """One white point at (20, 20) with a disparity of 2."""
    views = np.zeros((25, 41, 41, 1), np.uint8)
    for view, (right, down) in zip(views, OFFSETS, strict=True):
        view[20 - 2 * down, 20 - 2 * right] = 255
    return LightField(ArrayFrames(views), OFFSETS)


def test_a_point_is_sharp_at_its_disparity(star):
    np.testing.assert_array_equal(Refocus(disparity=2).estimate(star).pixels, star.at(0, 0).pixels)


@pytest.mark.parametrize(("aperture", "views"), [(0, 1), (1, 5), (None, 13), (3, 25)])
def test_out_of_focus_its_light_is_shared_over_the_aperture(star, aperture, views):
    light = Refocus(disparity=0, aperture=aperture).estimate(star).linear()
    assert light[light > 0] == pytest.approx([1 / views] * views, rel=0.03)


def test_a_stack_runs_from_far_to_near(star):
    stack = MakeFocusStack(frames=4).estimate(star, Disparity(np.array([[0, 3]] * 200)))
    assert stack.focus.tolist() == [0, 1, 2, 3]
    assert np.argmax([frame.max() for frame in stack.frames]) == 2
    with pytest.raises(InputError, match="span"):
        MakeFocusStack().estimate(star)


@pytest.mark.parametrize("along", ["row", "column"])
def test_a_points_slope_in_an_epi_is_its_disparity(star, along):
    assert EpipolarImage(along=along, stretch=1).estimate(star).pixels[..., 0].argmax(1).tolist() == [
        24,
        22,
        20,
        18,
        16,
    ]


def test_simulated_views_agree_with_the_truth_on_a_steep_slant():
    y, x = np.indices((64, 64), np.float32)
    fine_y, fine_x = (np.indices((64 * OVERSAMPLING,) * 2, np.float32) - 1) / OVERSAMPLING
    layer = Layer(0.1 * (y - 30), np.ones(fine_x.shape, bool), np.dstack([fine_x, fine_y, fine_x]))
    truth = true_disparity([layer])
    view = Renderer([layer], 0.4).view(-3, 4)  # Each pixel's colour is its place in the centre view.
    seen = cv2.remap(view, x + 3 * truth, y - 4 * truth, cv2.INTER_LINEAR)
    np.testing.assert_allclose(seen[12:-12, 12:-12, :2], np.dstack([x, y])[12:-12, 12:-12], atol=0.04)


def test_a_seed_gives_the_same_views_again():
    first, second, other = (SimulateLightField(seed=seed, size=32).read().light_field.frames[7] for seed in (1, 1, 2))
    assert np.array_equal(first, second)
    assert not np.array_equal(first, other)
