"""What flicker is measured by: its frequency, percent flicker, flicker index and class under IEEE 1789."""

from typing import NamedTuple

import numpy as np

from imgfw_flicker import rhythm
from imgfw_sdk.arrays import FloatArray

MAINS_HZ = (50, 60)  # Lamps flicker at twice the mains.
MAINS_TOLERANCE = 0.005  # Grids and cameras' clocks keep closer than this to their nominal rates.
USUAL_RATES = (120, 240, 480, 960, 1000, 1920, 2000, 2500, 3000, 4000, 5000, 10_000)
PHASE_STEPS = 720  # In a period.
AVERAGED = 9  # Samples within so many steps, 0.1 ms at 120 Hz, are averaged, or noise would set the peaks.
WORSE_FIT = 0.002  # The share of the flicker's variance that a frequency may explain less than the best does.


class Wave(NamedTuple):
    """A lamp's figures. `widest_gap` is the longest part of a period that no sample fell in."""

    percent_flicker: float
    flicker_index: float
    widest_gap: float


def wave_figures(light: FloatArray, frequency: float) -> Wave:
    """The figures of `light`, (T,), which repeats `frequency` times a sample.

    The samples are folded onto one period, so part periods at the ends and aliasing do no harm.
    """
    phases = np.arange(len(light)) * frequency % 1
    steps = (phases * PHASE_STEPS).astype(int)
    counts, sums = (np.bincount(steps, each, PHASE_STEPS) for each in (None, light))
    nearby = (np.flatnonzero(counts)[:, None] + np.arange(AVERAGED) - AVERAGED // 2) % PHASE_STEPS
    phases, light = np.flatnonzero(counts) / PHASE_STEPS, sums[nearby].sum(1) / counts[nearby].sum(1)
    period = np.interp(np.arange(PHASE_STEPS) / PHASE_STEPS, phases, np.maximum(light, 0), period=1)
    percent = 100 * (period.max() - period.min()) / (period.max() + period.min())
    index = np.maximum(period - period.mean(), 0).sum() / period.sum()
    return Wave(float(percent), float(index), float(np.diff(phases, append=phases[0] + 1).max()))


def ieee_1789_class(percent_flicker: float, hertz: float) -> str:
    """Where flicker stands under IEEE 1789-2015: "no effect", "low risk" or "above low risk"."""
    unnoticed, harmless = (0.01, 0.025) if hertz < 90 else (0.0333, 0.08)
    if hertz > 3000 or percent_flicker < unnoticed * hertz:
        return "no effect"
    return "low risk" if hertz > 1250 or percent_flicker < harmless * hertz else "above low risk"


def fitting_mains(signals: FloatArray, frequency: float, rate: float) -> list[int]:
    """The mains that would give (T, S) `signals`, of `frequency` cycles a frame, at `rate` frames a second."""
    length, count = len(signals), rhythm.harmonic_count(len(signals))
    total = length * signals.var(0).sum()

    def unexplained(cycles: float) -> float:
        return float(1 - rhythm.periodic_energy(signals, cycles, count).sum() / total)

    def fits(hertz: int) -> bool:
        expected = rhythm.aliased(hertz / rate)
        error = abs(expected - frequency)
        # A short clip pins its frequency down loosely, so there the fit decides.
        is_as_good = error * length < 0.3 and unexplained(expected) < 1.5 * unexplained(frequency) + WORSE_FIT
        return error < MAINS_TOLERANCE * hertz / rate or is_as_good

    return [mains for mains in MAINS_HZ if fits(2 * mains)]
