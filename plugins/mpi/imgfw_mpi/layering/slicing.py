"""Planes from one sharp image and its inverse depth."""

import cv2
import numpy as np

from imgfw_mpi.types.layers import Layers
from imgfw_sdk import in_threads
from imgfw_sdk.arrays import Array, FloatArray, white_level
from imgfw_sdk.pyramids import filled, quickly_fitted, resized

FILL_SIDE = 384  # What is hidden is guessed at this size.
RIM = np.ones((7, 7), np.uint8)  # Round what shows, colours are kept for resampling.


def _hidden(pixels: Array, levels: FloatArray, count: int) -> list[Array]:
    """Each plane's RGBA behind nearer things, small: a continuation of what is seen round them."""
    white, small = white_level(pixels), quickly_fitted(pixels, FILL_SIDE).astype(np.float32)
    levels = resized(levels, small.shape)
    nearest = cv2.dilate(levels, np.ones((3, 3), np.uint8))

    def continued(index: int) -> Array:
        own_alpha = np.clip(levels - index + 1, 0, 1)
        # The pixels at a nearer thing's rim have some of its colour, so they are not continued.
        is_seen = (nearest <= index + 1).astype(np.float32)
        alpha = filled(own_alpha[..., None], is_seen) if index else np.ones_like(small[..., :1])
        colour = filled(small, own_alpha * is_seen + 1e-6)
        return np.dstack([colour, white * np.clip(3 * alpha - 1, 0, 1)]).clip(0, white).round().astype(pixels.dtype)

    return list(in_threads(continued, range(count), "Making planes"))


class SlicedLayers(Layers):
    """`count` layers, cut when asked for from integer RGB `pixels` by each one's plane, from 0 to count − 1.

    A pixel between two planes is opaque on the farther and partly so on the nearer. What nearer things hide of a
    plane is filled, so that neither blur nor parallax opens a gap.
    """

    def __init__(self, pixels: Array, levels: FloatArray, count: int) -> None:
        super().__init__((count, *levels.shape, 4), pixels.dtype)
        self._pixels, self._levels, self._hidden = pixels, levels, _hidden(pixels, levels, count)

    def _layer(self, index: int) -> Array:
        white, depth = white_level(self._pixels), cv2.CV_8U if self.dtype == np.uint8 else cv2.CV_16U
        # OpenCV rounds and clips as it scales, in one pass.
        alpha = cv2.addWeighted(self._levels, white, self._levels, 0, white * (1 - index), dtype=depth)
        seen = cv2.cvtColor(self._pixels, cv2.COLOR_RGB2RGBA)
        cv2.insertChannel(alpha, seen, 3)
        cv2.copyTo(resized(self._hidden[index], alpha.shape), (self._levels >= index + 1).view(np.uint8), seen)
        # Colours that cannot show are cleared, which makes the files small.
        shows = cv2.dilate((cv2.extractChannel(seen, 3) > 0).view(np.uint8), RIM)
        return np.asarray(cv2.copyTo(seen, shows))
