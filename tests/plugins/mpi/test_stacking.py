from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL.ExifTags import IFD, Base
from PIL.Image import Exif

import imgfw
from imgfw_mpi import Alignment, AlignStack, FuseByNetwork, FuseByPyramid, ReadStack, SimulateStack
from imgfw_mpi.aligning.warps import Warp
from imgfw_sdk import ArrayFrames, FocusStack, Image, InputError
from imgfw_sdk.files.profiles import srgb_profile
from imgfw_sdk.metrics import psnr
from imgfw_sdk.steps import ScoreRelativeDisparity

METHODS = {
    "pyramid": lambda *given: FuseByPyramid().estimate(*given),
    "network": lambda *given: FuseByNetwork().estimate(*given).image,
}


def quality(image, scene):
    return psnr(image.linear(), scene.truth.linear(), 15)


def test_fusion_beats_any_frame_and_the_network_beats_the_pyramid(objects):
    best = max(quality(objects.stack.frames.image(index), objects) for index in range(10))
    pyramid, network = (quality(fuse(objects.stack), objects) for fuse in METHODS.values())
    assert best + 5 < pyramid < network - 0.7


@pytest.mark.parametrize("method", METHODS)
def test_a_blank_wall_comes_out_with_less_noise_than_a_frame(method):
    frames = np.random.default_rng(0).normal(128, 4, (20, 96, 96, 3)).round().astype(np.uint8)
    assert METHODS[method](FocusStack(ArrayFrames(frames))).pixels.std() < 2


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("shape", "dtype"), [((1, 1, 3), "u1"), ((7, 33, 1), "u2"), ((401, 67, 3), "f4"), ((45, 900, 3), "u1")]
)
def test_frames_that_are_all_alike_fuse_to_themselves(method, shape, dtype):
    frame = (np.random.default_rng(0).random(shape) * {"u1": 255, "u2": 65535, "f4": 1}[dtype]).astype(dtype)
    aligned = AlignStack().estimate(FocusStack(ArrayFrames([frame] * 3)))
    np.testing.assert_array_equal(METHODS[method](aligned.stack).pixels, frame)


def test_strips_and_tiles_leave_no_seams(objects, monkeypatch):
    stack = replace(objects.stack, frames=ArrayFrames([np.tile(each, (3, 1, 1))[:-3] for each in objects.stack.frames]))
    whole = METHODS["network"](stack)
    monkeypatch.setattr("imgfw_mpi.stacking.pyramid.STRIP", 32)
    monkeypatch.setattr("imgfw_mpi.stacking.correction.TILE", 192)
    assert psnr(METHODS["network"](stack).linear(), whole.linear(), 0) > 60


def test_depth_follows_the_truth_in_each_unit(two_planes):
    truth, stack = two_planes.true_disparity, two_planes.stack
    one_step = 2 / 3
    assert np.median(np.abs(FuseByNetwork().estimate(stack).disparity.values - truth.values)) < one_step
    metres = FuseByNetwork().estimate(replace(stack, focus=5 + stack.focus, focus_unit="1/m")).depth
    rail = FuseByNetwork(rail_step_mm=0.5).estimate(stack).depth
    assert (metres.unit, rail.unit) == ("m", "mm")
    for where, distance, travel in ((truth.values < 0, 1 / 2, 4.5), (truth.values > 0, 1 / 8, 0)):
        assert np.median(metres.values[where]) == pytest.approx(distance, rel=0.2)
        assert np.median(rail.values[where]) == pytest.approx(travel, abs=0.55)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("breathing", [0, 0.04])
def test_near_and_far_are_told_with_no_settings(way, breathing):
    scene = SimulateStack(size=128, seed=4, breathing=breathing).read()
    aligned = AlignStack().estimate(FocusStack(scene.stack.frames[::way]))
    found = FuseByNetwork().estimate(aligned.stack, aligned.alignment)
    assert np.corrcoef(found.disparity.values.ravel(), scene.true_disparity.values.ravel())[0, 1] > 0.7


def test_confident_depths_are_the_better_ones(objects):
    found = FuseByNetwork().estimate(objects.stack)
    errors = np.abs(ScoreRelativeDisparity(border=0).evaluate(found.disparity, objects.true_disparity).error.values)
    is_sure = found.confidence.values > np.median(found.confidence.values)
    assert errors[is_sure].mean() < 0.7 * errors[~is_sure].mean()


def test_apertures_alone_give_the_narrowest_frame_and_distance_from_the_focus():
    scene = SimulateStack(kind="two_planes", size=128, steps=1, seed=1, f_numbers=(2, 4, 16)).read()
    found, is_near = FuseByNetwork().estimate(scene.stack), scene.true_disparity.values > 0
    np.testing.assert_array_equal(found.image.pixels, scene.stack.frames[2])
    assert np.median(found.depth.values[is_near]) > 2 * np.median(found.depth.values[~is_near])


def test_a_still_stack_is_not_resampled(objects):
    np.testing.assert_array_equal(list(AlignStack().estimate(objects.stack).stack.frames), list(objects.stack.frames))


def test_breathing_shake_and_brightness_are_undone():
    scene = SimulateStack(size=160, seed=4, breathing=0.05, shake=3).read()
    gains = np.linspace(0.7, 1, 10)
    frames = [
        Image(each).with_light(Image(each).linear() * gain).pixels
        for each, gain in zip(scene.stack.frames, gains, strict=True)
    ]
    aligned = AlignStack().estimate(FocusStack(ArrayFrames(frames)))
    assert aligned.alignment.reference == "9"
    np.testing.assert_allclose(aligned.alignment.magnifications, np.linspace(0.95, 1, 10), atol=0.004)
    np.testing.assert_allclose(aligned.alignment.gains.mean(1) * gains, 1, atol=0.02)
    assert quality(FuseByPyramid().estimate(aligned.stack), scene) > 35


def test_a_large_frame_is_not_taken_for_darker_because_it_is_sharper(objects):
    light = Image(cv2.resize(objects.truth.pixels, (1400, 1400))).linear() / 2
    light *= np.random.default_rng(0).uniform(0.1, 1.9, (1400, 1400, 1)).astype(np.float32)
    like = Image(np.zeros((1, 1, 3), np.uint8))
    frames = [like.with_light(each).pixels for each in (light, cv2.blur(light, (5, 5)))]
    np.testing.assert_array_equal(AlignStack().estimate(FocusStack(ArrayFrames(frames))).alignment.gains, 1)


def test_a_change_of_distortion_is_undone(two_planes):
    sharp = Image(np.tile(two_planes.truth.pixels, (3, 3, 1)))
    bent = Warp(np.diag([0.99, 0.99, 1]), np.array([0, 0.02, 0])).pulled(sharp.pixels, cv2.INTER_CUBIC)
    aligned = AlignStack(reference=1).estimate(FocusStack(ArrayFrames([sharp.pixels, bent])))
    assert psnr(aligned.stack.frames.image(1).linear(), sharp.linear(), 10) > 40


@pytest.mark.parametrize("place", [0, 1, 5, 10])
def test_a_frame_of_another_scene_is_left_out_and_named(objects, place, caplog):
    frames = list(objects.stack.frames)
    frames.insert(place, SimulateStack(size=128, steps=1, seed=7).read().stack.frames[0])
    assert len(AlignStack().estimate(FocusStack(ArrayFrames(frames))).stack.frames) == 10
    assert caplog.messages[0].startswith(f"Left out {place}:")


def test_two_stacks_in_one_folder_are_refused(objects):
    frames = [*objects.stack.frames, *(each[::-1] for each in objects.stack.frames)]
    with pytest.raises(InputError, match="10 and the next frame show another scene"):
        AlignStack().estimate(FocusStack(ArrayFrames(frames)))


def test_an_alignment_is_reused_and_only_on_its_own_stack():
    SimulateStack(size=96, steps=4, breathing=0.03).read().stack.save("in")
    first = imgfw.run("mpi.aligned", "in", "out")
    again = imgfw.run("mpi.sharp", "in", set={"align.reuse": "out/alignment.json"})
    saved = imgfw.run("mpi.sharp", "out/frames", set={"align.enabled": False})
    np.testing.assert_array_equal(again["sharp.image"].pixels, saved["sharp.image"].pixels)
    np.testing.assert_array_equal(Alignment.read("out/alignment.json").maps, first["align.alignment"].maps)
    with pytest.raises(InputError, match="another size"):
        imgfw.run("mpi.sharp", "in", set={"align.reuse": "out/alignment.json", "scene.scale": 0.5})


@pytest.mark.parametrize(("suffix", "bits"), [(".jpg", 8), (".tif", 16)])
def test_depth_profile_and_exif_come_through(objects, suffix, bits):
    Path("in").mkdir()
    for index, pixels in enumerate(objects.stack.frames):
        exif = Exif()
        exif.update({Base.Model: "Camera", IFD.Exif: {Base.FNumber: 2.8, Base.LensModel: f"Lens {index}"}})
        Image(pixels, "srgb", srgb_profile(), exif.tobytes()).save(f"in/{index}{suffix}", bits=bits)
    imgfw.run("mpi.sharp", "in", "out", set={"align.reference": 4})
    result, exif = Image.read("out/all_in_focus.tif"), Exif()
    exif.load(result.exif)
    assert (8 * result.pixels.itemsize, result.profile) == (bits, Image.read(f"in/0{suffix}").profile)
    assert (exif[Base.Model], exif.get_ifd(IFD.Exif)[Base.LensModel]) == ("Camera", "Lens 3")
    assert quality(result, objects) > 33


@pytest.mark.parametrize(
    ("name", "near", "far"), [("pcb", (0.75, 0.3), (0.1, 0.6)), ("phone_boxes", (0.4, 0.1), (0.25, 0.45))]
)
def test_real_stacks_come_out_the_right_way_round(real_capture, name, near, far):
    aligned = AlignStack().estimate(ReadStack(path=real_capture(f"stacks/{name}"), scale=0.3).read())
    depth = cv2.resize(
        FuseByNetwork().estimate(aligned.stack, aligned.alignment).depth.values, (20, 20), interpolation=cv2.INTER_AREA
    )
    assert depth[int(20 * near[0]), int(20 * near[1])] < depth[int(20 * far[0]), int(20 * far[1])] - 0.3


def test_training_writes_weights_that_run(objects, imgfw_command):
    assert imgfw_command("mpi", "train", "--steps", 2, "--scenes", 1, "-o", "mine.safetensors").exit_code == 0
    assert quality(FuseByNetwork(weights="mine.safetensors").estimate(objects.stack).image, objects) > 35


@pytest.mark.parametrize("dark", [{5: 0.1}, {0: 0, 1: 0}, {8: 0, 9: 0}, {5: 0.6}])
def test_misfired_flashes_do_not_darken_the_picture(objects, dark):
    frames = [
        Image(each).with_light(Image(each).linear() * dark.get(i, 1)).pixels
        for i, each in enumerate(objects.stack.frames)
    ]
    aligned = AlignStack().estimate(FocusStack(ArrayFrames(frames)))
    assert len(aligned.stack.frames) == 10 - sum(gain < 0.5 for gain in dark.values())
    assert FuseByPyramid().estimate(aligned.stack).pixels.mean() == pytest.approx(objects.truth.pixels.mean(), rel=0.02)


def test_a_frame_that_is_left_out_does_not_shorten_the_rail(two_planes):
    frames = list(two_planes.stack.frames[::2])

    def length(frames):
        aligned = AlignStack().estimate(FocusStack(ArrayFrames(frames)))
        return np.ptp(np.percentile(FuseByNetwork(rail_step_mm=1).estimate(aligned.stack).depth.values, (3, 97)))

    assert length([*frames[:4], 0 * frames[4], *frames[5:]]) == pytest.approx(length(frames), abs=0.4)


def test_a_faint_specimen_is_aligned(two_planes):
    faint = 50_000 + two_planes.truth.pixels // 40
    aligned = AlignStack(reference=1).estimate(FocusStack(ArrayFrames([faint[:, 2:], faint[:, :-2]])))
    assert aligned.alignment.maps[1, 0] @ (48, 48, 1) == pytest.approx(50, abs=0.1)


def test_a_gap_in_one_float_frame_leaves_no_spot():
    frames = np.full((3, 64, 64, 3), 0.2, np.float32)
    frames[1, 9:13, 9:13] = np.nan
    np.testing.assert_allclose(
        FuseByPyramid().estimate(FocusStack(ArrayFrames(frames, "linear"))).pixels, 0.2, atol=1e-5
    )
