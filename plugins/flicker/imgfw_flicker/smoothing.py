"""Wiener filtering over a pyramid: noisy maps are smoothed where they are flat, and filled in where unknown."""

import cv2
import numpy as np

from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.pyramids import doubled, halved

WINDOW = (5, 5)  # Over which detail is weighed against its noise.
CAUTION = 1.5  # Detail counts as signal beyond this many times the noise's energy, since the window's sum is noisy too.
GATHERED = 6.0  # About how many pixels' worth of independent noise the detail of one pixel of the next level averages.
TINY = np.float32(1e-20)


def _signal_variance(energy: FloatArray, precision: FloatArray) -> FloatArray:
    """Near each pixel, the variance of the signal in detail whose squares over its noise, (H, W), are `energy`."""
    return np.asarray(np.maximum(cv2.blur(energy, WINDOW) - CAUTION, 0) / (cv2.blur(precision, WINDOW) + TINY))


def _kept(detail: FloatArray, precision: FloatArray) -> FloatArray:
    """The signal in one map's `detail`, (C, H, W). What the channels share is mostly larger than how they differ."""
    total = precision.sum(0)
    common = (precision * detail).sum(0) / (total + TINY)
    clarity = _signal_variance(total * common**2, total) * total
    apart, others = detail - common, max(1, len(detail) - 1)
    clarity_apart = _signal_variance((precision * apart**2).sum(0) / others, total / len(detail)) * precision
    return np.asarray(common * (clarity / (clarity + 1)) + apart * (clarity_apart / (clarity_apart + 1)))


def smoothed(maps: FloatArray, precision: FloatArray) -> FloatArray:
    """Float32 `maps`, (K, C, H, W), each with independent noise of variance one over `precision`, (C, H, W)."""
    if max(size := maps.shape[2:]) <= 8:
        mean = (maps * precision).sum((2, 3), keepdims=True) / (precision.sum((1, 2), keepdims=True) + TINY)
        return np.broadcast_to(mean, maps.shape).copy()
    support = halved(precision, planar=True) + TINY
    coarse = smoothed(halved(maps * precision, planar=True) / support, GATHERED * support)
    guess = doubled(coarse * support, size, planar=True) / doubled(support, size, planar=True)
    return np.asarray(guess + np.stack([_kept(each, precision) for each in maps - guess]))
