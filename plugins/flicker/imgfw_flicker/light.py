"""Stored pixels to linear light and to blocks, quickly enough for thousands of frames."""

import cv2
import numpy as np

from imgfw_sdk.arrays import Array, FloatArray, quantised
from imgfw_sdk.transfer import Encoding, decoded

STRIP_VALUES = 2**18  # So many floats stay in the processor's cache; whole frames of them are mostly page faults.


def linear(pixels: Array, encoding: Encoding) -> FloatArray:
    """Stored pixels, (H, W, C), as float32 linear light, with no gaps."""
    light = decoded(pixels, encoding)
    return np.nan_to_num(light, copy=False, posinf=0, neginf=0) if pixels.dtype.kind == "f" else light


def block_means(values: FloatArray, side: int) -> FloatArray:
    """The means of whole squares of `side` pixels in (H, W, C) values."""
    rows, columns = values.shape[0] // side, values.shape[1] // side
    whole = values[: rows * side, : columns * side]
    return np.atleast_3d(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA))


def strips(pixels: Array, multiple: int = 1, values: int = STRIP_VALUES) -> list[slice]:
    """Runs of rows of (H, W, C) pixels, each a `multiple` tall, that hold about so many `values`."""
    step = multiple * max(1, values // (multiple * pixels[0].size))
    return [slice(top, top + step) for top in range(0, len(pixels) - multiple + 1, step)]


def linear_blocks(pixels: Array, encoding: Encoding, side: int) -> FloatArray:
    """The mean light in whole squares of `side` stored pixels."""
    return np.concatenate([block_means(linear(pixels[rows], encoding), side) for rows in strips(pixels, side)])


def local_contrast(values: FloatArray) -> Array:
    """The texture of (H, W, C) values as bytes, (H, W), from which flicker has cancelled but at shadows' edges."""
    grey = values @ np.ones(values.shape[2], np.float32)
    around = cv2.blur(grey, (7, 7))
    return quantised(0.5 + 1.5 * (grey - around) / (np.abs(around) + 0.1 * abs(float(around.mean())) + 1e-9), 8)
