"""New pictures from a light field: refocused ones, and epipolar-plane images."""

import math
from typing import Literal

import cv2
import numpy as np

from imgfw_lightfield.exposure import block_light, evened_light, is_too_dark, relative_gain
from imgfw_lightfield.grid import Offset, ring
from imgfw_sdk import Image, InputError, LightField, in_threads
from imgfw_sdk.arrays import FloatArray

MOST_VALUES = 100_000_000  # Of the sums in memory; more images take another pass over the views.


def _taps(move: float) -> FloatArray:
    """The filter that moves a row by under a pixel: what cubic interpolation makes of a point."""
    point, matrix = np.eye(5, dtype=np.float32)[None, 2], np.array([[1, 0, -move], [0, 1, 0]], float)
    return np.asarray(cv2.warpAffine(point, matrix, (5, 1), flags=cv2.INTER_CUBIC))


def _moved(light: FloatArray, x: float, y: float) -> FloatArray:
    """Two filters and a cut, which is several times as fast as a warp. The edges are continued."""
    (height, width), right, down = light.shape[:2], round(x), round(y)
    part = cv2.sepFilter2D(light, -1, _taps(x - right), _taps(y - down), borderType=cv2.BORDER_REPLICATE)
    right, down = min(max(right, -width), width), min(max(down, -height), height)
    top, left = max(0, -down), max(0, -right)
    whole = cv2.copyMakeBorder(part, max(0, down), top, max(0, right), left, cv2.BORDER_REPLICATE)
    return np.asarray(whole[top : top + height, left : left + width].reshape(light.shape))


def refocused(light_field: LightField, disparities: list[float], aperture: float | None = None) -> list[Image]:
    """One image focused at each disparity: the mean, in linear light, of the views lined up there.

    `aperture` is the radius of the disc of views, in view spacings; None is the widest in the grid.
    """
    radius = max(map(ring, light_field.offsets)) if aperture is None else aperture
    offsets = [each for each in light_field.offsets if math.hypot(*each) <= radius]
    reference = light_field.at(0, 0)
    blocks = block_light(reference)

    def evened(offset: Offset) -> FloatArray | None:
        view = light_field.at(*offset)
        gain = relative_gain(block_light(view), blocks)
        return None if is_too_dark(gain) else evened_light(view, gain)

    def images(some: list[float]) -> list[Image]:
        sums, count = np.zeros((len(some), *reference.pixels.shape), np.float32), 0
        for (right, down), light in zip(offsets, in_threads(evened, offsets, "Refocusing"), strict=True):
            if light is not None:
                count += 1
                for total, disparity in zip(sums, some, strict=True):
                    total += _moved(light, disparity * right, disparity * down)
        return [reference.with_light(np.maximum(total / count, 0)) for total in sums]

    step = max(1, MOST_VALUES // reference.pixels.size)
    return [image for start in range(0, len(disparities), step) for image in images(disparities[start : start + step])]


def epipolar_image(light_field: LightField, along: Literal["row", "column"], at: int | None, stretch: int) -> Image:
    """One row or column of pixels from each view in line with the reference, `stretch` rows a view.

    A point traces a line whose slope is its disparity. Missing views are black.
    """
    axis = 0 if along == "row" else 1
    length, width = light_field.frames.shape[axis], light_field.frames.shape[1 - axis]
    at = length // 2 if at is None else at
    if at >= length:
        raise InputError(f"There is no {along} {at}; the views have {length}.")
    in_line = {each[axis]: each for each in light_field.offsets if each[1 - axis] == 0}
    if len(in_line) < 2:
        raise InputError(f"No other view is in the reference view's {along}.")
    lines = np.zeros((max(in_line) - min(in_line) + 1, width, light_field.frames.shape[2]), light_field.frames.dtype)
    for place, offset in in_line.items():
        lines[place - min(in_line)] = light_field.at(*offset).pixels.take(at, axis)
    reference = light_field.at(0, 0)
    return Image(lines.repeat(stretch, 0), reference.encoding, reference.profile)
