import numpy as np
import pytest
import tifffile
from PIL.ExifTags import IFD, Base
from PIL.Image import Exif

from imgfw_sdk import FileFrames, Image


def tags_of(image):
    exif = Exif()
    exif.load(image.exif)
    return exif


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_tiff_keeps_its_pixels_curve_and_exif(dtype, channels):
    pixels, exif = (np.random.default_rng(0).random((3, 5, channels)) * 200).astype(dtype), Exif()
    exif.update({Base.Copyright: "© Jörg".encode(), IFD.Exif: {Base.FNumber: 2.8, IFD.Interop: {1: "R98"}}})
    Image(pixels, encoding := "linear" if dtype == "f4" else "srgb", None, exif.tobytes()).save("a.tif")
    read = Image.read("a.tif")
    np.testing.assert_array_equal(read.pixels, pixels)
    assert read.encoding == encoding
    assert read.profile is None or read.profile[16:20] == (b"GRAY" if channels == 1 else b"RGB ")
    assert tags_of(read)[Base.Copyright].encode("latin-1").decode() == "© Jörg"
    assert tags_of(read).get_ifd(IFD.Exif) == {Base.FNumber: pytest.approx(2.8)}


def test_a_microscopes_pixel_size_is_kept_but_not_its_count_of_pages(tmp_path):
    tifffile.imwrite("a.tif", np.zeros((5, 4, 4), np.uint16), imagej=True, resolution=(4000, 4000))
    FileFrames([tmp_path / "a.tif"]).image(0).save("b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert (file.pages[0].resolution, file.is_imagej) == ((4000, 4000), False)


def test_frames_from_a_camera_that_points_down_are_all_turned_alike(tmp_path):
    pixels = np.arange(6, dtype=np.uint8).reshape(2, 3)
    for index, turn in enumerate((1, 6, 1, 3)):
        tifffile.imwrite(f"{index}.tif", pixels, extratags=[(Base.Orientation, "H", 1, turn)])
    assert all((each[..., 0] == pixels).all() for each in FileFrames(sorted(tmp_path.glob("*.tif"))))
