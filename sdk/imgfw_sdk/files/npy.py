"""NumPy files: (H, W), (H, W, C), or a stack or grid of either."""

from pathlib import Path

import numpy as np

from imgfw_sdk.arrays import Array
from imgfw_sdk.files.header import Header, colour_channels
from imgfw_sdk.files.profiles import stored_encoding


def _stack(path: Path) -> Array:
    """The file as (rows, columns, H, W, C), not yet read. A last axis of up to four is taken for channels."""
    array = np.lib.format.open_memmap(path, "r")
    shaped = array if array.ndim > 2 and array.shape[-1] <= 4 else array[..., None]
    if shaped.ndim not in (3, 4, 5) or not shaped.size:
        raise ValueError(f"its shape is {array.shape}, not (H, W), (H, W, C), or a stack or grid of those")
    return shaped[(None,) * (5 - shaped.ndim)]


def read_header(path: Path) -> Header:
    """The header, once the file is known to be whole."""
    stack = _stack(path)
    rows, columns, height, width, channels = stack.shape
    shape = height, width, colour_channels(channels)
    return Header(shape, stack.dtype, stored_encoding(stack.dtype, None), rows * columns)


def read_page(path: Path, page: int) -> Array:
    """The values of one page."""
    stack = _stack(path)
    return np.array(stack[divmod(page, stack.shape[1])])
