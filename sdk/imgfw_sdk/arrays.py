"""Names for the NumPy arrays that cross the SDK, and the scale of stored pixel values."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
FloatArray: TypeAlias = NDArray[np.floating[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]


def white_level(pixels: Array) -> float:
    """The stored value of white: the largest integer of the type, or 1 for floats."""
    return float(np.iinfo(pixels.dtype).max) if pixels.dtype.kind in "ui" else 1.0


def unit_range(pixels: Array) -> FloatArray:
    """Stored values as float32 with white at 1; the transfer curve is left as it is."""
    return np.multiply(pixels, np.float32(1 / white_level(pixels)), dtype=np.float32)


def quantised(values: FloatArray, bits: int) -> Array:
    """Values with white at 1, clipped and rounded to 8 or 16 bits. NaN becomes 0."""
    codes = np.asarray(np.fmax(values, 0.0))
    np.minimum(codes, 1, out=codes)
    codes *= 2**bits - 1
    return np.asarray(np.rint(codes, out=codes), np.uint8 if bits == 8 else np.uint16)
