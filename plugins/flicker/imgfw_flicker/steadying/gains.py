"""The flicker in a stretch of small frames, with no lamps separated.

Every pixel gets its own periodic gain, fitted to its steps from frame to frame along the motion: a moving edge upsets
one or two of those, and a drift none. Pixels whose fit is unsure take their neighbours' gain.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from imgfw_flicker import rhythm
from imgfw_flicker.smoothing import smoothed
from imgfw_flicker.steadying.motion import followed
from imgfw_flicker.steadying.timing import FEWEST_FRAMES, flicker_frequency, strip_signals, unbroken_parts
from imgfw_sdk.arrays import FloatArray

MOST_HARMONICS = 12  # Enough for the sharp edge that a dimmer cuts.
OUTLIER = 2.5  # Times a block's median error, beyond which a step is taken for movement.
UNSURE = 0.01  # An error in the logarithm beyond which a block's errors are movement, which neighbours share.
FAST = 0.19  # Cycles a frame, from which three frames are enough to measure the flicker.


@dataclass(frozen=True)
class Stretch:
    """`logarithms`, (T, h, w, C), of the light, and each later frame's flow to the one before, (T − 1, h, w, 2)."""

    logarithms: FloatArray
    flows: FloatArray

    def steps(self) -> FloatArray:
        """How much brighter each point is than it was a frame before, (T − 1, h, w, C)."""
        return np.asarray(self.logarithms[1:] - np.stack(list(map(followed, self.logarithms[:-1], self.flows))))


def _waves(frequency: float, length: int) -> tuple[FloatArray, FloatArray]:
    """Mixes of harmonics, (length, K), and an orthonormal design: their steps, then a drift if there is room."""
    count = min(MOST_HARMONICS, max(1, length // (6 if frequency * length >= 2 else 4)))
    is_distinct = np.isin(np.arange(1, count + 1), rhythm.distinct_orders(frequency, length, count))
    waves = rhythm.harmonics(frequency, length, count)[:, np.tile(is_distinct, 2)]
    drift = np.full((length - 1, int(frequency * length >= 2)), (length - 1) ** -0.5)
    steps = np.diff(waves, axis=0)
    design, sizes, mixes = np.linalg.svd(steps - drift @ (drift.T @ steps), full_matrices=False)
    seen = sizes > 0.005 * sizes[0]
    mixed = waves @ mixes[seen].T / sizes[seen]
    return mixed.astype(np.float32), np.hstack([design[:, seen], drift], dtype=np.float32)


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
        # What moves spoils a whole line alike, so a line is hardly surer than one of its blocks.
        bands = smoothed(weighted.sum(axis, keepdims=True) / total, 4 * total / maps.shape[axis])
        choices.append((float((bands**2 * total).sum()), bands))
    return np.asarray(max(choices, key=lambda pair: pair[0])[1])


def _periodic_flicker(steps: FloatArray, frequency: float) -> FloatArray:
    """The logarithm, (T, h, w, C), of the flicker that stays in its place in the picture."""
    waves, design = _waves(frequency, len(steps) + 1)
    weights, variance = _robust_fit(design, steps.reshape(len(steps), -1))
    maps = np.moveaxis(weights[: waves.shape[1]].reshape(-1, *steps.shape[1:]), 3, 1)
    precision = np.moveaxis(1 / variance.reshape(steps.shape[1:]), 2, 0).copy()
    bands = _bands(maps, precision)
    maps = np.moveaxis(bands + smoothed(maps - bands, precision), 1, 3).copy()
    flicker = np.tensordot(waves, maps, 1)
    # The mean gain over whole periods, not the mean of its logarithm, keeps the clip as bright as it was.
    periods = flicker[: round(max(1, int(frequency * len(waves))) / frequency)]
    return np.asarray(flicker - np.log(np.exp(periods).mean(0)))


def _carried_flicker(stretch: Stretch, frequency: float) -> FloatArray:
    """What things that move, with their own mix of lamps, still show of fast flicker, (T, h, w, C).

    A wave's value is its excess over its two neighbours in time, divided by a factor that its frequency sets.
    """
    frames, flows, found = stretch.logarithms, stretch.flows, np.zeros_like(stretch.logarithms)
    for index in range(1, len(frames) - 1):
        before, after = followed(frames[index - 1], flows[index - 1]), followed(frames[index + 1], -flows[index])
        excess = 2 * frames[index] - before - after
        found[index] = np.atleast_3d(cv2.medianBlur(excess, 5))
    return found / np.float32(4 * np.sin(np.pi * frequency) ** 2)


def _flicker(stretch: Stretch, steps: FloatArray, frequency: float) -> FloatArray:
    flicker = _periodic_flicker(steps, frequency)
    if frequency > FAST:
        # Held to the flicker's own size, it cannot wipe out a flash or a thing that darts past.
        limit = np.percentile(np.abs(flicker[:, ::4, ::4]), 98)
        carried = _carried_flicker(Stretch(stretch.logarithms - flicker, stretch.flows), frequency)
        flicker += np.clip(carried, -limit, limit)
    return flicker


def flicker_logarithms(stretch: Stretch) -> dict[range, FloatArray | None]:
    """For each unbroken run of frames, the logarithm of the factor, (T, h, w, C), by which flicker changes each pixel.

    A run with no flicker, or too short to show it, has None.
    """
    steps = stretch.steps()
    signals = strip_signals(steps)

    def of_part(part: range) -> FloatArray | None:
        frames, between = slice(part.start, part.stop), slice(part.start, part.stop - 1)
        if len(part) < FEWEST_FRAMES or (frequency := flicker_frequency(signals[between])) is None:
            return None
        return _flicker(Stretch(stretch.logarithms[frames], stretch.flows[between]), steps[between], frequency)

    return {part: of_part(part) for part in unbroken_parts(steps, signals)}
