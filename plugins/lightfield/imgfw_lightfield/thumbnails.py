"""Small grey copies of views, for the questions that need no detail."""

import cv2
import numpy as np

from imgfw_sdk import Image
from imgfw_sdk.arrays import Array, FloatArray, quantised, unit_range
from imgfw_sdk.transfer import linear_to_srgb

FLOW_SIDE = 384
SMALLEST_FLOW_SIDE = 32  # Optical flow needs room for a few patches.


def shrunk(pixels: Array, factor: int) -> Array:
    """Means over squares of `factor` pixels; what is left over at the far edges is dropped."""
    height, width = (max(1, length // factor) for length in pixels.shape[:2])
    return cv2.resize(pixels[: height * factor, : width * factor], (width, height), interpolation=cv2.INTER_AREA)


def levelled_grey(image: Image, side: int = FLOW_SIDE) -> FloatArray:
    """A small perceptual grey copy with a mean of 1, so that dark views compare with bright ones."""
    factor = min(-(-max(image.pixels.shape) // side), min(image.pixels.shape[:2]) // SMALLEST_FLOW_SIDE)
    colour = np.atleast_3d(np.nan_to_num(unit_range(shrunk(image.pixels, max(1, factor)))))
    grey = colour @ np.full(colour.shape[2], 1 / colour.shape[2], np.float32)
    if image.encoding == "linear":
        grey = linear_to_srgb(grey / (4 * float(grey.mean()) + 1e-12))
    return grey / (float(grey.mean()) + 1e-12)


def flow(first: FloatArray, second: FloatArray) -> FloatArray:
    """Where each pixel of one `levelled_grey` goes in another: x and y in pixels, (h, w, 2)."""
    solver = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_FAST)
    solver.setFinestScale(0)
    solver.setVariationalRefinementIterations(0)
    white = float(max(first.max(), second.max())) + 1e-6
    return np.asarray(solver.calc(quantised(first / white, 8), quantised(second / white, 8), None))  # type: ignore[call-overload]
