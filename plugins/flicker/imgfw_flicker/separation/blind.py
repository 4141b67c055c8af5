"""Blind separation from end to end."""

from typing import NamedTuple

import numpy as np

from imgfw_flicker import rhythm
from imgfw_flicker.separation import images
from imgfw_flicker.separation.census import STEADYING_WORKS, lamp_patterns
from imgfw_flicker.separation.corners import Corners, fitted_corners, to_shares
from imgfw_flicker.separation.curves import better_curve
from imgfw_flicker.separation.recording import Recording
from imgfw_flicker.separation.subspace import Subspace, fitted_subspace, still_blocks
from imgfw_sdk import Frames, InputError, note
from imgfw_sdk.arrays import BoolArray, FloatArray
from imgfw_sdk.transfer import Encoding

FEWEST_FRAMES = 10  # Five sources, and as many again by which to know the noise.
SMALLEST_SIDE, MOST_PIXELS = 16, 36_000_000
NOISIEST = 0.25  # The largest standard deviation of a typical block's shares that still gives a picture.
WORST_MISFIT = 0.15  # Of the flicker's size. Bounced light and compression break the one-colour rule by less.
FAR_OVER_NOISE = 3.5  # A misfit under this many standard deviations says little.
ALIKE = 0.2  # If shares vary less than this from place to place, the lamps differ in little but colour.
ONE_COLOUR = 0.06  # Lamps whose colours differ by less, in the root mean square of the logarithm, are alike.
STEADY = 0.08  # A source that changes by less than this share of the liveliest may be steady light,
STEADY_ERROR = (
    0.004  # if no more than this, over its mean, is change that the others' flicker could not have leaked in.
)


class Separated(NamedTuple):
    """`lights`, (N, C, H, W), times `profiles`, (T, N), give the frames. `measured` is (H, W).

    `unsmoothed` are the same lights with all their noise, whose small details have unbiased colours.
    """

    lights: FloatArray
    unsmoothed: FloatArray
    profiles: FloatArray
    measured: BoolArray


def _require_enough(frames: Frames) -> None:
    height, width, _ = frames.shape
    if len(frames) < FEWEST_FRAMES:
        raise InputError(f"Too few frames: separating lamps takes {FEWEST_FRAMES}, but the clip has {len(frames)}.")
    if min(height, width) < SMALLEST_SIDE or height * width > MOST_PIXELS:
        raise InputError(
            f"The frames are {width}×{height}; they need {SMALLEST_SIDE} pixels a side, and at most "
            f"{MOST_PIXELS:,} in all."
        )


def _analysed(frames: Frames, encoding: Encoding, check_curve: bool, count: int | None) -> tuple[Recording, Subspace]:
    """The recording under the right curve, and the subspace that its lamps span."""
    recording = Recording(frames, encoding)
    still, moving_share = still_blocks(recording.blocks, recording.usable)
    subspace = fitted_subspace(recording.blocks, still)
    if check_curve and (other := better_curve(recording.blocks, subspace, encoding)):
        name = {"srgb": "sRGB", "linear": "linear"}.get(str(other), f"gamma {other}")
        note(f"The frames were read as {name}, which fits their flicker better than the curve that the files imply.")
        return _analysed(frames, other, False, count)
    return recording, subspace.along(lamp_patterns(subspace, moving_share, count))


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


def _spatial_share(points: FloatArray, precision: FloatArray) -> float:
    """How much of the spread of `points`, (K, P, C), is from place to place and not between channels, at the least."""
    by_channel = (points * precision).sum(1, keepdims=True) / (precision.sum(0) + 1e-20)
    overall = np.average(points, (1, 2), precision, keepdims=True)
    within, total = (((points - each) * precision**0.5).reshape(len(points), -1) for each in (by_channel, overall))
    return float(np.linalg.eigvals(np.linalg.solve(total @ total.T, within @ within.T)).real.min())


def _corners(subspace: Subspace) -> Corners:
    """Where the sources lie in the subspace."""
    count = len(subspace.points) + 1
    if count == 1:
        note("All the light flickers alike, so it is one source: one lamp, or lamps that are in step with each other.")
        return Corners(np.zeros((1, 0)), np.ones((1, subspace.mean.shape[2])), 1)
    kept = subspace.weights.max(2) > 0
    channels = (subspace.weights[kept] > 0).mean(0) > 0.25  # Under sodium lamps, say, there is no blue.
    points, precision = (
        subspace.points[:, kept][..., channels],
        subspace.weights[kept][:, channels] ** 2 / subspace.noise,
    )
    corners = fitted_corners(points, precision)
    noise = np.linalg.norm(to_shares(corners.places)[:, :-1], axis=1).max() / np.median(precision.sum(1)) ** 0.5
    _require_one_colour_each(subspace, corners.misfit, corners.misfit / np.median(precision) ** 0.5)
    if noise > NOISIEST:
        raise InputError(
            "The lamps are too nearly in step with each other to be told apart through the noise. "
            "Record more frames, or use lamps of different kinds or on different phases of the mains."
        )
    if _spatial_share(points, precision) < ALIKE:
        note("Two sources light the scene almost alike, so their images may be mixed. Move them farther apart.")
    tints = np.log(corners.colours)
    differences = (tints[:, None] - tints).std(2)[np.triu_indices(count, 1)]
    if differences.min() < ONE_COLOUR:
        note(
            "Two sources have nearly one colour, so only their shadows tell them apart. "
            "Light that reaches even a lamp's darkest shadow is counted to the other."
        )
    return corners


def _steady_source(profiles: FloatArray) -> int | None:
    """The source whose little change is a trace of the others' flicker, if there is one."""
    changes = profiles - profiles.mean(0)
    sizes = changes.std(0)
    calmest = int(sizes.argmin())
    if sizes[calmest] > STEADY * sizes.max():
        return None
    others = np.delete(changes, calmest, 1)
    own = changes[:, calmest] - others @ np.linalg.lstsq(others, changes[:, calmest])[0]
    return calmest if own.std() < STEADY_ERROR else None


def separated(frames: Frames, check_curve: bool = True, count: int | None = None) -> Separated:
    """The sources of light in `frames`: lamps from the brightest down, then steady light, whose profile is all ones.

    With `check_curve`, the frames' transfer curve gives way to sRGB or linear if the flicker clearly says so.
    Their `count` is found from the data unless it is given.
    """
    _require_enough(frames)
    recording, subspace = _analysed(frames, frames.encoding, check_curve, count)
    corners = _corners(subspace)
    lights, unsmoothed, measured = images.basis_images(recording, subspace, corners.places)
    profiles = images.profiles(recording, subspace, corners.places, len(frames))
    brightness = lights.mean((1, 2, 3))
    if (steady := _steady_source(profiles[recording.window])) is not None:
        profiles[:, steady], brightness[steady] = 1, -1
    order, means = np.argsort(-brightness), profiles.mean(0)
    gains = means.astype(np.float32)[order, None, None, None]
    if recording.shake:
        note(f"The camera moved by up to {recording.shake:.1f} pixels, which was taken up.")
    if (share := 1 - measured.mean()) > 0.005:
        note(f"{share:.0%} of the pixels clip or move. They were left out, and take their neighbours' mix of lamps.")
    return Separated(lights[order] * gains, unsmoothed[order] * gains, (profiles / means)[:, order], measured)
