"""Stored pixels to linear light and to blocks, quickly enough for thousands of frames."""

from itertools import pairwise

import cv2
import numpy as np

from imgfw_sdk.arrays import Array, BoolArray, FloatArray, quantised
from imgfw_sdk.transfer import Encoding, decoded

STRIP_VALUES = 2**18  # So many floats stay in the processor's cache; whole frames of them are mostly page faults.
MOST_LAPSES = 3  # More dips or spikes than this may be a lamp's narrow ones, which frames catch now and then.


def linear(pixels: Array, encoding: Encoding) -> FloatArray:
    """Stored pixels, (H, W, C), as float32 linear light, with no gaps."""
    light = decoded(pixels, encoding)
    return np.nan_to_num(light, copy=False, posinf=0, neginf=0) if pixels.dtype.kind == "f" else light


def block_means(values: FloatArray, side: int) -> FloatArray:
    """The means of whole squares of `side` pixels in (H, W, C) values."""
    rows, columns = values.shape[0] // side, values.shape[1] // side
    whole = values[: rows * side, : columns * side]
    return np.atleast_3d(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA))


def strips(pixels: Array, multiple: int = 1, values: int = STRIP_VALUES) -> list[slice]:
    """Runs of rows of (H, W, C) pixels, each a `multiple` tall, that hold about so many `values`."""
    step = multiple * max(1, values // (multiple * pixels[0].size))
    return [slice(top, top + step) for top in range(0, len(pixels) - multiple + 1, step)]


def linear_blocks(pixels: Array, encoding: Encoding, side: int) -> FloatArray:
    """The mean light in whole squares of `side` stored pixels."""
    return np.concatenate([block_means(linear(pixels[rows], encoding), side) for rows in strips(pixels, side)])


def local_contrast(values: FloatArray) -> Array:
    """The texture of (H, W, C) values as bytes, (H, W), from which flicker has cancelled but at shadows' edges."""
    grey = values @ np.ones(values.shape[2], np.float32)
    around = cv2.blur(grey, (7, 7))
    return quantised(0.5 + 1.5 * (grey - around) / (np.abs(around) + 0.1 * abs(float(around.mean())) + 1e-9), 8)


def middle(length: int, most: int) -> range:
    """At most `most` indices from the middle of a clip, away from the button's jolt and a phone's real-time ends."""
    start = max(0, (length - most) // 2)
    return range(start, min(length, start + most))


def lapses(levels: FloatArray) -> BoolArray:
    """The few frames whose light, (T,), is far beyond that of the rest: black frames and flashes.

    What recurs, or comes from lamps that all but go out, is flicker.
    """
    low, high = np.percentile(levels, (10, 90))
    odd = (levels < min(low / 4, low - (high - low) / 4)) | (levels > max(1.5 * high, 2 * high - low))
    starts = np.flatnonzero(np.diff(np.r_[0, odd]) > 0)
    gaps = np.diff(np.r_[0, starts, len(levels)])
    recurs = len(starts) > MOST_LAPSES or (len(starts) > 1 and gaps.max() <= gaps[1:-1].min() + 1)
    return np.asarray(odd & (low > high / 20 and not recurs))


def unbroken(frames: range, levels: FloatArray) -> range:
    """The longest run of `frames`, whose light is `levels`, with no lapse in it."""
    breaks = [-1, *np.flatnonzero(lapses(levels)), len(frames)]
    return max((frames[before + 1 : after] for before, after in pairwise(breaks)), key=len)
