import struct
from itertools import product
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


@pytest.mark.parametrize(("mode", "extension"), [*product(["RGBA", "LA", "P", "1"], ["png", "tif"]), ("PA", "tif")])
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


def test_a_png_is_turned_by_exif_that_follows_its_pixels():
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    Image(COLOUR, exif=exif.tobytes()).save("a.png")
    data = Path("a.png").read_bytes()
    start, end = data.index(b"eXIf") - 4, data.index(b"IDAT") - 4
    Path("a.png").write_bytes(data[:start] + data[end:-12] + data[start:end] + data[-12:])
    np.testing.assert_array_equal(Image.read("a.png").pixels, np.rot90(COLOUR, -1))


def test_a_cameras_adobe_rgb_is_known_without_a_profile_and_is_passed_on():
    exif = PIL.Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    PIL.Image.fromarray(COLOUR).save("a.jpg", exif=exif)
    Image.read("a.jpg").save("b.tif")
    assert Image.read("a.jpg").encoding == Image.read("b.tif").encoding == 2.2


def test_damaged_exif_and_a_profile_for_other_channels_cost_only_themselves():
    PIL.Image.new("L", (4, 4), 99).save("a.jpg", exif=b"Exif\0\0garbage", icc_profile=srgb_profile())
    image = Image.read("a.jpg")
    assert (image.pixels.max(), image.exif, image.profile) == (99, None, None)


def test_a_tiffs_palette_may_hold_bytes():
    tifffile.imwrite(
        "a.tif", COLOUR[..., 0], photometric="palette", colormap=np.tile(np.arange(256, dtype="u2"), (3, 1))
    )
    np.testing.assert_array_equal(Image.read("a.tif").pixels[..., 2], COLOUR[..., 0])


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        ((8, 8, 3), {"photometric": "ycbcr", "subsampling": (1, 1)}, "YCBCR"),
        ((8, 8, 4), {"photometric": "separated"}, "CMYK"),
        ((8, 8, 31), {"photometric": "minisblack", "planarconfig": "contig"}, "31 channels"),
        ((5, 8, 8), {"imagej": True, "truncate": True}, "lists only its first page"),
    ],
)
def test_a_tiff_that_would_be_misread_is_refused_by_its_cause(shape, options, cause):
    tifffile.imwrite("a.tif", np.zeros(shape, np.uint8), **options)
    with pytest.raises(InputError, match=cause):
        FileFrames([Path("a.tif")])


def test_reading_a_page_does_not_parse_the_others(monkeypatch):
    tifffile.imwrite("a.tif", np.arange(200, dtype=np.uint8)[:, None, None] + np.zeros((8, 8), np.uint8))
    frames, parsed, parse = FileFrames([Path("a.tif")]), [], tifffile.TiffPage.__init__
    monkeypatch.setattr(tifffile.TiffPage, "__init__", lambda *given, **named: parsed.append(parse(*given, **named)))
    assert frames[150].max() == 150
    assert len(parsed) <= 2


def test_a_grid_in_an_npy_file_is_read_row_by_row():
    grid = np.asfortranarray(RNG.random((2, 3, 5, 6), np.float32))
    np.save("a.npy", grid)
    np.testing.assert_array_equal(list(FileFrames([Path("a.npy")])), grid.reshape(6, 5, 6, 1))


@in_one_folder
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.pfm", "a.npy"])
@given(st.dictionaries(st.integers(0, 299), st.integers(0, 255), min_size=1, max_size=3))
def test_a_file_with_damaged_bytes_gives_an_image_or_a_message_with_its_name(name, damage):
    Image(COLOUR).save(name)
    data = bytearray(Path(name).read_bytes())
    for place, value in damage.items():
        data[place] = value
    Path(name).write_bytes(data)
    try:
        assert Image.read(name).view()
    except InputError as error:
        assert str(error).startswith(name)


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
