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
from imgfw_sdk.arrays import FloatArray

MOST_HARMONICS = 12  # Enough for the sharp edge that a dimmer cuts.
STRIPS = 12  # Each way, in the search for the flicker's frequency. The more regular half of them count.
OUTLIER = 2.5  # Times a block's median error, beyond which a step is taken for movement.
UNSURE = 0.01  # An error in the logarithm beyond which a block's errors are movement, which neighbours share.
REGULAR = 0.5  # The share of the steps' energy that must repeat, for a stretch to be changed.
BARELY_REPEATED = 0.8  # The same, for under two periods.
FAST = 0.19  # Cycles a frame, from which three frames are enough to measure the flicker.
CUT = 4.0  # Times any other step's change of texture, from which one is a cut. A dimmer's edge reaches 3.
LEAST_FLICKER = 0.004  # The root mean square change, over the mean, that is worth taking out.


@dataclass(frozen=True)
class Stretch:
    """`logarithms`, (T, h, w, C), of the light, and each later frame's flow to the one before, (T − 1, h, w, 2)."""

    logarithms: FloatArray
    flows: FloatArray

    def steps(self) -> FloatArray:
        """How much brighter each point is than it was a frame before, (T − 1, h, w, C); 0 across a cut."""
        steps = self.logarithms[1:] - np.stack(list(map(followed, self.logarithms[:-1], self.flows)))
        # A dimmer's edge is as sudden as a cut, but changes neighbouring pixels alike.
        textures = np.abs(np.diff(steps[:, ::4, ::4], axis=2)).sum((1, 2, 3))
        steps[textures > CUT * np.sort(textures)[-2]] = 0
        return np.asarray(steps)


def flicker_frequency(steps: FloatArray) -> float | None:
    """Of the flicker in a stretch's `steps`, in cycles a frame; None if there is none."""
    grey = steps[..., steps.shape[3] // 2]
    # Medians over strips, across and down, keep a shutter's bands and lose what moves.
    strips = [each for lines in (grey, grey.swapaxes(1, 2)) for each in np.array_split(lines[..., ::2], STRIPS, 1)]
    signals = np.stack([np.median(each, (1, 2)) for each in strips if each.size], 1).astype(float)
    shares = rhythm.periodic_share(signals, rhythm.fundamental(signals))
    signals = signals[:, np.argsort(-shares * signals.std(0))[:STRIPS]]
    frequency, length = rhythm.fundamental(signals), len(signals)
    if frequency * length < 1.5:  # The steps' harmonics are strong, and mislead where they do not repeat.
        frequency = rhythm.fundamental(np.cumsum(np.r_[0 * signals[:1], signals], 0))
    repeating = rhythm.periodic_energy(signals, frequency, rhythm.harmonic_count(length)).sum() / signals.size
    # Any smooth change looks periodic if it hardly has to repeat.
    needed = max(REGULAR + 4 / length, BARELY_REPEATED if frequency * length < 2 else 0)
    is_flicker = repeating > max(
        min(needed, BARELY_REPEATED) * signals.var(0).mean(), (LEAST_FLICKER * 2 * np.sin(np.pi * frequency)) ** 2
    )
    return frequency if is_flicker and frequency * length > rhythm.FEWEST_CYCLES else None


def _waves(frequency: float, length: int) -> tuple[FloatArray, FloatArray]:
    """Mixes of harmonics, (length, K), and an orthonormal design: their steps, then a drift if there is room."""
    count = min(MOST_HARMONICS, max(1, length // (6 if frequency * length >= 2 else 4)))
    is_distinct = np.isin(np.arange(1, count + 1), rhythm.distinct_orders(frequency, length, count))
    waves = rhythm.harmonics(frequency, length, count)[:, np.tile(is_distinct, 2)]
    drift = np.full((length - 1, int(frequency * length >= 2)), (length - 1) ** -0.5)
    steps = np.diff(waves, axis=0)
    design, sizes, mixes = np.linalg.svd(steps - drift @ (drift.T @ steps), full_matrices=False)
    seen = sizes > 0.005 * sizes[0]
    return (waves @ mixes[seen].T / sizes[seen]).astype(np.float32), np.hstack(
        [design[:, seen], drift], dtype=np.float32
    )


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
        excess = (
            2 * frames[index]
            - followed(frames[index - 1], flows[index - 1])
            - followed(frames[index + 1], -flows[index])
        )
        found[index] = np.atleast_3d(cv2.medianBlur(excess, 5))
    return found / np.float32(4 * np.sin(np.pi * frequency) ** 2)


def flicker_logarithms(stretch: Stretch) -> FloatArray | None:
    """The logarithm of the factor, (T, h, w, C), by which flicker changes each pixel; None if there is no flicker."""
    steps = stretch.steps()
    if (frequency := flicker_frequency(steps)) is None:
        return None
    flicker = _periodic_flicker(steps, frequency)
    if frequency > FAST:
        # Held to the flicker's own size, it cannot wipe out a flash or a thing that darts past.
        limit = np.percentile(np.abs(flicker[:, ::4, ::4]), 98)
        flicker += np.clip(
            _carried_flicker(Stretch(stretch.logarithms - flicker, stretch.flows), frequency), -limit, limit
        )
    return flicker
