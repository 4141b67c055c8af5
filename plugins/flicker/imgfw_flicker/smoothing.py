"""Wiener filtering over a pyramid: noisy maps are smoothed where they are flat, and filled in where unknown."""

import cv2
import numpy as np

from imgfw_sdk.arrays import FloatArray

WINDOW = (5, 5)  # Over which detail is weighed against its noise.
CAUTION = 1.5  # Detail counts as signal beyond this many times the noise's energy, since the window's sum is noisy too.
GATHERED = 6.0  # About how many pixels' worth of independent noise the detail of one pixel of the next level averages.
TINY = np.float32(1e-20)


def _halved(planes: FloatArray) -> FloatArray:
    halves = np.stack([cv2.pyrDown(plane) for plane in planes.reshape(-1, *planes.shape[-2:])])
    return halves.reshape(*planes.shape[:-2], *halves.shape[1:])


def _doubled(planes: FloatArray, height: int, width: int) -> FloatArray:
    doubles = np.stack([cv2.pyrUp(plane, dstsize=(width, height)) for plane in planes.reshape(-1, *planes.shape[-2:])])
    return doubles.reshape(*planes.shape[:-2], height, width)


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
    height, width = maps.shape[2:]
    if max(height, width) <= 8:
        mean = (maps * precision).sum((2, 3), keepdims=True) / (precision.sum((1, 2), keepdims=True) + TINY)
        return np.broadcast_to(mean, maps.shape).copy()
    support = _halved(precision) + TINY
    coarse = _halved(maps * precision) / support
    guess = _doubled(smoothed(coarse, GATHERED * support) * support, height, width) / _doubled(support, height, width)
    return np.asarray(guess + np.stack([_kept(each, precision) for each in maps - guess]))
