"""A depth map without its blotches, whose steps follow the picture's edges."""

import cv2
import numpy as np

from imgfw_mpi.reblurring import small_grey
from imgfw_sdk import Image
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.pyramids import resized

SIDE = 512
REACH = 0.02  # Of the longer side.
COLOUR_STEP = 0.01  # In the square root of light; smaller differences are no edge.


def _box(values: FloatArray, radius: int) -> FloatArray:
    return np.asarray(cv2.blur(values, (2 * radius + 1,) * 2))


def smoothed(places: FloatArray, confidence: FloatArray, image: Image) -> tuple[FloatArray, FloatArray]:
    """`places`, from 0 to 1, and their `confidence`, after each pixel has heard those of a like brightness round it.

    It is the guided filter of He, Sun and Tang (2010), weighted by confidence. A sure pixel keeps its own value.
    """
    guide = np.sqrt(np.abs(small_grey(image, SIDE)))
    small, weights = resized(places, guide.shape), resized(confidence, guide.shape) ** 2 + 1e-4
    radius = max(2, round(REACH * max(guide.shape)))
    support = _box(weights, radius)

    def mean(values: FloatArray) -> FloatArray:
        return _box(values * weights, radius) / support

    shade, place = mean(guide), mean(small)
    slope = (mean(guide * small) - shade * place) / (mean(guide * guide) - shade * shade + COLOUR_STEP**2)
    common = resized(_box(slope, radius) * guide + _box(place - slope * shade, radius), places.shape).clip(0, 1)
    own = confidence**4
    return common + own * (places - common), np.maximum(own, resized(np.sqrt(support), places.shape)).clip(0, 1)
