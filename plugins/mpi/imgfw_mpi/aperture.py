"""A lens's round aperture: points on it, and its blur."""

import math

import cv2
import numpy as np

from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.pyramids import resized

WIDEST_DISC = 6  # For a larger radius of blur the image is shrunk first, which softens only the discs' rims.
LOBES = 3  # Of Lanczos's interpolation.
RAYS = 1000
UNSEEN_PX = 0.05  # A blur or a move under this is left out.


def aperture_points(count: int) -> FloatArray:
    """About `count` points spread evenly over the unit disc, (N, 2), in opposite pairs from the middle outwards."""
    index = np.arange(count // 2)
    radius, angle = np.sqrt((index + 0.5) / len(index)), index * np.pi * (np.sqrt(5) - 1) / 2
    half = np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1)
    return np.stack([half, -half], 1).reshape(-1, 2)


def _kernel(radius: float, shift: FloatArray) -> FloatArray:
    """The mean of the interpolations at points all over a disc."""
    reach = math.ceil(radius + np.abs(shift).max()) + LOBES - 1
    gaps = (radius * aperture_points(RAYS) - shift).T[..., None] - np.arange(-reach, reach + 1)
    across, down = np.sinc(gaps) * np.sinc(gaps / LOBES) * (np.abs(gaps) < LOBES)
    kernel = np.einsum("ry,rx->yx", down, across)
    return np.asarray(kernel / kernel.sum(), np.float32)


class Disc:
    """The blur of a `radius` in pixels, with a move right and down by `shift`.

    It works at 1/`factor` of the size. A part of an image that starts on a multiple of `factor` blurs as it does in
    the whole, but for the `reach` at its edges, which is such a multiple too.
    """

    def __init__(self, radius: float, shift: FloatArray | None = None) -> None:
        move = np.zeros(2) if shift is None else shift
        self.factor, self.reach = max(1, math.ceil(radius / WIDEST_DISC)), 0
        if radius + np.abs(move).max() >= UNSEEN_PX:
            # Shrinking and enlarging blur too, by about as much as a disc of one small pixel.
            small_radius = math.sqrt((radius / self.factor) ** 2 - (1 - self.factor**-2))
            self._kernel = _kernel(small_radius, move / self.factor)
            self.reach = self.factor * (len(self._kernel) // 2 + 1)

    def blurred(self, values: FloatArray) -> FloatArray:
        """`values`, (H, W), under the disc. Their edges are continued."""
        if self.factor == 1:
            return self._filtered(values) if self.reach else values
        height, width = values.shape
        whole = cv2.copyMakeBorder(values, 0, -height % self.factor, 0, -width % self.factor, cv2.BORDER_REPLICATE)
        small = resized(whole, tuple(side // self.factor for side in whole.shape))
        return resized(self._filtered(small), whole.shape)[:height, :width]

    def _filtered(self, values: FloatArray) -> FloatArray:
        return np.asarray(cv2.filter2D(values, -1, self._kernel, borderType=cv2.BORDER_REPLICATE))
