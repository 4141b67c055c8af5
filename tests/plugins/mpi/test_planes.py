import json
import pickle
import tracemalloc
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from imgfw_mpi import FuseByNetwork, LeaveOut, MakePlanes, Planes, RenderPlanes, ScoreFrames
from imgfw_sdk import Confidence, Depth, Disparity, FocusStack, Image, InputError
from imgfw_sdk.metrics import psnr


def test_through_a_pinhole_the_planes_are_the_image(objects):
    planes = MakePlanes().estimate(objects.truth, objects.true_disparity)
    seen = RenderPlanes(f_number=1e4).estimate(planes)
    assert np.abs(seen.pixels.astype(int) - objects.truth.pixels).max() <= 1


def test_a_slant_does_not_leak_when_blurred_or_seen_from_aside():
    grey = Image(np.full((96, 96, 3), 200, np.uint8))
    planes = replace(MakePlanes().estimate(grey, Disparity(np.tile(np.linspace(0, 1, 96), (96, 1)))), blur_px=10)
    assert np.abs(RenderPlanes(viewpoint=(1, 0)).estimate(planes).pixels.astype(int) - 200).max() <= 1


@pytest.mark.parametrize("has_settings", [True, False])
def test_planes_blur_as_the_stacks_lens_did(objects, has_settings):
    stack = objects.stack if has_settings else FocusStack(objects.stack.frames[::-1], f_numbers=objects.stack.f_numbers)
    found = FuseByNetwork().estimate(stack)
    planes = MakePlanes().estimate(found.image, found.disparity, stack)
    assert planes.blur_px == pytest.approx(1 if has_settings else 8, rel=0.2)
    render = RenderPlanes(focus=4 if has_settings else 1, highlights=1).estimate(planes)
    frame = objects.stack.frames.image(9).linear()
    assert psnr(render.linear(), frame, 15) > psnr(found.image.linear(), frame, 15) + 3


def test_a_left_out_frame_is_predicted_better_than_by_its_neighbours(objects):
    split = LeaveOut().estimate(objects.stack)
    planes = MakePlanes().estimate(objects.truth, objects.true_disparity, split.stack)
    figures = ScoreFrames().evaluate(planes, split.left_out, split.stack).figures
    assert figures["psnr"] > figures["neighbours_psnr"] + 1


def portrait_scene():
    """A near square, right of the middle, before a wall; both of random dots."""
    nearness = np.zeros((96, 128), np.float32)
    nearness[28:68, 70:110] = 1
    return Image(np.random.default_rng(0).integers(20, 200, (96, 128, 3), np.uint8)), nearness


SUBJECT, WALL = np.s_[36:60, 78:102], np.s_[10:80, 10:50]


@pytest.mark.parametrize("given", [(0.01, -0.004, "px"), (30, 100, "px"), (1, 0, "relative")])
def test_a_portrait_has_its_subject_sharp_and_the_stated_blur_in_any_unit(given):
    (image, nearness), (scale, offset, unit) = portrait_scene(), given
    planes = MakePlanes().estimate(image, Disparity(scale * nearness + offset, unit))
    seen = RenderPlanes(blur=4 / 128).estimate(planes)
    np.testing.assert_array_equal(seen.pixels[SUBJECT], image.pixels[SUBJECT])
    # The mean over a disc of radius 4 has 1/√(16π) of the noise.
    assert seen.linear()[WALL].std() / image.linear()[WALL].std() == pytest.approx((16 * np.pi) ** -0.5, rel=0.15)
    chosen = RenderPlanes(blur=0.03, focus_at=(0.2, 0.5)).estimate(planes)
    np.testing.assert_array_equal(chosen.pixels[WALL], image.pixels[WALL])


def test_a_subject_with_noisy_disparity_stays_sharp_within_the_sharp_depth():
    image, nearness = portrait_scene()
    noisy = Disparity(nearness + np.random.default_rng(1).uniform(-0.05, 0.05, nearness.shape))
    seen = RenderPlanes(blur=0.05, sharp_depth=0.15).estimate(MakePlanes().estimate(image, noisy))
    np.testing.assert_array_equal(seen.pixels[SUBJECT], image.pixels[SUBJECT])


def test_wild_values_of_no_confidence_set_neither_the_range_nor_their_own_depth():
    image, nearness = portrait_scene()
    wild, confidence = nearness.copy(), np.ones_like(nearness)
    wild[40:44, 10:50], confidence[40:44, 10:50] = 50, 0
    planes = MakePlanes().estimate(image, Disparity(wild), confidence=Confidence(confidence))
    np.testing.assert_allclose(planes.seen_positions(), nearness, atol=0.1)


def test_depth_in_metres_with_gaps_gives_planes_in_dioptres():
    depth = np.repeat([[0.5, 4.0]], 32, 1).repeat(32, 0)
    depth[5, 5], depth[9, 50] = 0, np.nan
    planes = MakePlanes(count=8).estimate(Image(np.zeros((32, 64), np.float32), "linear"), Depth(depth))
    assert planes.unit == "1/m"
    np.testing.assert_allclose(planes.positions, np.linspace(0.25, 2, 8), atol=1e-3)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_planes_load_as_they_were_saved(dtype):
    layers = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (3, 5, 7, 4), dtype)
    Planes(layers, np.array([-1, 0.1, 2]), "px", 1.5, 2.8, 2.2).save("layers")
    read = Planes.read("layers")
    np.testing.assert_array_equal(read.layers, layers)
    assert read.positions.tolist() == [-1, 0.1, 2]
    assert (read.unit, read.blur_px, read.f_number, read.encoding) == ("px", 1.5, 2.8, 2.2)


def slope_of_planes(count):
    image = Image(np.random.default_rng(0).integers(0, 256, (400, 600, 3), np.uint8))
    return MakePlanes(count=count).estimate(image, Disparity(np.tile(np.linspace(0, 1, 600), (400, 1))))


def test_sliced_planes_pickle_whole_and_smaller_than_their_layers():
    planes = slope_of_planes(16)
    data = pickle.dumps(planes)
    np.testing.assert_array_equal(pickle.loads(data).layers, planes.layers)
    assert len(data) < 0.6 * np.array(planes.layers).nbytes


def test_large_planes_are_refocused_without_being_held_in_memory(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr("imgfw_mpi.types.layers.KEPT_BYTES", 0)
    monkeypatch.setattr("imgfw_mpi.types.layers.THUMBNAIL_SIDE", 64)
    planes, lens = slope_of_planes(32), RenderPlanes(blur=0.02)
    planes.save("layers")
    tracemalloc.start()
    seen = lens.estimate(Planes.read("layers"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(seen.pixels, lens.estimate(planes).pixels)
    assert peak < 0.6 * np.prod(planes.layers.shape)


def test_a_point_has_the_position_of_what_shows_there_and_hidden_layers_are_not_read(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr("imgfw_mpi.types.layers.KEPT_BYTES", 0)
    layers = np.zeros((5, 8, 30, 4), np.uint8)
    layers[0, ..., 3], layers[3, :, :10, 3], layers[4, :, :20, 3] = 255, 255, 51
    Planes(layers, np.arange(1.0, 6), "px", 1, 2).save("layers")
    seen = [Planes.read("layers").position_at((x, 0.5)) for x in (0.1, 0.5, 0.9)]
    assert seen == pytest.approx([0.2 * 5 + 0.8 * 4, 0.2 * 5 + 0.8 * 1, 1])
    planes = Planes.read("layers")
    Path("layers/layer_001.png").unlink()
    assert planes.position_at((0.1, 0.5)) == pytest.approx(4.2)


def test_large_planes_can_be_saved_over_their_own_files_in_another_order(monkeypatch):
    monkeypatch.setattr("imgfw_mpi.types.layers.KEPT_BYTES", 0)
    layers = np.random.default_rng(0).integers(0, 256, (9, 5, 7, 4), np.uint8)
    Planes(layers, np.arange(9.0), "px", 1, 2).save("layers")
    index = Path("layers/planes.json")
    index.write_text(index.read_text().replace('"position": ', '"position": -'))
    Planes.read("layers").save("layers")
    np.testing.assert_array_equal(Planes.read("layers").layers, layers[::-1])


@pytest.mark.parametrize("blur", [0.005, 0.05])
def test_tiles_leave_no_seams_in_a_photograph(monkeypatch, blur):
    planes, lens = slope_of_planes(4), RenderPlanes(blur=blur, viewpoint=(0.7, -0.4))
    monkeypatch.setattr("imgfw_mpi.layering.rendering.SMALLEST_TILE", 600)
    whole = lens.estimate(planes).pixels.astype(int)
    monkeypatch.setattr("imgfw_mpi.layering.rendering.LARGEST_TILE", 97)
    assert np.abs(lens.estimate(planes).pixels - whole).max() <= 1


def test_a_depth_in_other_units_than_the_stacks_focus_cannot_measure_its_blur(objects):
    depth = Depth(4 - objects.true_disparity.values, "mm")
    with pytest.raises(InputError, match="Give the disparity"):
        MakePlanes().estimate(objects.truth, depth, objects.stack)
    planes = MakePlanes(blur_px=1).estimate(objects.truth, depth, objects.stack)
    assert (planes.unit, planes.f_number) == ("relative", 2)


FORMAT_1 = {
    "format": 1,
    "unit": "1/m",
    "blur_px": 3,
    "f_number": 4,
    "encoding": "srgb",
    "layers": [{"file": "a.png", "position": 0.5}],
}


def test_format_1_opens_even_with_a_layer_saved_without_alpha():
    Path("planes.json").write_text(json.dumps(FORMAT_1))
    Image(np.full((2, 2, 3), (1, 2, 3), np.uint8)).save("a.png")
    assert Planes.read(".").layers[0][0, 0].tolist() == [1, 2, 3, 255]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "later imgfw"),
        ({"layers": [{"file": "../a.png", "position": 0}]}, "layers.0.file"),
        ({}, "a.png: no such file"),
    ],
)
def test_wrong_planes_are_refused_by_their_cause(change, cause):
    Path("planes.json").write_text(json.dumps(FORMAT_1 | change))
    with pytest.raises(InputError, match=cause):
        Planes.read(".")


def test_layers_too_large_for_memory_are_refused(monkeypatch):
    Planes(np.zeros((3, 5, 7, 4), np.uint8), np.arange(3.0), "px", 1, 2).save("layers")
    monkeypatch.setattr("imgfw_mpi.types.layers.MOST_PIXELS", 100)
    with pytest.raises(InputError, match="over 100 pixels"):
        Planes.read("layers")


def test_a_clear_plane_changes_no_picture():
    layers = np.zeros((2, 40, 40, 4), np.uint8)
    layers[0] = 90, 120, 150, 255
    seen = RenderPlanes(focus=0).estimate(Planes(layers, np.arange(2.0), "px", 9, 2))
    np.testing.assert_array_equal(seen.pixels, layers[0, ..., :3])


def test_the_viewer_focuses_stops_down_and_looks_round_offline(page):
    stripes = np.tile(np.repeat([30, 200], 4).astype(np.uint8), (96, 12))
    planes = MakePlanes(count=4).estimate(Image(stripes), Disparity(np.repeat([0.0, 1], 48)[:, None].repeat(96, 1)))
    replace(planes, blur_px=5).save("viewer.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(Path("viewer.html").absolute().as_uri())
    canvas = page.locator("canvas[aria-busy=false]")
    box = canvas.bounding_box()

    def rows():
        """A row of the far half and one of the near half."""
        data = canvas.evaluate("c => new Promise(done => c.toBlob(b => done(b.bytes().then(a => [...a]))))")
        return cv2.imdecode(np.array(data, np.uint8), cv2.IMREAD_GRAYSCALE)[[20, 76], 16:80].astype(int)

    for height, sharp in ((0.2, 0), (0.8, 1)):
        canvas.click(position={"x": box["width"] / 2, "y": box["height"] * height})
        assert np.abs(rows()[sharp] - stripes[0, 16:80]).max() < 12
        assert rows()[1 - sharp].std() < 40
    page.get_by_label("Aperture").fill("-6")
    assert page.locator("output").inner_text() == "f/32"
    before = rows()
    assert before[0].std() > 65
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.9, box["y"] + box["height"] / 2, steps=2)
    np.testing.assert_array_equal(rows()[1], before[1])
    # The near half is in focus and stays; the far half moves against the pointer by 3% of the width.
    assert np.abs(rows()[0, :-3] - before[0, 3:]).mean() < 15
    assert [each for each in requests if not each.startswith("data:")] == [page.url]


def test_smaller_planes_have_a_smaller_blur(objects):
    planes = MakePlanes(longest_side=64).estimate(objects.truth, objects.true_disparity, objects.stack)
    assert (planes.layers.shape, planes.blur_px) == ((16, 64, 64, 4), pytest.approx(0.5, rel=0.2))
