"""Checks on fitted corners: a separation that cannot be trusted is refused, and a weak one says so."""

import numpy as np

from imgfw_flicker import rhythm
from imgfw_flicker.separation.census import STEADYING_WORKS
from imgfw_flicker.separation.corners import Corners, to_shares
from imgfw_flicker.separation.subspace import Subspace
from imgfw_sdk import InputError, note
from imgfw_sdk.arrays import FloatArray

NOISIEST = 0.25  # The largest standard deviation of a typical block's shares that still gives a picture.
WORST_MISFIT = 0.15  # Of the flicker's size. Bounced light and compression break the one-colour rule by less.
FAR_OVER_NOISE = 3.5  # A misfit under this many standard deviations says little.
NEGATIVE = 0.25  # Of its mean. Noise takes the profile of a lamp that goes out less far below zero.
ROUNDING = 1e-5  # Of the points' size. Less spread than this comes from arithmetic alone.
ALIKE = 0.2  # If shares vary less than this from place to place, the lamps differ in little but colour.
ONE_COLOUR = 0.06  # Lamps whose colours differ by less, in the root mean square of the logarithm, are alike.


def _require_one_colour_each(subspace: Subspace, over_noise: float, error: float) -> None:
    """Refuse corners that break the one-colour rule by `error`, which is `over_noise` times the noise."""
    signals, length = subspace.signals, len(subspace.centre)
    share = error / (length * np.square(signals).sum() / subspace.light_energy) ** 0.5
    phases = rhythm.phase_count(rhythm.fundamental(signals), length) if over_noise > FAR_OVER_NOISE else length
    if phases <= len(subspace.points) + 1 and share > WORST_MISFIT / 5:
        raise InputError(
            f"At this frame rate the frames catch only {phases} phases of the flicker. That is too few for these "
            f"lamps, or hides a rolling shutter. Record at another rate, with a global shutter. {STEADYING_WORKS}"
        )
    if over_noise > FAR_OVER_NOISE and share > WORST_MISFIT:
        raise InputError(
            "The flicker is no sum of lamps of one colour each. Some lamps may be in step with each other, "
            f"or the camera may have a rolling shutter or a tone curve of its own. {STEADYING_WORKS}"
        )


def require_variety(points: FloatArray, precision: FloatArray) -> None:
    """Raise InputError unless the `points`, (K, P, C), of `precision`, (P, C), vary along every axis between places."""
    means = np.average(points.astype(float), 2, np.broadcast_to(precision + 1e-20, points.shape))
    spreads = np.linalg.svd(means - means.mean(1, keepdims=True), compute_uv=False)
    if spreads[-1] <= ROUNDING * max(float(np.linalg.norm(points)), len(precision) ** 0.5):
        raise InputError(
            f"No {len(points) + 1} lamps can be told apart, since the mix of light hardly differs from place to place. "
            "Film things whose shading or shadows differ from lamp to lamp."
        )


def _spatial_share(points: FloatArray, precision: FloatArray) -> float:
    """How much of the spread of `points`, (K, P, C), is from place to place and not between channels, at the least."""
    by_channel = (points * precision).sum(1, keepdims=True) / (precision.sum(0) + 1e-20)
    overall = np.average(points, (1, 2), precision, keepdims=True)
    within, total = (((points - each) * precision**0.5).reshape(len(points), -1) for each in (by_channel, overall))
    return float(np.linalg.eigvals(np.linalg.solve(total @ total.T, within @ within.T)).real.min())


def check(corners: Corners, subspace: Subspace, points: FloatArray, precision: FloatArray) -> None:
    """Raise InputError, or make a note, if `corners` fit the `points`, (K, P, C), of `precision`, (P, C), poorly."""
    noise = np.linalg.norm(to_shares(corners.places)[:, :-1], axis=1).max() / np.median(precision.sum(1)) ** 0.5
    _require_one_colour_each(subspace, corners.misfit, corners.misfit / float(np.median(precision)) ** 0.5)
    if noise > NOISIEST:
        raise InputError(
            "The lamps are too nearly in step with each other to be told apart through the noise. "
            "Record more frames, or use lamps of different kinds or on different phases of the mains."
        )
    if (1 + subspace.centre[:, None] + subspace.axes @ corners.places.T).min() < -NEGATIVE:
        raise InputError(
            "The lamps cannot be told apart: one of them would have to give negative light. They may stand too near "
            "each other, or be too alike in colour. Move them apart, or turn one off."
        )
    if _spatial_share(points, precision) < ALIKE:
        note("Two sources light the scene almost alike, so their images may be mixed. Move them farther apart.")
    tints = np.log(corners.colours)
    differences = (tints[:, None] - tints).std(2)[np.triu_indices(len(tints), 1)]
    if differences.min() < ONE_COLOUR:
        note(
            "Two sources have nearly one colour, so only their shadows tell them apart. "
            "Light that reaches even a lamp's darkest shadow is counted to the other."
        )
