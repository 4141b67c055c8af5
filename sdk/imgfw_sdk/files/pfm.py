"""Portable float maps: a text header, then float32 rows from the bottom up."""

import re
from pathlib import Path

import numpy as np

from imgfw_sdk.arrays import Array
from imgfw_sdk.files.header import Header
from imgfw_sdk.files.limits import require_pixels

_COMMENTS = rb"\s+(?:#.*\s+)*"
_HEADER = re.compile(rb"P([Ff])%b(\d+)\s+(\d+)%b(-?)[\d.e+-]+ *\r?\n" % (_COMMENTS, _COMMENTS))


def _layout(path: Path) -> tuple[tuple[int, int, int], str, int]:
    """Shape, type and offset of the values. A negative scale means little-endian."""
    with path.open("rb") as file:
        match = _HEADER.match(file.read(1024))
    if not match:
        raise ValueError("it has no PFM header")
    shape = int(match[3]), int(match[2]), 3 if match[1] == b"F" else 1
    require_pixels(path, shape[1], shape[0])
    if path.stat().st_size < match.end() + 4 * shape[0] * shape[1] * shape[2]:
        raise ValueError("it is truncated")
    return shape, "<f4" if match[4] else ">f4", match.end()


def read_header(path: Path) -> Header:
    """The header, once the file is known to be whole."""
    return Header(_layout(path)[0], np.dtype(np.float32), "linear")


def read_page(path: Path, page: int) -> Array:
    """The values, top row first."""
    shape, dtype, offset = _layout(path)
    return np.fromfile(path, dtype, int(np.prod(shape)), offset=offset).reshape(shape)[::-1]


def write(path: Path, values: Array) -> None:
    """Write (H, W, 1 or 3) values."""
    height, width, channels = values.shape
    with path.open("wb") as file:
        file.write(f"P{'F' if channels == 3 else 'f'}\n{width} {height}\n-1\n".encode())
        file.writelines(np.ascontiguousarray(row, "<f4").data for row in values[::-1])
