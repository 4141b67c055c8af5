import numpy as np
import pytest
from skimage.registration import phase_cross_correlation

from imgfw_autofocus import Region, SimulateCamera, TakePair
from imgfw_autofocus.lens import DIOPTRES, dioptres_at, position_for
from imgfw_autofocus.simulator.devices import Device

PLAIN = Device(lean=0, curvature=0, corner_light=1, imbalance=0, imbalance_wave=0, breathing=0)
MIDDLE = Region(128, 64, 128, 128)


def spot(size=(384, 256), at=(192, 128)):
    light = np.zeros(size[::-1], np.float32)
    light[at[1] - 1 : at[1] + 1, at[0] - 1 : at[0] + 1] = 0.9
    return light


def look(rig, position, region=MIDDLE):
    camera = rig.open()
    camera.move(position)
    return camera.look(region), camera


def centres(views):
    return (views.sum(1) * np.arange(views.shape[2])).sum(1) / views.sum((1, 2))


def test_the_49_positions_run_from_four_metres_to_ten_centimetres():
    assert len(DIOPTRES) == 49
    assert 1 / dioptres_at([0, 48]) == pytest.approx([3.91092, 0.10201])
    assert position_for([0, 1000 / 274.13, 20]) == pytest.approx([0, 17, 48])


@pytest.mark.parametrize("defocus", [-4, 0.2, 4])
def test_a_spots_views_lie_apart_by_the_true_disparity_and_spread_by_the_radius(target, defocus):
    rig = target(dioptres_at(24) - defocus, light=spot(), device=PLAIN._replace(rim=0), electrons=1e12)
    views, camera = look(rig, 24)
    views = views[:, 44:84, 44:84]
    assert np.diff(centres(views))[0] == pytest.approx(camera.last.disparity.median().item(), rel=0.04, abs=0.02)
    assert np.sign(np.diff(centres(views))[0]) == np.sign(defocus)
    assert camera.last.radius.median().item() == pytest.approx(1.95 * defocus, rel=1e-3)
    rows = views.sum((0, 2))
    variance = (rows * (np.arange(40) - 19.5) ** 2).sum() / rows.sum()
    # A disc's variance along one axis is a quarter of its squared radius; the spot and the softness add theirs.
    assert variance == pytest.approx((1.95 * defocus) ** 2 / 4 + 0.25 + 0.36, rel=0.12, abs=0.15)


def test_the_reference_phone_is_like_the_measured_pixel(target):
    shot = TakePair().estimate(target(2, light=0.3, electrons=1e9))
    left, right = (each[..., 0] for each in shot.pair.frames)
    assert (left + right)[0, 0] / (left + right)[128, 192] == pytest.approx(0.33, abs=0.03)
    assert 0.98 < (left / right).min() < 1.1 < 1.3 < (left / right).max() < 1.54
    centre, side = shot.profile.gain[0], sum(shot.profile.gain[:3])
    assert (centre / 1.95, side / 1.95) == pytest.approx((0.5, 0.4), abs=0.06)


def test_noise_is_that_of_counted_electrons(target):
    views, _ = look(target(2, light=0.18, device=PLAIN, electrons=400), 9)
    assert views.std() / views.mean() == pytest.approx(np.sqrt(400 + 2**2) / 400, rel=0.03)


def test_the_picture_grows_as_the_lens_focuses_nearer(target):
    rig = target(5, light=spot(at=(352, 128)), device=PLAIN._replace(breathing=0.01, blur=0.2), electrons=1e12)
    far, near = (centres(look(rig, each, Region(256, 64, 128, 128))[0].clip(1e-4) - 1e-4).mean() for each in (0, 48))
    assert near - far == pytest.approx(160 * 0.01 * np.ptp(DIOPTRES), abs=0.5)


def test_a_lagging_lens_covers_its_share_of_the_way_each_frame(target):
    _, camera = look(target(DIOPTRES[48], device=PLAIN, lag=0.5), 0)
    camera.move(48)
    radii = [(camera.look(MIDDLE), camera.last.radius.median().item())[1] for _ in range(2)]
    assert radii == pytest.approx(-1.95 * np.ptp(DIOPTRES) * np.array([0.5, 0.25]), rel=1e-3)


def test_a_region_is_that_part_of_the_whole_frame(target):
    rig = target(4, electrons=1e9)
    part, whole = look(rig, 18, Region(37, 21, 150, 128))[0], look(rig, 18, Region(0, 0, 384, 256))[0]
    assert not phase_cross_correlation(part[0], whole[0, 21:149, 37:187])[0].any()
    np.testing.assert_allclose(part, whole[:, 21:149, 37:187], atol=0.02)


def test_each_seed_has_its_own_random_device():
    first, again, other = (SimulateCamera(seed=seed, device="random").read().device for seed in (1, 1, 2))
    assert first == again != other
