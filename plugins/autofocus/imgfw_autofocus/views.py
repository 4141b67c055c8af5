"""Pairs as every method takes them: (2, H, W) of grey linear light, with the split along x."""

import math
from collections.abc import Iterable
from typing import Literal

import cv2
import numpy as np

from imgfw_sdk import DualPixelPair, Image, InputError, in_threads
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.pyramids import resized

LONGEST_SIDE = 2600  # Beyond this, blurs grow wider than the networks have seen, so frames are shrunk.
GREY = np.array([[0.25, 0.5, 0.25]], np.float32)  # As the colours share a Bayer sensor.


def shrinking(size: tuple[int, ...]) -> int:
    """By what whole number frames of this size are shrunk."""
    return math.ceil(max(size) / LONGEST_SIDE)


def grey_light(image: Image) -> FloatArray:
    """(H, W)."""
    light = image.pixels if image.pixels.dtype == np.float32 and image.encoding == "linear" else image.linear()
    return light[..., 0] if light.shape[2] == 1 else np.asarray(cv2.transform(light, GREY), np.float32)


def turned(values: FloatArray, axis: Literal["x", "y"]) -> FloatArray:
    """(..., H, W) values with `axis` along x, or back again."""
    return values if axis == "x" else values.swapaxes(-1, -2)


def shrunk(values: FloatArray, factor: int) -> FloatArray:
    """(H, W) values, averaged over squares of `factor`."""
    if factor == 1:
        return values
    return np.asarray(resized(values, tuple(max(1, side // factor) for side in values.shape)), np.float32)


def require_finite(views: Iterable[FloatArray]) -> None:
    """Raise InputError if a view has a pixel with no value."""
    if not all(math.isfinite(each.sum()) for each in views):
        raise InputError("The pair holds NaN or infinite values. Fill those pixels from their neighbours.")


def working_views(pair: DualPixelPair) -> tuple[list[FloatArray], int]:
    """The two views, each (H, W), and by how much they were shrunk."""
    factor = shrinking(pair.frames.shape[:2])

    def view(index: int) -> FloatArray:
        return turned(shrunk(grey_light(pair.frames.image(index)), factor), pair.axis)

    views = list(in_threads(view, range(2), "Reading the pair"))
    require_finite(views)
    return views, factor
