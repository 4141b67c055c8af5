"""From the light on the sensor to a stored frame."""

import cv2
import numpy as np

from imgfw_sdk.arrays import Array, FloatArray, quantised
from imgfw_sdk.transfer import linear_to_srgb


def recorded(rng: np.random.Generator, light: FloatArray, noise: float, bits: int = 8, grain: float = 0) -> Array:
    """sRGB values with `noise` in 255ths of white, smeared over `grain` pixels as by demosaicing."""
    values = linear_to_srgb(light.clip(min=0))
    if noise:
        draws = rng.standard_normal(light.shape, np.float32)
        if grain:
            draws = np.asarray(cv2.GaussianBlur(draws + draws[..., :1], (0, 0), grain))
        values += draws * (noise / 255 / draws.std())
    return quantised(values, bits)


def compressed(pixels: Array, quality: int) -> Array:
    """8-bit pixels after a trip through JPEG."""
    _, data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))


def _warped(light: FloatArray, matrix: FloatArray, method: int) -> FloatArray:
    return np.asarray(cv2.warpAffine(light, matrix, light.shape[1::-1], flags=method, borderMode=cv2.BORDER_REFLECT))


def moved(light: FloatArray, scale: float, shift: FloatArray) -> FloatArray:
    """The image, magnified about its middle as when a lens breathes, and shifted as when a hand shakes."""
    middle = (np.array(light.shape[1::-1]) - 1) / 2
    matrix = np.column_stack([scale * np.eye(2), middle * (1 - scale) + shift])
    return _warped(light, matrix, cv2.INTER_LANCZOS4)


def realigned(light: FloatArray, shift: FloatArray, error: FloatArray) -> FloatArray:
    """The image, shifted by under a pixel, and brought back with an `error` by the alignment's cubic interpolation."""
    back = np.column_stack([np.eye(2), error - shift])
    return _warped(moved(light, 1, shift), back, cv2.INTER_CUBIC)
