"""How many sources of light a clip shows, or why that cannot be said."""

import numpy as np

from imgfw_flicker import rhythm
from imgfw_flicker.separation.shutter import is_rolling
from imgfw_flicker.separation.subspace import MOST_SOURCES, Subspace
from imgfw_sdk import InputError
from imgfw_sdk.arrays import FloatArray

# Pairs are for clean frames and for compressed ones.
FAINTEST = (0.005, 0.03)  # The share of the flicker's size that a slightly wrong curve or compression can feign.
PERIODIC = (0.5, 0.7)  # What repeats less than this is no lamp.
CLEAR = 40.0  # Times the artefacts' usual energy: what the strongest of them reaches. The k-th reaches 1 / k² of that,
UNRHYTHMIC = 5.0  # and more by this factor on the share of it that does not repeat with the flicker.
CLEANLY_PERIODIC = 0.92  # A rhythm of its own must repeat so well.
LEAST_FLICKER = 0.002  # The root mean square change, over the mean, that counts as flicker.
MOST_MOVING = 0.7  # The share of the picture that may move.
MOST_UNREST = 0.01  # How much, over the mean, the rest may change together in patterns that are too many for lamps.
RESTLESS, LASTING = 0.025, 0.1  # The size, over the mean, and the persistence from which noise is fine movement.
IRREGULAR = 0.75  # If less of the whole clip repeats than this, repeating says nothing of a pattern.
JUMPY = 0.03  # The root mean square step, over the mean, that counts as flicker even if it does not repeat.
REGULAR = 0.3  # The share of all change that must be at one frequency.
DRIFT = 0.88  # A straight line explains more than this of a drift, and at most 0.61 of a whole period of a sine.

STEADYING_WORKS = "flicker.steady can still take the flicker out."
TOO_MUCH_MOTION = (
    "There is too much motion to separate the lamps: the scene must stand still, and video must not be heavily "
    f"compressed. {STEADYING_WORKS}"
)


def _floor(subspace: Subspace) -> float:
    """The energy under which a pattern is noise, or too faint to trust."""
    return max(subspace.chance_energy, FAINTEST[subspace.is_compressed] ** 2 * float(np.square(subspace.signals).sum()))


def _has_own_rhythm(axis: FloatArray, frequency: float) -> bool:
    """Whether what `axis`, (T, 1), has beside the mains' flicker repeats too, as with a lamp on a fast dimmer."""
    waves = rhythm.harmonics(frequency, len(axis), rhythm.harmonic_count(len(axis)))
    rest = axis - waves @ np.linalg.lstsq(waves, axis)[0]
    own = rhythm.fundamental(rest)
    return bool(own * len(axis) >= 2.5 and rhythm.periodic_share(rest, own)[0] > CLEANLY_PERIODIC)


def _flicker_frequency(subspace: Subspace) -> float | None:
    """In cycles a frame; None if nothing repeats."""
    signals, length = subspace.signals, len(subspace.centre)
    frequency = rhythm.fundamental(signals)
    noise = 5 * length * subspace.noise / np.count_nonzero(subspace.weights)
    least = max(LEAST_FLICKER**2 * subspace.light_energy, noise, REGULAR * np.square(signals).sum())
    if rhythm.periodic_energy(signals, frequency, 1).sum() < least:
        # Frames that were taken at odd times do not repeat, but they jump about, as no drift or movement does.
        jumps = np.square(np.diff(signals, axis=0)).sum()
        is_jumpy = jumps > max(np.square(signals).sum(), JUMPY**2 * subspace.light_energy, 10 * noise)
        return frequency if is_jumpy else None
    ramp = np.arange(length) - (length - 1) / 2
    is_drift = np.square(ramp @ signals).sum() > DRIFT * (ramp @ ramp) * np.square(signals).sum()
    if is_drift or frequency * length < rhythm.FEWEST_CYCLES:
        raise InputError(
            f"Too few frames, or no flicker: in {length} frames the light only drifts. They must span a whole period."
        )
    return frequency


def _unrest(subspace: Subspace) -> float:
    """The energy from which a pattern that is no lamp's means that the scene moves."""
    return max(MOST_UNREST**2 * subspace.light_energy, subspace.chance_energy)


def _is_restless(subspace: Subspace) -> bool:
    """Whether there are more patterns than lamps make, or noise that is large and lasts from frame to frame."""
    is_noisy = len(subspace.centre) * subspace.noise > RESTLESS**2 * subspace.light_energy
    return subspace.artefacts > _unrest(subspace) or (is_noisy and subspace.persistence > LASTING)


def _lamps_among(subspace: Subspace, periodic: FloatArray, frequency: float) -> list[int]:
    """The axes that stand clear of noise and artefacts, and repeat: `periodic`, (K,), says how well."""
    energies, least = subspace.energies, PERIODIC[subspace.is_compressed]
    strongest, periodic = CLEAR * subspace.artefacts, periodic.copy()
    for k in np.flatnonzero(energies > max(_floor(subspace), strongest)).tolist():
        if periodic[k] <= least and _has_own_rhythm(subspace.axes[:, [k]], frequency):
            periodic[k] = 1
        elif periodic[k] < PERIODIC[0] and energies[k] > _unrest(subspace):
            raise InputError(TOO_MUCH_MOTION)
    artefacts = strongest * (1 + UNRHYTHMIC * (1 - periodic).clip(min=0)) / np.arange(1, len(energies) + 1) ** 2
    patterns = np.flatnonzero((energies > np.maximum(_floor(subspace), artefacts)) & (periodic > least)).tolist()
    if subspace.is_compressed:  # Whatever is weaker than an artefact may be one too.
        patterns = [k for place, k in enumerate(patterns) if place == k]
    if len(patterns) >= MOST_SOURCES:
        raise InputError("More than four lamps and steady light flicker differently, which is too many to separate.")
    return patterns


def lamp_patterns(subspace: Subspace, moving_share: float, count: int | None) -> list[int]:
    """The axes that lamps span: one fewer than the sources, whose `count` may be known.

    Raises InputError if they cannot be separated.
    """
    frequency, has_patterns = _flicker_frequency(subspace), subspace.energies[0] > _floor(subspace)
    if frequency and has_patterns and is_rolling(subspace.changes, subspace.weights, frequency, subspace.noise):
        raise InputError(
            "The camera has a rolling shutter: its rows see the flicker at different times, which makes one lamp "
            f"look like several. Separation needs a global shutter. {STEADYING_WORKS}"
        )
    if moving_share > MOST_MOVING or _is_restless(subspace):
        raise InputError(TOO_MUCH_MOTION)
    if frequency is None:
        raise InputError(
            "No flicker: the light does not change regularly from frame to frame. The lamps may be steady, the "
            "exposure too long (keep it under 2 ms), or the flicker a multiple of the frame rate."
        )
    # A dropped frame spoils the rhythm of all lamps alike, so each pattern is held to that of the whole clip.
    usual = np.average(rhythm.periodic_share(subspace.signals, frequency), weights=subspace.signals.var(0))
    periodic = rhythm.periodic_share(subspace.axes, frequency) / usual
    if usual < IRREGULAR:
        periodic[:] = 1
    if count:
        return [int(k) for k in np.argsort(-subspace.energies * periodic)[: count - 1]]
    return _lamps_among(subspace, periodic, frequency)
