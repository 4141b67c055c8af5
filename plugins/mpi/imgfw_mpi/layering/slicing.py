"""Planes from one sharp image and its inverse depth."""

import cv2
import numpy as np

from imgfw_sdk import in_threads
from imgfw_sdk.arrays import Array, FloatArray, white_level
from imgfw_sdk.pictures import fitted
from imgfw_sdk.pyramids import filled, resized

FILL_SIDE = 384  # What is hidden is guessed at this size.


def sliced(pixels: Array, levels: FloatArray, count: int) -> Array:
    """RGBA layers, (count, H, W, 4), from integer RGB `pixels` and each one's plane, from 0 to count − 1.

    A pixel between two planes is opaque on the farther and partly so on the nearer. What nearer things hide of a
    plane continues what is seen round them, so that neither blur nor parallax opens a gap.
    """
    white, small = white_level(pixels), fitted(pixels, FILL_SIDE).astype(np.float32)
    small_levels, layers = resized(levels, small.shape), np.empty((count, *levels.shape, 4), pixels.dtype)
    nearest = cv2.dilate(small_levels, np.ones((3, 3), np.uint8))
    whole = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)

    def make(index: int) -> None:
        small_alpha = np.clip(small_levels - index + 1, 0, 1)
        # The pixels at a nearer thing's rim have some of its colour, so they are not continued.
        is_seen = (nearest <= index + 1).astype(np.float32)
        alpha = filled(small_alpha[..., None], is_seen) if index else np.ones_like(small[..., :1])
        colour = filled(small, small_alpha * is_seen + 1e-6)
        hidden = np.dstack([colour, white * np.clip(3 * alpha - 1, 0, 1)]).clip(0, white).round().astype(pixels.dtype)
        layer = layers[index]
        layer[:] = whole
        layer[..., 3] = (np.clip(levels - (index - 1), 0, 1) * white + 0.5).astype(pixels.dtype)
        cv2.copyTo(resized(hidden, levels.shape), (levels >= index + 1).view(np.uint8), layer)
        # Colours that cannot show are cleared, which makes the files small. A rim is kept for resampling.
        is_clear = (cv2.dilate((layer[..., 3] > 0).view(np.uint8), np.ones((7, 7), np.uint8)) == 0).view(np.uint8)
        cv2.copyTo(np.zeros_like(layer), is_clear, layer)

    list(in_threads(make, range(count), "Making planes"))
    return layers
