"""Transfer curves: between stored pixel values and linear light."""

import functools
from typing import Literal, TypeAlias

import numpy as np

from imgfw_sdk.arrays import Array, FloatArray, unit_range, white_level

Encoding: TypeAlias = Literal["srgb", "linear"] | float
"""How values relate to light. A number is a gamma: 2.2 for Adobe RGB, 1.8 for ProPhoto."""


def srgb_to_linear(values: FloatArray) -> FloatArray:
    """Linear light from sRGB values (IEC 61966-2-1); white is 1 in both."""
    curved = ((np.maximum(values, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.where(values <= 0.04045, values / 12.92, curved)


def linear_to_srgb(light: FloatArray) -> FloatArray:
    """sRGB values from linear light; white is 1 in both."""
    values = np.asarray(np.maximum(light, 0.0031308))
    values **= 1 / 2.4
    values *= 1.055
    values -= 0.055
    return np.asarray(np.multiply(light, 12.92, out=values, where=light <= 0.0031308))


def _light(values: FloatArray, encoding: Encoding) -> FloatArray:
    if encoding == "linear":
        return values
    return srgb_to_linear(values) if encoding == "srgb" else np.maximum(values, 0) ** encoding


@functools.cache
def _light_of_codes(white: int, encoding: Encoding) -> FloatArray:
    return _light(np.linspace(0, 1, white + 1, dtype=np.float32), encoding)


def looked_up(pixels: Array, table: Array) -> Array:
    """`table[pixels]`. OpenCV does that several times as fast for bytes."""
    import cv2

    if pixels.dtype != np.uint8 or not pixels.size:
        return table.take(pixels)
    return cv2.LUT(pixels.reshape(-1, 1), table).reshape(pixels.shape)


def decoded(pixels: Array, encoding: Encoding) -> FloatArray:
    """Stored pixels of any depth as float32 linear light."""
    if encoding == "linear" or pixels.dtype.kind != "u":
        return _light(unit_range(pixels), encoding)
    return looked_up(pixels, _light_of_codes(int(white_level(pixels)), encoding))


def encoded(light: FloatArray, encoding: Encoding) -> FloatArray:
    """Linear light under a transfer curve, still as floats with white at 1."""
    if encoding == "linear":
        return light
    return linear_to_srgb(light) if encoding == "srgb" else np.maximum(light, 0) ** (1 / encoding)
