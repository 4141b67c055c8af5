from dataclasses import replace

import numpy as np
import pytest
import torch

from imgfw_mpi import FitPlanes, LeaveOut, Planes, RenderPlanes, ScoreFrames, ScorePlanes
from imgfw_mpi.thin_lens import blurred, rendered, traced
from imgfw_sdk import InputError
from imgfw_sdk.metrics import psnr


def tensor(*values):
    return torch.tensor(values, dtype=torch.float32)


def test_a_point_spreads_evenly_over_a_disc_and_moves_with_its_shift():
    y, x = torch.meshgrid(torch.arange(48.0), torch.arange(48.0), indexing="ij")
    point = (-((x - 24) ** 2 + (y - 24) ** 2) / 2).exp()[None] / (2 * np.pi)
    disc, radius = blurred(point, tensor(10), tensor((3, -2)))[0, 0], torch.hypot(x - 27, y - 22)
    np.testing.assert_allclose(disc[radius < 6], 1 / (np.pi * 100), rtol=0.01)
    assert disc[radius > 14].abs().max() < 1e-5


def test_gradients_in_planes_focus_aperture_and_viewpoint_are_right():
    torch.manual_seed(0)
    given = [torch.rand(2, 4, 5, 5), tensor((-1.3, 0.7)), tensor(0.8), tensor((0.2, -0.1))]
    assert torch.autograd.gradcheck(
        rendered, [each.double().requires_grad_() for each in given], atol=1e-4, fast_mode=True
    )


@pytest.mark.parametrize(("focus", "aperture", "viewpoint"), [(-3, 1, (0, 0)), (1, 0.5, (0.5, -0.3)), (3, 1, (0, 0))])
def test_the_fast_lens_agrees_with_tracing_the_aperture(two_planes, focus, aperture, viewpoint):
    planes = torch.tensor(np.stack([two_planes.true_planes.light(index) for index in (0, 1)]))
    camera = tensor((-3 - focus, 3 - focus)), tensor(aperture), tensor(viewpoint)
    fast, slow = (lens(planes, *camera)[0].permute(1, 2, 0).numpy() for lens in (rendered, traced))
    assert psnr(fast, slow, 0) > 46


@pytest.mark.parametrize("blur_px", [0.15, 1, 3])
def test_stored_planes_are_photographed_as_the_differentiable_lens_renders_them(two_planes, blur_px):
    planes, defocus = replace(two_planes.true_planes, blur_px=blur_px), tensor((-5 * blur_px, blur_px))
    light = torch.tensor(np.stack([planes.light(index) for index in (0, 1)]))
    exact = rendered(light, defocus, tensor(1), tensor((0.3, -0.2)))[0].permute(1, 2, 0).numpy()
    assert psnr(RenderPlanes(focus=2, viewpoint=(0.3, -0.2), highlights=1).estimate(planes).linear(), exact, 8) > 52


def test_the_true_planes_render_as_the_simulators_frames(two_planes):
    assert ScoreFrames().evaluate(two_planes.true_planes, two_planes.stack).figures["psnr"] > 48


def test_nine_settings_give_the_planes_but_one_image_does_not(two_planes):
    split, fit = LeaveOut().estimate(two_planes.stack), FitPlanes(positions=(-3, 3), blur_px=1, steps=350)
    for stack, least, most in ((split.stack, 0.85, 1), (split.left_out.subset([0]), 0, 0.5)):
        planes = fit.estimate(stack)
        assert ScoreFrames().evaluate(planes, split.left_out.subset([0])).figures["psnr"] > 46
        assert least < ScorePlanes().evaluate(planes, two_planes.true_planes)["alpha_iou"] <= most


def test_a_fit_of_many_planes_finds_the_blur_too(objects):
    split = LeaveOut().estimate(objects.stack)
    planes = FitPlanes(count=5, steps=200, longest_side=64).estimate(split.stack)
    assert planes.blur_px == pytest.approx(0.5, rel=0.25)
    assert ScoreFrames(border=6).evaluate(planes, split.left_out).figures["psnr"] > 34


def lamp_at_night():
    layers = np.zeros((2, 64, 64, 4), np.uint8)
    layers[0, ..., 3], layers[0, 30:34, 30:34] = 255, 255
    return Planes(layers, np.array([0.0, 1]), "1/m", 8, 4)


def test_a_clipped_highlight_opens_into_a_bright_disc_and_stays_itself_in_focus():
    wide = RenderPlanes(distance_m=1, f_number=2).estimate(lamp_at_night()).linear()
    # Sixteen pixels of six times white, over a disc of radius 16.
    assert wide[32, 38, 0] == pytest.approx(6 * 16 / (np.pi * 16**2), rel=0.1)
    np.testing.assert_array_equal(RenderPlanes().estimate(lamp_at_night()).pixels, lamp_at_night().layers[0][..., :3])


def test_what_is_behind_the_focus_moves_with_the_viewpoint():
    seen = RenderPlanes(focus=1, f_number=1000, viewpoint=(1, 0)).estimate(lamp_at_night()).pixels[..., 0]
    np.testing.assert_allclose(np.argwhere(seen > 128).mean(0), (31.5, 39.5))


def test_a_focus_far_outside_the_scene_is_refused():
    with pytest.raises(InputError, match="more than the picture"):
        RenderPlanes(focus=1e6).estimate(lamp_at_night())
