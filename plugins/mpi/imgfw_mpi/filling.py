"""Maps at other sizes, and with their gaps filled."""

import cv2
import numpy as np

from imgfw_sdk import Image
from imgfw_sdk.arrays import Array, FloatArray
from imgfw_sdk.pictures import fitted


def _shaped(values: Array, like: Array) -> Array:
    """`values` with the channel axis of `like`, which OpenCV drops from grey images."""
    return values.reshape(*values.shape[:2], *like.shape[2:])


def halved(image: FloatArray) -> FloatArray:
    """The next level of a Gaussian pyramid."""
    return _shaped(cv2.pyrDown(image), image)


def doubled(image: FloatArray, like: Array) -> FloatArray:
    """A level at the size of the one below it."""
    return _shaped(cv2.pyrUp(image, dstsize=like.shape[1::-1]), image)


def filled(values: FloatArray, weights: FloatArray) -> FloatArray:
    """`values`, (H, W, C), where `weights`, (H, W), are 1, and a smooth continuation of them where they are 0.

    It is the push-pull of Gortler et al. (1996).
    """
    weights = weights[..., None].astype(np.float32)
    if max(weights.shape) <= 2:
        return np.broadcast_to((values * weights).sum((0, 1)) / (weights.sum() + 1e-20), values.shape).copy()
    share = halved(weights)
    coarse = filled(halved(values * weights) / (share + 1e-20), np.minimum(2 * share[..., 0], 1))
    around = doubled(coarse, values)
    return np.asarray(around + weights * (values - around))


def without_gaps(values: Array) -> Array:
    """`values`, (H, W, C), with the pixels that are not finite `filled`."""
    if values.dtype.kind != "f" or (is_known := np.isfinite(values.sum(2))).all():
        return values
    return filled(np.where(is_known[..., None], values, 0), is_known.astype(np.float32)).astype(values.dtype)


def small_grey(image: Image, side: int) -> FloatArray:
    """An image's linear brightness, (h, w), at most `side` pixels long."""
    return np.asarray(np.nan_to_num(Image(fitted(image.pixels, side), image.encoding).linear().mean(2)))


def resized(values: FloatArray, shape: tuple[int, ...]) -> FloatArray:
    """A map at another size: averaged if that is smaller, and interpolated if larger."""
    method = cv2.INTER_AREA if shape[0] < len(values) else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(values, shape[1::-1], interpolation=method), values.dtype).reshape(
        *shape[:2], *values.shape[2:]
    )
