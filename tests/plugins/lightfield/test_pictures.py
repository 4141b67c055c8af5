import cv2
import numpy as np
import pytest

from imgfw_lightfield import EpipolarImage, MakeFocusStack, Refocus, SimulateLightField
from imgfw_lightfield.simulator.render import Renderer, true_disparity
from imgfw_lightfield.simulator.scenes import OVERSAMPLING, Layer
from imgfw_sdk import ArrayFrames, ComputedFrames, Disparity, Image, InputError, LightField
from imgfw_sdk.files.profiles import srgb_profile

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


@pytest.mark.parametrize("disparity", [0.3, -1.6, 4.5])
def test_a_smooth_plane_is_sharp_at_any_fraction_of_a_pixel(disparity):
    y, x = np.indices((60, 70), np.float32)
    views = [2 + np.sin((x + disparity * right) / 4) * np.cos((y + disparity * down) / 5) for right, down in OFFSETS]
    plane = LightField(ArrayFrames(views, "linear"), OFFSETS)
    seen = Refocus(disparity=disparity).estimate(plane).pixels
    np.testing.assert_allclose(seen[12:-12, 12:-12], plane.at(0, 0).pixels[12:-12, 12:-12], atol=0.01)


def test_a_stack_too_large_for_one_pass_is_the_same_and_keeps_the_profile(star, monkeypatch):
    whole, profile = MakeFocusStack(span=(0, 3)).estimate(star), srgb_profile(True)
    monkeypatch.setattr("imgfw_lightfield.rendering.MOST_VALUES", 3 * 41**2)
    tagged = LightField(ComputedFrames(lambda index: Image(star.frames[index], "srgb", profile), 25), OFFSETS)
    parts = MakeFocusStack(span=(0, 3)).estimate(tagged)
    np.testing.assert_array_equal(list(parts.frames), list(whole.frames))
    assert parts.frames.image(9).profile == profile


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
