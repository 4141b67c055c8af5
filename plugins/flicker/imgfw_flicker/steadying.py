"""Taking flicker out of a clip in which things may move, under a global or a rolling shutter.

No lamps are separated. In each stretch of the clip, every block of pixels gets its own periodic gain, fitted to its
steps from frame to frame: a moving edge upsets one or two of those, and drift none. Blocks whose fit is unsure take
their neighbours'. Frames are only multiplied by gains, never mixed, so nothing ghosts.
"""

import threading
from typing import Any, NamedTuple

import cv2
import numpy as np

from imgfw_flicker import rhythm
from imgfw_flicker.light import linear, middle, stored
from imgfw_flicker.smoothing import smoothed
from imgfw_sdk import Frames, Image, InputError, in_threads
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.pictures import fitted

SIDE = 240  # Gains are found on copies of this size.
FEWEST_FRAMES = 8
SHORTEST, LONGEST = 48, 400  # Frames in a stretch, which should hold PERIODS of the flicker as the frames show it.
PERIODS = 2.5
MOST_HARMONICS = 6
STRIPS = 12  # Each way, in the search for the flicker's frequency. The more regular half of them count.
DARK = 0.004  # Added to the light before its logarithm, so that noise in black is no flicker.
OUTLIER = 2.5  # Times a block's median error, beyond which a step is taken for movement.
UNSURE = 0.01  # An error in the logarithm beyond which a block's errors are movement, which neighbours share.
REGULAR = 0.4  # The share of the steps' energy that must repeat, for a stretch to be changed.
LEAST_FLICKER = 0.001  # The root mean square of the steps that repeat.


class _Gains(NamedTuple):
    """The logarithm of a stretch's flicker is `waves`, (T, K), times `maps`, (K, h, w, C), less `level`, (h, w, C)."""

    waves: FloatArray
    maps: FloatArray
    level: FloatArray


def _frequency(steps: FloatArray) -> float | None:
    """Of the flicker in `steps`, (T, h, w, C), in cycles a frame; None if there is none."""
    grey = steps.mean(3)
    # Means over strips, across and down, keep a shutter's bands, and hardly change while things move within them.
    strips = [each for lines in (grey, grey.swapaxes(1, 2)) for each in np.array_split(lines, STRIPS, 1) if each.size]
    signals = np.stack([each.mean((1, 2), dtype=float) for each in strips], 1)
    signals = signals[:, np.argsort(-rhythm.periodic_share(signals, rhythm.fundamental(signals)))[:STRIPS]]
    frequency = rhythm.fundamental(signals)
    repeating = rhythm.periodic_energy(signals, frequency, rhythm.harmonic_count(len(signals))).sum()
    chance = min(0.8, REGULAR + 4 / len(signals))
    is_flicker = repeating > max(chance * signals.size * signals.var(0).mean(), LEAST_FLICKER**2 * signals.size)
    return frequency if is_flicker and frequency * len(signals) > rhythm.FEWEST_CYCLES else None


def _waves(frequency: float, length: int) -> FloatArray:
    """Harmonics, (length, K), mixed so that their steps, less any drift, are orthonormal."""
    count = min(MOST_HARMONICS, max(1, length // 6))
    is_distinct = np.isin(np.arange(1, count + 1), rhythm.distinct_orders(frequency, length, count))
    waves = rhythm.harmonics(frequency, length, count)[:, np.tile(is_distinct, 2)]
    steps = np.diff(waves, axis=0)
    _, sizes, mixes = np.linalg.svd(steps - steps.mean(0), full_matrices=False)
    seen = sizes > 0.02 * sizes[0]
    return np.asarray(waves @ mixes[seen].T / sizes[seen], np.float32)


def _robust_fit(design: FloatArray, steps: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The weights, (K, S), on the orthonormal `design`, (T, K), of (T, S) `steps`, and their variance, (S,)."""
    weights, scale = design.T @ steps, np.float32(np.inf)
    for _ in range(5):
        errors = steps - design @ weights
        scale = np.minimum(np.abs(errors), OUTLIER * scale).mean(0) * 0.8
        np.clip(errors, -OUTLIER * scale, OUTLIER * scale, out=errors)
        weights += 1.3 * design.T @ errors
    variance = np.square(errors).sum(0) / max(1, len(steps) - design.shape[1]) + 1e-8
    return weights, variance * (1 + variance / UNSURE**2)


def _bands(maps: FloatArray, precision: FloatArray) -> FloatArray:
    """What whole rows, or else whole columns, of `maps`, (K, C, h, w), share. A rolling shutter puts it there."""
    weighted, choices = maps * precision, []
    for axis in (2, 3):
        total = precision.sum(axis - 1, keepdims=True)
        bands = weighted.sum(axis, keepdims=True) / total
        choices.append((float((bands**2 * total).sum()), bands))
    return np.asarray(max(choices, key=lambda pair: pair[0])[1])


def _gains(logarithms: FloatArray) -> _Gains | None:
    """The flicker in a stretch's `logarithms`, (T, h, w, C), if it has any."""
    steps = np.diff(logarithms, axis=0)
    if (frequency := _frequency(steps)) is None:
        return None
    waves = _waves(frequency, len(logarithms))
    design = np.diff(waves, axis=0)
    design = np.c_[design - design.mean(0), np.full(len(steps), len(steps) ** -0.5, np.float32)]
    weights, variance = _robust_fit(design, steps.reshape(len(steps), -1))
    maps = np.moveaxis(weights[:-1].reshape(-1, *steps.shape[1:]), 3, 1)
    precision = np.moveaxis(1 / variance.reshape(steps.shape[1:]), 2, 0).copy()
    bands = _bands(maps, precision)
    maps = np.moveaxis(bands + smoothed(maps - bands, precision), 1, 3).copy()
    # Dividing by the mean gain, not by the mean of its logarithm, keeps the clip as bright as it was.
    periods = waves[: round(max(1, int(frequency * len(waves))) / frequency)]
    return _Gains(waves, maps, np.log(np.exp(np.tensordot(periods, maps, 1)).mean(0)))


class Steadier:
    """Makes the frames of a clip without their flicker, when asked. They are quickest to get in order."""

    def __init__(self, frames: Frames) -> None:
        if len(frames) < FEWEST_FRAMES:
            raise InputError(f"Too few frames: steadying takes {FEWEST_FRAMES}, but the clip has {len(frames)}.")
        self._frames = frames
        self._forget()
        for length in (SHORTEST, LONGEST):
            frequency = _frequency(np.diff(self._logarithms(middle(len(frames), length)), axis=0))
            if len(frames) <= length or (frequency and frequency * length > PERIODS):
                break
        length = min(len(frames), int(np.clip(PERIODS / frequency, SHORTEST, LONGEST)) if frequency else SHORTEST)
        count = 1 + -(-2 * (len(frames) - length) // length)
        self._stretches = [
            range(each, each + length) for each in np.linspace(0, len(frames) - length, count, dtype=int)
        ]
        if frequency is None and not any(map(self._gains_of, self._stretches)):
            raise InputError("No flicker: the light does not change regularly, so there is nothing to take out.")

    def _forget(self) -> None:
        self._small: dict[int, FloatArray] = {}
        self._gains: dict[range, _Gains | None] = {}
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {"_frames": self._frames, "_stretches": self._stretches}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state
        self._forget()

    def _logarithm(self, index: int) -> FloatArray:
        return np.log(np.maximum(fitted(linear(self._frames[index], self._frames.encoding), SIDE), 0) + DARK)

    def _logarithms(self, stretch: range) -> FloatArray:
        """Its small frames, (T, h, w, C). Those that the last stretch had are not read again."""
        self._small = {index: each for index, each in self._small.items() if index in stretch}
        missing = [index for index in stretch if index not in self._small]
        self._small |= zip(missing, in_threads(self._logarithm, missing, "Finding the flicker"), strict=True)
        return np.stack([self._small[index] for index in stretch])

    def _gains_of(self, stretch: range) -> _Gains | None:
        with self._lock:
            if stretch not in self._gains:
                self._gains = dict(list(self._gains.items())[-3:]) | {stretch: _gains(self._logarithms(stretch))}
            return self._gains[stretch]

    def frame(self, index: int) -> Image:
        """One frame, stored as the clip's own are. The stretches that hold it are cross-faded."""
        stretches = [each for each in self._stretches if index in each]
        fades = [min(index - each.start + 1, each.stop - index) for each in stretches]
        flicker = [
            fade / sum(fades) * (np.tensordot(gains.waves[index - stretch.start], gains.maps, 1) - gains.level)
            for stretch, fade in zip(stretches, fades, strict=True)
            if (gains := self._gains_of(stretch))
        ]
        image = self._frames.image(index)
        if not flicker:
            return image
        gain = np.atleast_3d(cv2.resize(np.exp(-np.sum(flicker, 0)), image.pixels.shape[1::-1]))
        light = linear(image.pixels, image.encoding)
        light += DARK
        light *= gain
        light -= DARK
        return stored(light, image)
