"""Evens out views that are darker than the reference view, or vignetted differently."""

import cv2
import numpy as np

from imgfw_lightfield.thumbnails import shrunk
from imgfw_sdk import Image
from imgfw_sdk.arrays import FloatArray

BLOCKS = 32
SLIGHT = 0.025  # Parallax and gloss alone change the light by about this much; it is left as it is.
TOO_DARK = 0.1  # Of the reference view's light; what is left is mostly noise.


def block_light(image: Image) -> FloatArray:
    """Linear light on a coarse grid, (h, w, C): too coarse for parallax to matter much."""
    factor = max(1, min(image.pixels.shape[:2]) // BLOCKS)
    return np.nan_to_num(Image(shrunk(image.pixels, factor), image.encoding).linear())


def relative_gain(blocks: FloatArray, reference: FloatArray) -> FloatArray | None:
    """A view's brightness over the reference's, from their `block_light`; None if they are alike.

    It is one gain a channel, times a quadratic surface in the logarithm if that explains clearly more.
    """
    lit = reference.min(2) > 0.1 * np.median(reference)
    if lit.sum() < BLOCKS:
        return None
    ratios = np.log(np.maximum(blocks[lit] / reference[lit], 1e-3))
    offsets = np.median(ratios, axis=0)
    plain, rest = ratios.mean(1), (ratios - offsets).mean(1)
    if np.abs(offsets).max() < SLIGHT and np.median(np.abs(rest)) < SLIGHT / 2:
        return None
    y, x = np.meshgrid(*(np.linspace(-1, 1, length) for length in lit.shape), indexing="ij")
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1)
    misfit = rest
    for _ in range(4):  # Reweighted for least absolute errors, since blocks at edges differ by parallax.
        weights = (np.abs(misfit) + 0.005) ** -0.5
        surface = terms @ np.linalg.lstsq(terms[lit] * weights[:, None], rest * weights, rcond=None)[0]
        misfit = rest - surface[lit]
    before, after_gain, after_surface = (float(np.median(np.abs(each))) for each in (plain, rest, misfit))
    if after_gain > SLIGHT / 2 and after_surface < 0.5 * after_gain:
        return np.asarray(np.exp(offsets + surface[..., None]), np.float32)
    if np.abs(offsets).max() > SLIGHT and (after_gain < 0.7 * before or np.ptp(offsets) > SLIGHT):
        return np.asarray(np.exp(offsets), np.float32).reshape(1, 1, -1)
    return None


def is_too_dark(gain: FloatArray | None) -> bool:
    """Whether a view of this `relative_gain` is of no use."""
    return gain is not None and bool(np.median(gain) < TOO_DARK)


def evened_light(image: Image, gain: FloatArray | None) -> FloatArray:
    """A view's linear light, with its `relative_gain` divided out."""
    light = np.nan_to_num(image.linear(), posinf=0, neginf=0) if image.pixels.dtype.kind == "f" else image.linear()
    if gain is None:
        return light
    return light / np.asarray(cv2.resize(gain, light.shape[1::-1]), np.float32).reshape(light.shape)
