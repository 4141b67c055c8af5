"""From a value a cell to a value a pixel, with steps where the picture has them."""

import cv2
import numpy as np

from imgfw_sdk.arrays import BoolArray, FloatArray
from imgfw_sdk.pyramids import resized

WINDOW, NEIGHBOURHOOD = (3, 3), (9, 9)
CONTRAST = 0.05  # A smaller relative change of brightness is no edge.


def enlarged_along_edges(cells: FloatArray, guide: FloatArray) -> FloatArray:
    """`cells` at the size of the picture `guide`, by the fast guided filter of He and Sun (2015).

    Each pixel stays between the values of the cells round it, so a bright spot makes no false step.
    """
    # Sampled, not averaged: a cell's value is that of its middle.
    shade, around = np.asarray(cv2.resize(guide, cells.shape[::-1]), np.float32), np.ones(WINDOW, np.uint8)
    mean_shade, mean_value = cv2.blur(shade, WINDOW), cv2.blur(cells, WINDOW)
    variance = np.maximum(cv2.blur(shade * shade, WINDOW) - mean_shade**2, 0) + (CONTRAST * mean_shade) ** 2 + 1e-12
    slope = cv2.blur((cv2.blur(shade * cells, WINDOW) - mean_shade * mean_value) / variance, WINDOW)
    values = resized(slope, guide.shape)
    values *= guide
    values += resized(cells - slope * shade, guide.shape)
    cv2.max(values, resized(cv2.erode(cells, around), guide.shape), values)
    return np.asarray(cv2.min(values, resized(cv2.dilate(cells, around), guide.shape), values))


def has_detail(guide: FloatArray, shape: tuple[int, ...]) -> BoolArray:
    """False in the cells of a grid of `shape` round which the picture is all one value, as a blown sky is."""
    shade, around = cv2.resize(guide, shape[::-1]), np.ones(NEIGHBOURHOOD, np.uint8)
    return np.asarray(cv2.morphologyEx(shade, cv2.MORPH_GRADIENT, around) > 1e-5 * shade)
