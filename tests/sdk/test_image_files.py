import struct
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import tifffile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from imgfw_sdk import FileFrames, Image, InputError, image_files
from imgfw_sdk.files import folders
from imgfw_sdk.files.profiles import srgb_profile

RNG = np.random.default_rng(0)
COLOUR = RNG.integers(0, 256, (20, 30, 3), np.uint8)
SHAPES = st.tuples(st.integers(1, 9), st.integers(1, 9), st.sampled_from([1, 3]))
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@in_one_folder
@given(arrays(st.sampled_from([np.uint8, np.uint16]), SHAPES), st.sampled_from(["é 图.PNG", "a.tif"]), st.booleans())
def test_integer_images_come_back_exactly_with_their_curve(pixels, name, linear):
    encoding = "linear" if linear and pixels.dtype == np.uint16 else "srgb"
    Image(pixels, encoding).save(name)
    image = Image.read(name)
    np.testing.assert_array_equal(image.pixels, pixels, strict=True)
    assert image.encoding == encoding


@in_one_folder
@given(arrays(np.float32, SHAPES), st.sampled_from(["a.pfm", "a.TIFF", "a.NPY"]))
def test_float_images_come_back_exactly(pixels, name):
    Image(pixels, "linear").save(name)
    np.testing.assert_array_equal(Image.read(name).pixels, pixels, strict=True)


def test_a_16_bit_png_keeps_its_low_bits_and_channel_order():
    cv2.imwrite("a.png", np.full((2, 2, 4), (1, 2, 60001, 9), np.uint16))
    assert Image.read("a.png").pixels[0, 0].tolist() == [60001, 2, 1]


@pytest.mark.parametrize(("scale", "order"), [(b"-1.0", "<"), (b"1.0", ">")])
def test_pfm_is_stored_bottom_row_first_in_either_byte_order(scale, order):
    Path("a.pfm").write_bytes(b"Pf\n1 2\n" + scale + b"\n" + struct.pack(order + "2f", 1, 2))
    assert Image.read("a.pfm").pixels.ravel().tolist() == [2, 1]


def test_light_is_linear_whatever_the_file():
    grey = Image(np.full((2, 2), 188, np.uint8))
    grey.save("a.pfm")
    assert Image.read("a.pfm").pixels == pytest.approx(0.5029, abs=1e-4)
    Image.read("a.pfm").save("a.jpg")
    assert Image.read("a.jpg").pixels[0, 0, 0] == 188
    assert grey.with_light(grey.linear() * 0.2159 / 0.5029).pixels[0, 0, 0] == 128


@pytest.mark.parametrize("extension", ["png", "tif"])
@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "1"])
def test_alpha_palette_and_bilevel_images_read_as_they_look(mode, extension):
    source = PIL.Image.fromarray(COLOUR).convert(mode)
    source.save(f"a.{extension}")
    expected = np.atleast_3d(source.convert("L" if mode in ("LA", "1") else "RGB"))
    np.testing.assert_array_equal(Image.read(f"a.{extension}").pixels, expected)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(orientation):
    exif = PIL.Image.Exif()
    exif.update({0x0112: orientation, 0x010F: "Maker"})
    PIL.Image.fromarray(COLOUR).save("a.jpg", exif=exif)
    Image.read("a.jpg").save("b.png")
    with PIL.Image.open("a.jpg") as source, PIL.Image.open("b.png") as copy:
        np.testing.assert_array_equal(Image.read("b.png").pixels, PIL.ImageOps.exif_transpose(source))
        assert copy.getexif()[0x010F] == "Maker"


@pytest.mark.parametrize(("gamma", "encoding"), [(1, "linear"), (1.8, 1.8), (2.2, 2.2)])
def test_a_profile_gives_the_curve_and_is_kept(gamma, encoding):
    start = srgb_profile().index(b"para")
    curve = struct.pack(">4sIHHI", b"para", 0, 0, 0, round(gamma * 65536))
    profile = srgb_profile()[:start] + curve + srgb_profile()[start + len(curve) :]
    tifffile.imwrite("a.tif", np.full((4, 4, 3), 32768, np.uint16), photometric="rgb", iccprofile=profile)
    Image.read("a.tif").save("b.png")
    image = Image.read("b.png")
    assert (image.encoding, image.profile) == (encoding, profile)
    assert image.linear() == pytest.approx(0.5**gamma, abs=1e-4)


def test_the_pages_of_a_compressed_planar_tiff_are_frames():
    stack = RNG.integers(0, 65536, (5, 3, 6, 7), np.uint16)
    tifffile.imwrite("a.tif", stack, photometric="rgb", planarconfig="separate", compression="lzw")
    np.testing.assert_array_equal(list(FileFrames([Path("a.tif")])), stack.transpose(0, 2, 3, 1))


def write_raw(name, level):
    tags = [
        (50706, "B", 4, (1, 4, 0, 0)),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50717, "I", 1, 4000),
    ]
    tifffile.imwrite(name, np.full((64, 96), level, np.uint16), photometric="cfa", extratags=tags)


def test_raw_frames_are_linear_at_one_brightness():
    levels = (400, 800, 3600)
    for level in levels:
        write_raw(f"{level}.DNG", level)
    frames = FileFrames(image_files(Path()))
    assert (frames.encoding, frames.shape) == ("linear", (64, 96, 3))
    assert [frames.image(i).linear()[32, 48, 1] for i in range(3)] == pytest.approx([0.1, 0.2, 0.9], rel=0.01)


@pytest.mark.parametrize(("has_raw", "twin"), [(True, "shot3.NEF"), (False, "shot3.jpg")])
def test_a_folder_lists_each_image_once_in_natural_order(monkeypatch, has_raw, twin):
    monkeypatch.setattr(folders, "reads_raw", lambda: has_raw)
    for name in ("Shot10.PNG", "shot9.png", "shot3.NEF", "shot3.jpg", ".DS_Store", "._shot9.png", "Thumbs.db", "a.txt"):
        Path(name).touch()
    assert [each.name for each in image_files(Path())] == [twin, "shot9.png", "Shot10.PNG"]


@pytest.mark.parametrize("kept", [0, 0.02, 0.5, 0.97])
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.pfm", "a.npy"])
def test_a_truncated_file_is_named_before_anything_is_decoded(name, kept):
    Image(COLOUR).save(name)
    data = Path(name).read_bytes()
    Path(name).write_bytes(data[: int(kept * len(data))])
    with pytest.raises(InputError, match=f"^{name}: .*truncated"):
        FileFrames([Path(name)])


def test_a_tiff_that_lost_whole_pages_is_truncated():
    for _ in range(6):
        tifffile.imwrite("a.tif", COLOUR, append=True)
    with tifffile.TiffFile("a.tif") as file:
        end = file.pages[4].offset
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:end])
    with pytest.raises(InputError, match="truncated"):
        FileFrames([Path("a.tif")])


def test_too_many_pixels_are_refused_from_the_header():
    Image(COLOUR).save("a.jpg")
    data = bytearray(Path("a.jpg").read_bytes())
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, 60000, 60000)
    Path("a.jpg").write_bytes(data)
    with pytest.raises(InputError, match="60000×60000"):
        Image.read("a.jpg")
