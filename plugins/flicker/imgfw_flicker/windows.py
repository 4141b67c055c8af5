"""Which of a clip's frames are analysed."""

from itertools import pairwise

import numpy as np

from imgfw_sdk.arrays import BoolArray, FloatArray

MOST_FRAMES = 256  # More would add little but the chance that something moves, or that the mains drifts.
MOST_LAPSES = 3  # More dips or spikes than this may be a lamp's narrow ones, which frames catch now and then.


def middle(length: int, most: int | None = None) -> range:
    """`most` or MOST_FRAMES indices from a clip's middle, away from the button's jolt and a phone's real-time ends."""
    most = most or MOST_FRAMES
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
