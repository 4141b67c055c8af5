"""A lens's round aperture: points on it, and its blur."""

import math

import cv2
import numpy as np

from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.pyramids import resized

WIDEST_DISC = 6  # For a larger radius of blur the image is shrunk first, which softens only the discs' rims.
LOBES = 3  # Of Lanczos's interpolation.
RAYS = 1000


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


def disc_blurred(planes: FloatArray, radius: float, shift: FloatArray | None = None) -> list[FloatArray]:
    """Each of `planes`, (C, H, W), under a disc, and moved right and down by `shift`. Their edges are continued."""
    move = np.zeros(2) if shift is None else shift
    if radius + np.abs(move).max() < 0.05:
        return list(planes)
    factor, (height, width) = max(1, math.ceil(radius / WIDEST_DISC)), planes.shape[1:]
    # Shrinking and enlarging blur too, by about as much as a disc of one small pixel.
    kernel = _kernel(math.sqrt((radius / factor) ** 2 - (1 - factor**-2)), move / factor)

    def blurred(values: FloatArray) -> FloatArray:
        return np.asarray(cv2.filter2D(values, -1, kernel, borderType=cv2.BORDER_REPLICATE))

    def blurred_when_small(values: FloatArray) -> FloatArray:
        whole = cv2.copyMakeBorder(values, 0, -height % factor, 0, -width % factor, cv2.BORDER_REPLICATE)
        small = resized(whole, tuple(side // factor for side in whole.shape))
        return resized(blurred(small), whole.shape)[:height, :width]

    return list(map(blurred if factor == 1 else blurred_when_small, planes))
