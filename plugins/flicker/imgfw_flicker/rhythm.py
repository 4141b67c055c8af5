"""The frequency that signals share, and their harmonics. Frequencies are in cycles a sample, from 0 to 0.5."""

import numpy as np

from imgfw_sdk.arrays import FloatArray

FEWEST_CYCLES = 0.6  # With less of a period than this, flicker cannot be told from a drift.
ROUGHNESS = 1e-3  # What a harmonic costs, times its order to the fourth: lamps' waves are mostly their fundamental.


def aliased(frequency: float) -> float:
    """What `frequency` looks like once it is sampled."""
    return abs(frequency - round(frequency))


def harmonics(frequency: float | FloatArray, length: int, count: int) -> FloatArray:
    """Cosines and sines of the first `count` multiples of each frequency, (..., length, 2 · count)."""
    turns = np.multiply.outer(frequency, np.outer(np.arange(length), np.arange(1, count + 1)))
    return np.concatenate([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)], -1)


def distinct_orders(frequency: float, length: int, count: int) -> list[int]:
    """The first `count` orders of harmonic, less those that alias onto the mean or onto a lower one."""
    seen = [aliased(order * frequency) * length for order in range(count + 1)]
    return [n for n in range(1, count + 1) if min(abs(seen[n] - lower) for lower in seen[:n]) >= FEWEST_CYCLES]


def phase_count(frequency: float, length: int) -> int:
    """At how many different phases `length` samples fall: 2 if they alternate, and `length` if none repeats."""
    return next((n for n in range(2, length // 2) if aliased(n * frequency) * length < FEWEST_CYCLES / 2), length)


def harmonic_count(length: int) -> int:
    """As many harmonics as `length` samples can fit and keep most of their freedom: four of 25, and up to eight."""
    return int(np.clip(max(min(length // 5, 4), length // 10), 1, 8))


def periodic_energy(signals: FloatArray, frequency: float | FloatArray, count: int) -> FloatArray:
    """How much of the summed squares of each of (T, S) signals about its mean `count` harmonics explain, (..., S)."""
    waves = harmonics(frequency, len(signals), count)
    waves -= waves.mean(-2, keepdims=True)
    across = np.swapaxes(waves, -1, -2)
    overlaps = across @ signals
    ridge = ROUGHNESS * np.tile(np.arange(1, count + 1) ** 4 - 0.99, 2) * len(signals) / 2
    weights = np.linalg.solve(across @ waves + np.diag(ridge), overlaps)
    return np.asarray((weights * overlaps).sum(-2))


def periodic_share(signals: FloatArray, frequency: float) -> FloatArray:
    """Of each of (T, S) signals, the share of its variance that repeats at `frequency`."""
    energies = periodic_energy(signals, frequency, harmonic_count(len(signals)))
    return np.asarray(energies / (len(signals) * signals.var(0) + 1e-30))


def _best(signals: FloatArray, middle: float, reach: float, count: int, steps: int = 7) -> float:
    """The frequency within `reach` of `middle` whose harmonics explain the most."""
    tried = middle + reach * np.linspace(-1, 1, steps)
    energies = periodic_energy(signals, tried, count).sum(1)
    peak = int(np.clip(energies.argmax(), 1, len(tried) - 2))
    before, top, after = energies[peak - 1 : peak + 2]
    offset = np.clip((after - before) / max(4 * top - 2 * before - 2 * after, 1e-30), -1, 1)
    return float(tried[peak] + offset * (tried[1] - tried[0]))


def fundamental(signals: FloatArray) -> float:
    """The strongest frequency in (T, S) signals."""
    length, signals = len(signals), signals - signals.mean(0)
    power = np.square(np.abs(np.fft.rfft(signals, 8 * length, axis=0))).sum(1)
    frequency = _best(signals, int(power.argmax()) / (8 * length), 0.6 / length, 1)
    # In a short clip the harmonics pull that peak aside, and fitting them too puts it right.
    count = harmonic_count(length)
    if frequency * length < 1.5:
        frequency = _best(signals, frequency, 0.35 / length, count, 29)
    else:
        frequency = _best(signals, frequency, 0.15 / length, count)
    frequency = _best(signals, frequency, 0.025 / length, count, 5)
    return aliased(frequency)
