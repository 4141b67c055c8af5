"""Images and maps at other sizes, and with their gaps filled.

Arrays are (H, W) or (H, W, C); those called `planar` are (..., H, W).
"""

from collections.abc import Callable

import cv2
import numpy as np

from imgfw_sdk.arrays import Array, FloatArray


def _applied(work: Callable[[Array], Array], values: Array, planar: bool = False) -> Array:
    """OpenCV takes no leading axes, and drops a channel axis of length one."""
    if planar:
        results = np.stack([work(plane) for plane in values.reshape(-1, *values.shape[-2:])])
        return results.reshape(*values.shape[:-2], *results.shape[1:])
    result = work(values)
    return result.reshape(*result.shape[:2], *values.shape[2:])


def halved(values: Array, *, planar: bool = False) -> Array:
    """The next level of a Gaussian pyramid. Odd sides are rounded up."""
    return _applied(cv2.pyrDown, values, planar)


def doubled(values: Array, shape: tuple[int, ...], *, planar: bool = False) -> Array:
    """A level of a Gaussian pyramid at the size of the one below it, whose height and width begin `shape`."""
    return _applied(lambda each: cv2.pyrUp(each, dstsize=shape[1::-1]), values, planar)


def resized(values: Array, shape: tuple[int, ...]) -> Array:
    """`values` at the height and width that begin `shape`: averaged if that is smaller, and interpolated if larger."""
    method = cv2.INTER_AREA if shape[0] < len(values) else cv2.INTER_LINEAR
    return _applied(lambda each: cv2.resize(each, shape[1::-1], interpolation=method), values)


def quickly_fitted(pixels: Array, side: int, method: int = cv2.INTER_AREA) -> Array:
    """(H, W, C) `pixels` with no side over `side`: by halves, which is many times as fast, and then by `method`."""
    shape = tuple(max(1, round(each * min(1, side / max(pixels.shape[:2])))) for each in pixels.shape[:2])
    while len(pixels) >= 2 * shape[0] and pixels.shape[1] >= 2 * shape[1]:
        pixels = resized(pixels, (len(pixels) // 2, pixels.shape[1] // 2))
    return _applied(lambda each: cv2.resize(each, shape[::-1], interpolation=method), pixels)


def filled(values: FloatArray, weights: FloatArray) -> FloatArray:
    """`values`, (H, W, C), where `weights`, (H, W), are 1, and a smooth continuation of them where they are 0.

    It is the push-pull of Gortler et al. (1996).
    """
    weights = weights[..., None].astype(np.float32)
    if max(weights.shape) <= 2:
        return np.broadcast_to((values * weights).sum((0, 1)) / (weights.sum() + 1e-20), values.shape).copy()
    share = halved(weights)
    coarse = filled(halved(values * weights) / (share + 1e-20), np.minimum(2 * share[..., 0], 1))
    around = doubled(coarse, values.shape)
    return np.asarray(around + weights * (values - around))


def without_gaps(values: Array) -> Array:
    """`values`, (H, W, C), with the pixels that are not finite `filled`."""
    if values.dtype.kind != "f" or (is_known := np.isfinite(values.sum(2))).all():
        return values
    return filled(np.where(is_known[..., None], values, 0), is_known.astype(np.float32)).astype(values.dtype)
