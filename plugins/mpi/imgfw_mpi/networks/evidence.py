"""What the network sees of a pyramid, one tile at a time. Arrays here are (H, W, channels)."""

from typing import NamedTuple

import cv2
import numpy as np

from imgfw_mpi.stacking.pyramid import Level, Pyramid, band_of, peak_weight
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.pyramids import doubled

LEVELS = 5
MULTIPLE = 2**LEVELS  # Of a tile's place and size.
FAINTEST = 3e-4  # Contrast in linear light; below it, 8-bit rounding is all there is.


class Evidence(NamedTuple):
    """One level. The `features` and `peaks` of the finest are at half its size.

    `changes` are RGB triples that the network may add to the sharp image, in amounts of its choosing.
    `peaks` are the place of best focus and the spread about it.
    """

    features: FloatArray
    changes: FloatArray
    peaks: FloatArray


def _cut(values: FloatArray, box: tuple[int, int, int, int], shrink: int) -> FloatArray:
    top, left, height, width = (each // shrink for each in box)
    part = values[top : top + height, left : left + width]
    if part.shape[:2] != (height, width):
        below, right = height - part.shape[0], width - part.shape[1]
        part = np.asarray(cv2.copyMakeBorder(part, 0, below, 0, right, cv2.BORDER_REPLICATE))
    return np.asarray(cv2.merge([part] * 3) if values.shape[2:] == (1,) else part)


def _limited(values: FloatArray) -> FloatArray:
    """`values` / (1 + 0.3·|`values`|), in place."""
    divisor = np.abs(values)
    divisor *= 0.3
    divisor += 1
    return np.divide(values, divisor, out=values)


def _peaks(level: Level, box: tuple[int, int, int, int], shrink: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The total weight, and the mean and deviation of the frames' places."""
    total, first, second = (_cut(each, box, shrink) for each in level.moments)
    total = total + 1e-30
    return total, first / total, np.sqrt(np.maximum(second / total - (first / total) ** 2, 0))


def evidence_of(
    pyramid: Pyramid, sharp: list[FloatArray], means: list[FloatArray], box: tuple[int, int, int, int]
) -> list[Evidence]:
    """The levels, from the finest, inside `box`: top, left, height and width. Features are free of exposure."""
    sharp, means = ([_cut(each[depth], box, 2**depth) for depth in range(LEVELS + 1)] for each in (sharp, means))
    result, coarser = list[Evidence](), None
    for depth in reversed(range(LEVELS)):
        level, shrink = pyramid.levels[depth], 2**depth
        some = np.s_[:: level.every, :: level.every]
        energy, lowest = _cut(level.energy, box, shrink)[some], _cut(level.lowest, box, shrink)[some]
        contrast = np.sqrt(energy) + FAINTEST
        total, place, spread = _peaks(level, box, shrink * level.every)
        around = place if coarser is None else coarser if depth == 0 else doubled(coarser, place.shape)
        maps = [
            np.log(contrast) / 2 + 2.5,
            np.log((np.sqrt(lowest) + FAINTEST) / contrast) + 1,
            np.log(total / peak_weight(energy) + 0.05),
            np.log(spread + 0.01) + 3,
            np.arcsinh(20 * (place - around)),
            np.arcsinh(20 * (place - cv2.blur(place, (7, 7)))),
            4 * np.abs(place - 0.5) - 1,
        ]
        changes = [band_of(each[depth], each[depth + 1]) for each in (sharp, means)]
        if level.light is None:
            greys = [cv2.transform(each, np.full((1, 3), 0.6)) for each in changes]
            seen = cv2.merge([each[y::2, x::2] for each in greys for y in (0, 1) for x in (0, 1)])
        else:
            changes += [_cut(level.light, box, shrink) - sharp[depth], means[depth] - sharp[depth]]
            seen = cv2.merge(changes)
            maps.append(4 * np.sqrt(np.abs(sharp[depth])) - 1.5)
        features = cv2.merge([_limited(seen * (2 / contrast)[..., None]), *maps])
        result.insert(0, Evidence(np.asarray(features), np.asarray(cv2.merge(changes)), np.dstack([place, spread])))
        coarser = place
    return result
