import cv2
import numpy as np
import pytest
import torch

from imgfw_lightfield import FenDisparity, MatchDisparity, NetworkDisparity, SimulateLightField, estimation
from imgfw_lightfield.grid import ARMS, STAR
from imgfw_lightfield.volume import COST_UNITS, arm_costs
from imgfw_lightfield.window import Crop, cut_window
from imgfw_sdk import ArrayFrames, Image, InputError, LightField
from imgfw_sdk.learning import devices

OFFSETS = ((0, 0), *STAR)
METHODS = [NetworkDisparity(), NetworkDisparity(passes=0), MatchDisparity()]
FENS = [FenDisparity(network=name) for name in ("fen_a", "fen_b2", "fen_b4")]


def plane(disparity, offsets=OFFSETS, size=(72, 90)):
    """A sum of waves, so that every view is exact."""
    rng, (y, x) = np.random.default_rng(0), np.indices(size, np.float32)
    waves = [(*rng.normal(0, 2.5 / 1.08**n, 2).clip(-1.2, 1.2), rng.uniform(0, 7)) for n in range(40)]
    views = [
        128 + 7 * sum(np.sin(a * (x + disparity * right) + b * (y + disparity * down) + c) for a, b, c in waves)
        for right, down in offsets
    ]
    return LightField(ArrayFrames([np.rint(each).clip(0, 255).astype(np.uint8) for each in views]), tuple(offsets))


def bad_share(estimate, truth, limit=0.07):
    return np.mean(~(np.abs(estimate.disparity.values - truth)[10:-10, 10:-10] <= limit))


def test_the_cost_volume_is_the_mean_difference_to_each_arms_warped_views():
    light_field = plane(0.4)
    views = {each: light_field.at(*each).pixels.transpose(2, 0, 1) for each in OFFSETS}
    volume = arm_costs(cut_window([Crop(views, 0, 0, 1)], STAR, (72, 90), range(-7, 4), torch.device("cpu")))
    y, x = np.indices((72, 90), np.float32)
    for arm, (right, down) in enumerate(ARMS):
        for index in (0, 1, 2, 7, 8):
            d = 1 + (index - 7) / 4
            warped = [
                cv2.remap(views[k * right, k * down][0] * np.float32(1), x - d * k * right, y - d * k * down, 4)
                for k in (1, 2, 3, 4)
            ]
            expected = np.abs(np.subtract(warped, views[0, 0][0])).mean(0)[12:-12, 12:-12]
            found = volume[arm, index, 0, 12:-12, 12:-12].numpy() / COST_UNITS
            assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.98
            assert 0.9 < found.mean() / expected.mean() < 1.15  # The correction for smoothed noise adds a little.


@pytest.mark.parametrize("method", METHODS + FENS, ids=str)
@pytest.mark.parametrize("disparity", [-1.37, 0.1, 2.6])
def test_a_planes_disparity_is_found_to_a_fraction_of_a_pixel(method, disparity):
    estimate = method.estimate(plane(disparity))
    assert estimate.disparity.values.shape == estimate.confidence.values.shape == (72, 90)
    assert np.median(np.abs(estimate.disparity.values - disparity)) < 0.05


@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize("disparity", [-9.3, 6.6])
def test_a_range_far_from_zero_is_found(method, disparity):
    assert np.median(method.estimate(plane(disparity, size=(128, 128))).disparity.values) == pytest.approx(
        disparity, abs=0.05
    )


@pytest.mark.parametrize("grid", [(3, 3), (4, 4), (5, 9), (1, 9), (7, 1), (17, 17)], ids=str)
def test_the_default_works_on_any_grid(grid):
    scene = SimulateLightField(seed=9, size=96, grid=grid, span=(-1, 1), objects=2).read()
    assert bad_share(NetworkDisparity().estimate(scene.light_field), scene.truth.values, 0.2) < 0.1


def test_a_wide_range_is_covered():
    scene = SimulateLightField(seed=2, size=160, span=(-3, 8), objects=3).read()
    assert bad_share(NetworkDisparity().estimate(scene.light_field), scene.truth.values, 0.3) < 0.15


def test_the_network_beats_matching_and_its_confidence_ranks_its_errors(scene, light_field):
    estimate, truth = NetworkDisparity().estimate(light_field), scene.truth.values
    assert bad_share(estimate, truth) < bad_share(MatchDisparity().estimate(light_field), truth) / 2
    bad, confidence = np.abs(estimate.disparity.values - truth) > 0.07, estimate.confidence.values
    assert bad[confidence <= np.quantile(confidence, 0.1)].sum() > bad.sum() / 2


def vignetted(image, right, down):
    x = np.linspace(-1, 1, 96, dtype=np.float32)[:, None]
    return image.with_light(image.linear() * np.exp(-0.03 * (right**2 + down**2) + 0.06 * right * x))


@pytest.mark.parametrize(
    "change",
    [
        lambda image, *_: Image(image.pixels.astype(np.uint16) * 257),
        lambda image, *_: Image(np.rint(image.linear() * 4095).astype(np.uint16), "linear"),
        lambda image, *_: Image(image.linear() * 300, "linear"),
        lambda image, *_: Image(image.pixels[..., 1]),
        lambda image, right, down: Image(image.pixels * np.uint8(right**2 + down**2 < 30)),
        vignetted,
    ],
    ids=["16 bits", "12 linear bits in 16", "bright floats", "grey", "black corner views", "vignetted"],
)
def test_depth_and_exposure_of_the_views_hardly_matter(scene, light_field, change):
    images = [change(light_field.at(*each), *each) for each in OFFSETS]
    changed = LightField(ArrayFrames([each.pixels for each in images], images[0].encoding), OFFSETS)
    clean, found = (bad_share(NetworkDisparity().estimate(each), scene.truth.values) for each in (light_field, changed))
    assert found < clean + 0.03


@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize("level", [0, 0.5, np.nan])
def test_blank_views_give_no_confidence(method, level):
    estimate = method.estimate(LightField(ArrayFrames(np.full((33, 40, 40, 1), level, np.float32), "linear"), OFFSETS))
    assert np.isfinite(estimate.disparity.values).all()
    assert np.median(estimate.confidence.values) < 0.5


def test_tiles_leave_no_seams(monkeypatch):
    light_field = SimulateLightField(seed=3, size=208, grid=(5, 5)).read().light_field
    whole = NetworkDisparity().estimate(light_field)
    monkeypatch.setattr(estimation, "LONGEST_TILE", 160)
    assert bad_share(NetworkDisparity().estimate(light_field), whole.disparity.values) < 0.005


def test_hardware_without_bfloat16_gives_the_same_result(light_field, monkeypatch):
    usual = NetworkDisparity().estimate(light_field)
    monkeypatch.setattr(devices, "has_fast_bfloat16", lambda device: False)
    assert bad_share(NetworkDisparity().estimate(light_field), usual.disparity.values) < 0.01


def test_fen_names_what_it_cannot_do():
    with pytest.raises(InputError, match="8 of them are missing"):
        FenDisparity().estimate(plane(0, [each for each in OFFSETS if max(map(abs, each)) < 4]))
    with pytest.raises(InputError, match="FEN covers 8 px"):
        FenDisparity(span=(-7, 7)).estimate(plane(0))
