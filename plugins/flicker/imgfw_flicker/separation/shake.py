"""Small movements of the camera, found from corners that are followed from one frame to another."""

import cv2
import numpy as np

from imgfw_flicker.light import linear, local_contrast
from imgfw_sdk.arrays import Array, FloatArray
from imgfw_sdk.pictures import fitted

TRACKED_SIDE = 640  # Larger frames are followed on a copy of this size.
FEWEST_CORNERS = 8
STILL = 0.2  # Tracked pixels. Shadows that flicker seem to move corners by less than this.


def _texture(pixels: Array) -> Array:
    return local_contrast(linear(fitted(pixels, TRACKED_SIDE), "linear"))


class Tracker:
    """Finds how the camera has moved since the frame `reference`."""

    def __init__(self, reference: Array) -> None:
        self._texture = _texture(reference)
        side = max(self._texture.shape)
        self._scale = max(reference.shape[:2]) / side
        corners = cv2.goodFeaturesToTrack(self._texture, max(30, side // 3), 0.02, side / 24)
        self._corners = np.zeros((0, 1, 2), np.float32) if corners is None else corners

    def _followed(self, pixels: Array) -> tuple[FloatArray | None, float]:
        """The warp, and by how many of the frame's pixels a typical corner misses it."""
        if len(self._corners) < FEWEST_CORNERS:
            return None, np.inf
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            self._texture, _texture(pixels), self._corners, self._corners.copy(), winSize=(15, 15), maxLevel=3
        )
        before, after = self._corners[found == 1], moved[found == 1]
        if len(before) < FEWEST_CORNERS:
            return None, np.inf
        warp = cv2.estimateAffinePartial2D(before, after, method=cv2.LMEDS)[0]
        if warp is None or (miss := np.median(np.linalg.norm(before @ warp[:, :2].T + warp[:, 2] - after, axis=1))) > 1:
            return None, np.inf
        middle = (self._scale - 1) / 2  # Where the first tracked pixel lies in the frame.
        return np.c_[warp[:, :2], self._scale * warp[:, 2] + middle * (1 - warp[:, :2].sum(1))], self._scale * miss

    def warp(self, pixels: Array) -> FloatArray | None:
        """The (2, 3) matrix from places in the reference to those in `pixels`; None if most corners disagree."""
        return self._followed(pixels)[0]

    def shift(self, warp: FloatArray) -> float:
        """How many of the frame's pixels `warp` moves the corners, as a median."""
        places = self._scale * self._corners[:, 0]
        return float(np.median(np.linalg.norm(places @ warp[:, :2].T + warp[:, 2] - places, axis=1)))

    def has_moved(self, pixels: Array) -> bool:
        """Whether the corners in `pixels` have clearly moved together."""
        warp, miss = self._followed(pixels)
        return warp is not None and self.shift(warp) > max(STILL * self._scale, 2 * miss)


def unshaken(pixels: Array, warp: FloatArray) -> Array:
    """Stored `pixels`, (H, W, C), moved onto the reference."""
    flags, size = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, pixels.shape[1::-1]
    return np.atleast_3d(cv2.warpAffine(pixels, warp, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))
