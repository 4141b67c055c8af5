"""From stored frames to the small copies on which gains are found, and from gains back to stored frames."""

from dataclasses import replace

import cv2
import numpy as np

from imgfw_flicker.light import strips
from imgfw_sdk import Image
from imgfw_sdk.arrays import FloatArray, unit_range, white_level
from imgfw_sdk.pictures import fitted
from imgfw_sdk.transfer import Encoding

SIDE = 240  # Gains are found on copies of this size.
DEPTHS = {"uint8": cv2.CV_8U, "uint16": cv2.CV_16U}
DARK = 0.003  # Added to the light, so that noise in black is no flicker.


def _power_law(encoding: Encoding) -> tuple[float, float]:
    """The offset and the power that take stored values to light, up to a factor and but for the very darkest."""
    if encoding == "srgb":
        return 0.055, 2.4
    power = 1.0 if encoding == "linear" else encoding
    return DARK ** (1 / power), power


def small_light(image: Image) -> FloatArray:
    """The light in a small copy of `image`, (h, w, C), up to a factor. None of it is 0."""
    offset, power = _power_law(image.encoding)
    # The last halving is in floats, which averages the rounding of the first away.
    values = fitted(unit_range(fitted(image.pixels, 2 * SIDE)), SIDE)
    return np.asarray((np.nan_to_num(values, posinf=0).clip(0) + offset) ** power)


def brightened(image: Image, logarithm: FloatArray) -> Image:
    """`image` with its light times a gain, of the small `logarithm`. Under a power law that needs no decoding."""
    (offset, power), pixels, white = _power_law(image.encoding), image.pixels, white_level(image.pixels)
    gain = cv2.resize(np.exp(logarithm / power), pixels.shape[1::-1]).reshape(len(pixels), -1)
    stored, result = pixels.reshape(gain.shape), np.empty(gain.shape, pixels.dtype)
    for rows in strips(pixels):
        values = np.add(stored[rows], offset * white, dtype=np.float32)
        values *= gain[rows]
        # OpenCV rounds and clips as it converts.
        depth = DEPTHS.get(pixels.dtype.name, cv2.CV_32F)
        result[rows] = cv2.addWeighted(values, 1, values, 0, -offset * white, dtype=depth)
    return replace(image, pixels=result.reshape(pixels.shape))
