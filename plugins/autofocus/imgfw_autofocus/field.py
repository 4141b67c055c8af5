"""Quantities that vary over the frame. Its x runs along the split and its y across, each from −1 to 1.

They are even in both, so they hold however the camera is turned.
"""

import numpy as np
from numpy.typing import ArrayLike

from imgfw_sdk.arrays import FloatArray

Terms = tuple[float, float, float, float]
"""The factors of 1, x², x⁴ and y²."""

MEANS = np.array([1, 1 / 3, 1 / 5, 1 / 3])  # Of those four, over the frame.
# Disparity falls off along the split: by a sixth on a Pixel 4, and by half on a Canon R6.
USUAL_GAIN: Terms = 1, -0.35, 0, 0


def field_of(shape: tuple[int, ...]) -> tuple[FloatArray, FloatArray]:
    """x, (W,), and y, (H, 1), of the pixels of a whole frame."""
    y, x = ((np.arange(side, dtype=np.float32) * 2 + 1) / side - 1 for side in shape)
    return x, y[:, None]


def evaluated(terms: ArrayLike, x: FloatArray, y: FloatArray) -> FloatArray:
    """The quantity at some places."""
    constant, square, fourth, across = np.asarray(terms).tolist()
    return np.asarray(constant + square * x**2 + fourth * x**4 + across * y**2)


def mean_of(terms: Terms) -> float:
    """The quantity's mean over the frame."""
    return float(MEANS @ terms)


def relative_gain(gain: Terms, x: FloatArray, y: FloatArray) -> FloatArray:
    """How much more disparity a place shows than the frame does on average, for one defocus."""
    return evaluated(gain, x, y) / mean_of(gain)
