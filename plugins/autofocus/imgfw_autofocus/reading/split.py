"""Along which axis the pixels are split."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from imgfw_sdk.arrays import Array, FloatArray
from imgfw_sdk.pyramids import halved, resized

SIDE = 1024
CELL = 16
CLEAR = 1.5  # How much more of the difference the short side must explain, to be taken for the split.


def _explained(difference: FloatArray, slope: Array) -> float:
    """The share of the views' difference that a shift explains in each cell, as a mean square that noise spares."""
    cells = len(slope) // CELL + 1, slope.shape[1] // CELL + 1
    both, first, second = (resized(each, cells) for each in (difference * slope, difference**2, slope**2))
    return float(np.square(both**2 / (first * second + 1e-30)).mean())


def found_split(views: Sequence[FloatArray]) -> Literal["x", "y"]:
    """The axis along which two (H, W) views are shifted; if that is not clear, the long side, as on most sensors."""
    while max(views[0].shape) > SIDE:
        views = [halved(each) for each in views]
    logs = (np.log(np.maximum(np.nan_to_num(each), 0) + np.float32(1e-3)) for each in views)
    left, right = (cv2.GaussianBlur(each, (0, 0), 1) - cv2.blur(each, (15, 15)) for each in logs)
    along_x, along_y = (_explained(left - right, cv2.Sobel(left + right, -1, *order)) for order in ((1, 0), (0, 1)))
    return "x" if along_x * (CLEAR if left.shape[1] >= len(left) else 1 / CLEAR) >= along_y else "y"
