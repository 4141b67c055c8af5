"""Binary PGM, in which phones dump their sensors. Values are kept as they are, whatever the stated maximum."""

import re
from pathlib import Path

import numpy as np

from imgfw_sdk.arrays import Array
from imgfw_sdk.files.header import Header
from imgfw_sdk.files.limits import require_pixels

_HEAD = re.compile(rb"P5" + 3 * rb"(?:\s|#[^\n]*\n)+(\d+)" + rb"\s")


def _layout(path: Path) -> tuple[tuple[int, int, int], str, int]:
    """The shape, the type, and where the pixels begin."""
    with path.open("rb") as file:
        if not (head := _HEAD.match(file.read(4096))):
            raise ValueError("it does not begin as a binary PGM does")
    width, height, white = map(int, head.groups())
    require_pixels(path, width, height)
    if path.stat().st_size < head.end() + height * width * (1 + (white > 255)):
        raise ValueError("it is truncated")
    return (height, width, 1), ">u2" if white > 255 else "u1", head.end()


def read_header(path: Path) -> Header:
    """Deep values are taken to be linear."""
    shape, kind, _ = _layout(path)
    return Header(shape, np.dtype(kind), "srgb" if kind == "u1" else "linear")


def read_page(path: Path, page: int) -> Array:
    """The pixels."""
    shape, kind, start = _layout(path)
    return np.fromfile(path, kind, shape[0] * shape[1], offset=start).reshape(shape)
