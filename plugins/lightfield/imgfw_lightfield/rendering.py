"""New pictures from a light field: refocused ones, and epipolar-plane images."""

import math
from typing import Literal

import cv2
import numpy as np

from imgfw_lightfield.exposure import block_light, evened_light, is_too_dark, relative_gain
from imgfw_lightfield.grid import Offset, ring
from imgfw_sdk import Image, InputError, LightField, in_threads
from imgfw_sdk.arrays import FloatArray


def _moved(light: FloatArray, x: float, y: float) -> FloatArray:
    move = np.array([[1, 0, x], [0, 1, y]], np.float64)
    moved = cv2.warpAffine(light, move, light.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(moved, np.float32).reshape(light.shape)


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

    sums, count = np.zeros((len(disparities), *reference.pixels.shape), np.float32), 0
    for (right, down), light in zip(offsets, in_threads(evened, offsets, "Refocusing"), strict=True):
        if light is not None:
            count += 1
            for total, disparity in zip(sums, disparities, strict=True):
                total += _moved(light, disparity * right, disparity * down)
    return [reference.with_light(np.maximum(total / count, 0)) for total in sums]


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
