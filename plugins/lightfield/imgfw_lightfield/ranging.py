"""Finds the range of disparity in a scene, from small grey copies of the inner views."""

import math

import cv2
import numpy as np
import torch

from imgfw_lightfield.filters import blurred, valley_offset
from imgfw_lightfield.grid import arm_ends, ring
from imgfw_lightfield.thumbnails import shrunk
from imgfw_lightfield.views import Views
from imgfw_lightfield.volume import COST_FLOOR, arm_costs
from imgfw_lightfield.window import Crop, cut_window

FIRST_SIDE = 96
FIRST_LABELS = 16  # Each way; so up to a sixth of the image's side from view to view.
FINAL_SIDES = (300, 512)  # Views longer than the first are at least halved, and to no more than the second.
STRAY_SHARE = 3e-4  # Of the clear matches, ignored at each end of the range.


def _clear_matches(
    views: Views, reach: int, factor: int, low: float, high: float, stray: float
) -> tuple[float, float] | None:
    """The range of the pixels that match one disparity clearly, in views shrunk by `factor`."""
    offsets = arm_ends(views.star(reach))
    small = {}
    for offset in ((0, 0), *offsets):
        planes = [shrunk(plane, factor).astype(np.float32) for plane in views.loaded[offset]]
        small[offset] = np.mean(planes, axis=0)[None] / np.iinfo(views.loaded[offset].dtype).max
    a_pixel = max(map(ring, offsets)) / factor
    labels = range(math.floor(low * a_pixel) - 2, math.ceil(high * a_pixel) + 3)
    size = small[0, 0].shape[1], small[0, 0].shape[2]
    volume = arm_costs(cut_window([Crop(small, 0, 0, 0)], offsets, size, labels, torch.device("cpu")))
    cost = blurred(blurred(sum(volume[1:], volume[0]).float()))[:, 0].add_(len(volume) * COST_FLOOR)
    least, best = cost.min(0, keepdim=True)
    near = (best + torch.arange(-1, 2).view(3, 1, 1)).clamp_(0, len(labels) - 1)
    found = best[0] + valley_offset(*cost.gather(0, near))
    rival = cost.scatter_(0, near, math.inf).amin(0)
    clear = ((rival > 1.25 * least[0]) & (best[0] > 0) & (best[0] < len(labels) - 1)).numpy()
    disparity = found.numpy()
    clear &= np.abs(cv2.medianBlur(disparity, 3) - disparity) < 0.5
    if clear.sum() < 16:
        return None
    lowest, highest = (np.quantile(disparity[clear], (stray, 1 - stray)) + labels[0]) / a_pixel
    return float(lowest), float(highest)


def disparity_range(views: Views, stray: float = STRAY_SHARE) -> tuple[float, float]:
    """The lowest and highest disparity in the scene, in pixels, with a margin, but for a `stray` share at each end."""
    side = max(views.size)
    rough, fine = max(1, side // FIRST_SIDE), max(1 + (side > FINAL_SIDES[0]), math.ceil(side / FINAL_SIDES[1]))
    widest = min(FIRST_LABELS * rough, side / 6)
    low, high = _clear_matches(views, 1, rough, -widest, widest, stray) or (0, 0)
    # Thin things, which the rough pass cannot see, may lie well outside what it found.
    doubt = max(3, rough / 2, (high - low) / 4)
    found = _clear_matches(views, max(2, min(fine, 4)), fine, low - doubt, high + doubt, stray)
    low, high = found or (low - 2, high + 2)
    margin = 0.2 + 0.04 * (high - low)
    return low - margin, high + margin
