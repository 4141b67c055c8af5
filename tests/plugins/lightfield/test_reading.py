from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

from imgfw_lightfield import ReadLightField
from imgfw_lightfield.grid import STAR
from imgfw_lightfield.reading.axes import ALL_AXES
from imgfw_sdk import Image, InputError


def grid(rows, columns):
    return [(x - (columns - 1) // 2, y - (rows - 1) // 2) for y in range(rows) for x in range(columns)]


def write(light_field, offsets, name):
    Path("in").mkdir()
    for index, (right, down) in enumerate(offsets):
        light_field.at(right, down).save(Path("in", name(index, down + 4, right + 4)))


def assert_same(found, light_field, offsets):
    assert sorted(found.offsets) == sorted(offsets)
    for offset in offsets:
        np.testing.assert_array_equal(found.at(*offset).pixels, light_field.at(*offset).pixels)


def read(path="in", **parameters):
    return ReadLightField(path=path, **parameters).read().light_field


NAMINGS = {
    "index": lambda index, row, column: f"IMG_{index + 2041}.PNG",
    "row and column from 1": lambda index, row, column: f"2067_{row + 1}_{column + 1}.png",
    "signed": lambda index, row, column: f"x_{row - 4}_{column - 4}.{('png', 'tif')[index % 2]}",
    "row and column joined": lambda index, row, column: f"v_{row + 1:02}{column + 1:02}.png",
    "index, row and column": lambda index, row, column: f"v{index}-r{row}c{column}.tif",
}


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("shape", [(3, 3), (4, 4), (3, 7), (7, 3), (1, 9), (5, 1)], ids=str)
def test_any_grid_is_found_under_any_naming(light_field, shape, naming):
    write(light_field, grid(*shape), NAMINGS[naming])
    Image(np.zeros((5, 5), np.uint8)).save("in/preview.png")
    assert_same(read(axes="right-down" if shape[1] > 1 else "down-right"), light_field, grid(*shape))


@pytest.mark.parametrize("base", [0, 1])
@pytest.mark.parametrize(
    "offsets", [[(0, 0), *STAR], [each for each in grid(9, 9) if 0 in each]], ids=["star", "cross"]
)
def test_some_views_of_a_grid_keep_their_places(light_field, offsets, base):
    write(light_field, offsets, lambda index, row, column: f"{9 * row + column + base}.png")
    assert_same(read(), light_field, offsets)


@pytest.mark.parametrize("axes", ALL_AXES)
def test_reversed_and_swapped_axes_are_found(light_field, axes):
    write(light_field, map(ALL_AXES[axes].offset, grid(7, 7)), lambda index, *_: f"{index}.png")
    assert_same(read(), light_field, grid(7, 7))


@pytest.mark.parametrize("offsets", [grid(1, 9), grid(1, 9)[::-1], grid(9, 1), grid(9, 1)[::-1]])
def test_a_single_line_of_views_is_found_in_any_direction(light_field, offsets):
    write(light_field, offsets, NAMINGS["index"])
    assert_same(read(), light_field, offsets)


def test_a_parameter_overrules_the_axes(views):
    assert read(views, axes="left-up").offsets[0] == (4, 4)


def test_without_occlusion_the_doubt_about_near_and_far_is_told(caplog):
    wall = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8), (0, 0), 1)
    np.save("wall.npy", [np.roll(wall, (-down, -right), (0, 1)) for right, down in grid(3, 3)])
    assert read("wall.npy").offsets == tuple(grid(3, 3))
    assert "set axes to left-up" in caplog.text


def test_the_pages_of_one_file_are_views(light_field):
    tifffile.imwrite("a.tif", np.stack([light_field.at(*each).pixels for each in grid(5, 5)]), photometric="rgb")
    assert_same(read("a.tif"), light_field, grid(5, 5))


@pytest.mark.parametrize("shape", [(9, 9), (2, 5), (1, 7)], ids=str)
def test_a_mosaic_is_cut_into_its_views(light_field, shape):
    tiles = np.stack([light_field.at(*each).pixels for each in grid(*shape)]).reshape(*shape, 96, 96, 3)
    Image(np.vstack([np.hstack(row) for row in tiles])).save("a.png")
    assert_same(read("a.png"), light_field, grid(*shape))


@pytest.mark.parametrize("pitch", [14, 15])
def test_a_16_bit_lenslet_image_with_alpha_gives_its_bright_views(light_field, pitch):
    lenslets, usable = np.zeros((96 * pitch, 96 * pitch, 4), np.uint16), grid(pitch - 6, pitch - 6)
    for right, down in usable:
        middle = (pitch - 1) // 2
        lenslets[middle + down :: pitch, middle + right :: pitch, 2::-1] = light_field.at(right, down).pixels
    cv2.imwrite("a.png", lenslets)
    assert_same(read("a.png", encoding="srgb"), light_field, usable)


def test_one_ordinary_picture_is_not_taken_for_a_light_field(scene):
    Image(cv2.resize(scene.image.pixels, (512, 512))).save("a.jpg", quality=40)
    with pytest.raises(InputError, match="no lenslets or repeated views"):
        read("a.jpg")


@pytest.mark.parametrize(("shape", "lost"), [((1, 9), (-2, 0)), ((4, 9), (3, 2)), ((5, 5), (-2, -2))], ids=str)
def test_a_lost_view_does_not_change_the_grid(light_field, shape, lost):
    write(light_field, grid(*shape), NAMINGS["index"])
    Path(f"in/IMG_{2041 + grid(*shape).index(lost)}.PNG").unlink()
    for parameters in ({}, {"grid": shape}):
        assert_same(read(**parameters), light_field, [each for each in grid(*shape) if each != lost])


def test_a_scan_that_runs_back_on_every_other_row_is_followed(light_field):
    write(light_field, [(-x if y % 2 else x, y) for x, y in grid(5, 5)], NAMINGS["index"])
    assert_same(read(), light_field, grid(5, 5))


def test_black_corner_views_do_not_hide_the_grid(light_field):
    write(light_field, grid(7, 7), NAMINGS["index"])
    for index in (0, 6, 42, 48):
        Image(np.zeros((96, 96, 3), np.uint8)).save(f"in/IMG_{2041 + index}.PNG")
    assert read().offsets == tuple(grid(7, 7))


def test_skipped_rows_keep_their_spacing(light_field):
    offsets = [each for each in grid(5, 5) if each[1] % 2 == 0]
    write(light_field, offsets, NAMINGS["row and column from 1"])
    assert_same(read(), light_field, offsets)


def test_skipped_views_keep_the_spacing_of_the_cameras_baseline(views, light_field):
    offsets = [(2 * right, 2 * down) for right, down in grid(5, 5)]
    write(light_field, offsets, NAMINGS["row and column from 1"])
    assert sorted(read().offsets) == sorted(grid(5, 5))
    (views / "parameters.cfg").rename("in/parameters.cfg")
    assert_same(read(), light_field, offsets)


def test_views_with_no_parallax_ask_for_their_grid(light_field):
    write(light_field, [(0, 0)] * 6, NAMINGS["index"])
    with pytest.raises(InputError, match=r"scene\.grid"):
        read()


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "My rig\n\n" + text.upper().replace(" = ", "\t:\t"),
        lambda text: text.replace(".", ",").replace("\n", " # note\n"),
    ],
)
def test_a_camera_file_as_people_type_it_gives_the_same_camera(views, scene, retype):
    file = views / "parameters.cfg"
    text = file.read_text()
    file.unlink()
    (views / "Parameters.CFG").write_bytes(retype(text).encode())
    camera = ReadLightField(path=views).read().camera
    for name, value in vars(scene.camera).items():
        assert getattr(camera, name) == pytest.approx(value)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("= 96", "= wide", 'parameters.cfg:3: sensor_size_mm is "wide"'), ("baseline", "base", "baseline_mm is missing")],
)
def test_a_fault_in_the_camera_file_is_named(views, old, new, message):
    file = views / "parameters.cfg"
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read(views)
