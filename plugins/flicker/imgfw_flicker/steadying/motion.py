"""Following things from one small frame to the next, whatever the flicker does to their brightness."""

import cv2
import numpy as np

from imgfw_flicker.light import local_contrast
from imgfw_sdk.arrays import FloatArray

SMALLEST_SIDE = 32  # That optical flow works on.
BETTER = 0.7  # Flow is believed where it leaves under this share of the mismatch, since flickering shadows mislead it.


def followed(values: FloatArray, flow: FloatArray) -> FloatArray:
    """`values`, (h, w, C), from where each pixel's `flow`, (h, w, 2), leads."""
    way = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    return np.atleast_3d(cv2.remap(values, flow, None, way, borderMode=cv2.BORDER_REPLICATE))


def _with_bands_of(first: FloatArray, second: FloatArray) -> FloatArray:
    """`second`, with the rows and columns as bright as those of `first`, or a shutter's bands would seem to move."""
    middle = first.shape[2] // 2
    ratio = (first[..., middle] + 1e-3) / (second[..., middle] + 1e-3)
    by_row = np.median(ratio[:, ::4], 1, keepdims=True)
    return np.asarray(second * (by_row * np.median((ratio / by_row)[::4], 0))[..., None])


def flow_between(first: FloatArray, second: FloatArray) -> FloatArray:
    """Where each pixel of the linear frame `first`, (h, w, C), lies in `second`, as (h, w, 2) offsets."""
    if min(first.shape[:2]) < SMALLEST_SIDE:
        return np.zeros((*first.shape[:2], 2), np.float32)
    here, there = local_contrast(first), local_contrast(_with_bands_of(first, second))
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    finder.setFinestScale(int(max(here.shape) > 128))
    flow = np.asarray(finder.calc(here, there, np.empty(0)), np.float32)
    still, moved = (cv2.blur(cv2.absdiff(here, each), (7, 7)) for each in (there, followed(there, flow)[..., 0]))
    return np.asarray(flow * (moved < BETTER * still)[..., None], np.float32)
