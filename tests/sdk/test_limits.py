"""Input past a limit is refused from what the file says of itself, before the memory is asked for."""

import struct
import tracemalloc
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import tifffile

from imgfw_flicker import ReadClip
from imgfw_flicker.types import Video
from imgfw_sdk import ArrayFrames, FileFrames, Image, InputError, image_files
from imgfw_sdk.files import limits

SIDE = 23_000  # 529 million pixels.
SMALL = np.zeros((32, 32), np.uint8)


def png(path):
    Image(SMALL).save(path)
    data = bytearray(path.read_bytes())
    struct.pack_into(">II", data, 16, SIDE, SIDE)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    path.write_bytes(data)


def jpg(path):
    Image(SMALL).save(path)
    data = bytearray(path.read_bytes())
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, SIDE, SIDE)
    path.write_bytes(data)


def tif(path, **options):
    tifffile.imwrite(path, SMALL.astype(np.uint16), metadata=None, **options)
    with tifffile.TiffFile(path, mode="r+") as file:
        for name in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages[0].tags[name].overwrite(SIDE)


def dng(path):
    tif(path, photometric="cfa", extratags=[(50706, "B", 4, (1, 4, 0, 0)), (33422, "B", 4, (0, 1, 1, 2))])


def pfm(path):
    path.write_text(f"Pf\n{SIDE} {SIDE}\n-1\n")


def npy(path):
    np.lib.format.open_memmap(path, "w+", np.uint8, (SIDE, SIDE))  # The disk stores no blocks for it.


@pytest.mark.parametrize("write", [png, jpg, tif, dng, pfm, npy])
def test_too_many_pixels_are_refused_from_the_header(write):
    write(path := Path(f"a.{write.__name__}"))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="is 23000×23000; an image has from 1 to 500,000,000 pixels"):
            Image.read(path)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "files", [{"a.tif": 6}, {"a.npy": 6}, {"a.tif": 3, "b.npy": 3}, {f"{n}.tif": 1 for n in range(6)}]
)
def test_too_many_frames_are_refused_in_one_file_or_in_all(files, monkeypatch):
    for name, pages in files.items():
        write = np.save if name.endswith(".npy") else partial(tifffile.imwrite, photometric="minisblack")
        write(name, np.stack([SMALL] * pages))
    assert len(FileFrames(image_files(Path()))) == 6
    monkeypatch.setattr(limits, "MOST_FRAMES", 5)
    with pytest.raises(InputError, match="holds over 5 frames"):
        FileFrames(image_files(Path()))


@pytest.mark.parametrize(("limit", "cause"), [("MOST_FRAMES", "over 5 frames"), ("MOST_PIXELS", "is 32×32")])
def test_a_video_past_a_limit_is_refused_before_it_is_decoded(limit, cause, monkeypatch):
    Video(ArrayFrames(np.zeros((6, 32, 32, 3), np.uint8))).save("a.mp4")
    monkeypatch.setattr(limits, limit, 5)
    monkeypatch.delattr("imgfw_flicker.video.reading._Cursor")
    with pytest.raises(InputError, match=cause):
        ReadClip(path="a.mp4").read()
