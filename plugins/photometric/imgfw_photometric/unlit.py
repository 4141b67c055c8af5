"""Normals where too few lamps reach to fix them.

Such a point passes for dark paint that faces the lamps. What tells the two apart is that the surface round it is
turning away from them.
"""

import math

import cv2
import numpy as np

from imgfw_photometric.samples import box_of
from imgfw_sdk import Normals
from imgfw_sdk.arrays import Array, BoolArray, FloatArray
from imgfw_sdk.pyramids import filled, resized

MOST_PIXELS = 300_000  # Larger objects are judged on a grid.
NEARBY = 0.1  # Of the object's size.
DARK = 0.5  # Of the albedo nearby.
TURNED_AWAY = 0.6  # The cosine, to the lamps' mean direction, under which some of them are lost.


def _grown(region: BoolArray) -> BoolArray:
    return np.asarray(cv2.dilate(region.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0)


def _dark(albedo: FloatArray, mask: BoolArray) -> BoolArray:
    """The pixels, (H, W), far darker than those nearby, and their rim."""
    window = (2 * int(NEARBY * math.sqrt(mask.sum())) + 1,) * 2
    total, cover = (cv2.blur(each.astype(np.float32), window) for each in (albedo, mask))
    return mask & _grown(mask & (albedo * cover < DARK * total))


def _outline(mask: BoolArray) -> tuple[FloatArray, BoolArray]:
    """Outward normals, (H, W, 3), and the pixels just beyond the mask at which they hold."""
    inside = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 2)
    right, down = (cv2.Sobel(inside, -1, *order) for order in ((1, 0), (0, 1)))
    return np.nan_to_num(Normals(np.dstack([-right, down, 0 * right])).values), _grown(mask) & ~mask


def fill_unlit(normals: FloatArray, albedo: FloatArray, mask: BoolArray, towards_lamps: Array) -> None:
    """Replace the `normals`, (H, W, 3), of unlit pixels by those that lead from their neighbours to the outline."""
    stride = math.ceil(math.sqrt(np.count_nonzero(mask) / MOST_PIXELS))
    box, grid = box_of(mask, 4 * stride), np.s_[::stride, ::stride]
    small, inside = normals[box][grid], mask[box][grid]
    dark = _dark(albedo[box][grid].sum(2), inside)
    known, values = np.isfinite(small[..., 0]) & ~dark, np.nan_to_num(small)
    if not (dark.any() and known.any()):
        return
    continued = Normals(filled(values, known.astype(np.float32))).values
    if (unlit := dark & (continued @ towards_lamps < TURNED_AWAY * np.linalg.norm(towards_lamps))).any():
        outward, rim = _outline(inside)
        better = filled(np.where(rim[..., None], outward, values), (known | rim).astype(np.float32))
        whole = np.isfinite(normals[box][..., 0])
        unlit = whole & (resized(unlit.astype(np.uint8), whole.shape) > 0)
        normals[box][unlit] = resized(better, whole.shape)[unlit]
