"""The flicker's frequency in a stretch, and where its rhythm breaks: at a cut, or a dropped or repeated frame.

`steps`, (T − 1, h, w, C), are how much brighter each point is than it was a frame before, in the logarithm.
"""

import numpy as np

from imgfw_flicker import rhythm
from imgfw_sdk.arrays import FloatArray

FEWEST_FRAMES = 8
STRIPS = 12  # Each way. The more regular half of them count.
REGULAR = 0.5  # The share of the steps' energy that must repeat, for a stretch to be changed.
BARELY_REPEATED = 0.8  # The same, for under two periods.
LEAST_FLICKER = 0.004  # The root mean square change, over the mean, that is worth taking out.
CUT = 4.0  # Times any other step's change of texture, from which one is a cut. A dimmer's edge reaches 3.
UNBROKEN = 0.01  # If no more of the steps' energy than this fails to repeat, no break is sought.
BROKEN = 0.25  # At a break, fitting the two sides apart leaves under this share of what one fit leaves.


def strip_signals(steps: FloatArray) -> FloatArray:
    """The steps' medians over strips across and down, (T − 1, S). They keep a shutter's bands and lose what moves."""
    grey = steps[..., steps.shape[3] // 2]
    strips = [each for lines in (grey, grey.swapaxes(1, 2)) for each in np.array_split(lines[..., ::4], STRIPS, 1)]
    signals = np.stack([np.median(each, (1, 2)) for each in strips if each.size], 1).astype(float)
    shares = rhythm.periodic_share(signals, rhythm.fundamental(signals))
    return signals[:, np.argsort(-shares * signals.std(0))[:STRIPS]]


def flicker_frequency(signals: FloatArray) -> float | None:
    """Of the flicker in `strip_signals`, in cycles a frame; None if there is none."""
    frequency, length = rhythm.fundamental(signals), len(signals)
    if frequency * length < 1.5:  # The steps' harmonics are strong, and mislead where they do not repeat.
        frequency = rhythm.fundamental(np.cumsum(np.r_[0 * signals[:1], signals], 0))
    repeating = rhythm.periodic_energy(signals, frequency, rhythm.harmonic_count(length)).sum() / signals.size
    # Any smooth change looks periodic if it hardly has to repeat.
    needed = BARELY_REPEATED if frequency * length < 2 else min(REGULAR + 4 / length, BARELY_REPEATED)
    least = max(needed * signals.var(0).mean(), (LEAST_FLICKER * 2 * np.sin(np.pi * frequency)) ** 2)
    return frequency if repeating > least and frequency * length > rhythm.FEWEST_CYCLES else None


def _cut(steps: FloatArray) -> int | None:
    # A dimmer's edge is as sudden as a cut, but changes neighbouring pixels alike.
    textures = np.abs(np.diff(steps[:, ::4, ::4], axis=2)).sum((1, 2, 3))
    return int(textures.argmax()) if textures.max() > CUT * np.sort(textures)[-2] else None


def _slip(signals: FloatArray) -> int | None:
    """The step at which the flicker's phase jumps."""
    count = rhythm.harmonic_count(len(signals))

    def unexplained(part: FloatArray, frequency: float) -> float:
        waves = np.c_[rhythm.harmonics(frequency, len(part), count), np.ones(len(part))]
        return float(np.square(part - waves @ np.linalg.lstsq(waves, part, 1e-3)[0]).sum())

    def apart(step: int) -> float:
        sides = signals[:step], signals[step + 1 :]
        frequency = rhythm.fundamental(max(sides, key=len))
        return sum(unexplained(side, frequency) for side in sides)

    whole = unexplained(signals, rhythm.fundamental(signals))
    if len(signals) < 4 * FEWEST_FRAMES or whole <= UNBROKEN * np.square(signals).sum():
        return None
    step = min(range(1, len(signals) - 1), key=apart)
    return step if apart(step) < BROKEN * whole else None


def unbroken_parts(steps: FloatArray, signals: FloatArray) -> list[range]:
    """The stretch's frames, or those on each side of a break."""
    count, cut = len(steps) + 1, _cut(steps)
    step = _slip(signals) if cut is None else cut
    return [range(count)] if step is None else [range(step + 1), range(step + 1, count)]
