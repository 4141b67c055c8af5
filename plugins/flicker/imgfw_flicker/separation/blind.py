"""Blind separation from end to end."""

from typing import NamedTuple

import numpy as np

from imgfw_flicker.separation import doubts, images
from imgfw_flicker.separation.census import lamp_patterns
from imgfw_flicker.separation.corners import Corners, fitted_corners
from imgfw_flicker.separation.curves import better_curve
from imgfw_flicker.separation.recording import FEWEST_FRAMES, Recording
from imgfw_flicker.separation.subspace import Subspace, fitted_subspace, still_blocks
from imgfw_sdk import Frames, InputError, note
from imgfw_sdk.arrays import BoolArray, FloatArray
from imgfw_sdk.transfer import Encoding

SMALLEST_SIDE, MOST_PIXELS = 16, 17_000_000  # Separating takes about 450 bytes a pixel.
CROWDED = 3  # With so many lamps, the pattern of one more is mostly fainter than a codec's errors.
STEADY = 0.08  # A source that changes by less than this share of the liveliest may be steady light,
STEADY_ERROR = 0.004  # if no more of its change than this, over its mean, is no trace of the others' flicker.


class Separated(NamedTuple):
    """`lights`, (N, C, H, W), times `profiles`, (T, N), give the frames. `measured` is (H, W).

    `unsmoothed` are the same lights with all their noise, whose small details have unbiased colours.
    """

    lights: FloatArray
    unsmoothed: FloatArray
    profiles: FloatArray
    measured: BoolArray
    is_compressed: bool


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
    if recording.lapse:
        note(f"{recording.lapse} to separate.")
    return recording, subspace.along(lamp_patterns(subspace, moving_share, count))


def _corners(subspace: Subspace) -> Corners:
    """Where the sources lie in the subspace."""
    if not len(subspace.points):
        return Corners(np.zeros((1, 0)), np.ones((1, subspace.mean.shape[2])), 1)
    kept = subspace.weights.max(2) > 0
    channels = (subspace.weights[kept] > 0).mean(0) > 0.25  # Under sodium lamps, say, there is no blue.
    points = subspace.points[:, kept][..., channels]
    precision = subspace.weights[kept][:, channels] ** 2 / subspace.noise
    doubts.require_variety(points, precision)
    corners = fitted_corners(points, precision)
    doubts.check(corners, subspace, points, precision)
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
    The `count` of sources is found from the data unless it is given.
    """
    _require_enough(frames)
    recording, subspace = _analysed(frames, frames.encoding, check_curve, count)
    if count is None and not len(subspace.points):
        note("All the light flickers alike, so it is one source: one lamp, or lamps that are in step with each other.")
    corners = _corners(subspace)
    lights, unsmoothed, measured = images.basis_images(recording, subspace, corners.places)
    profiles = images.profiles(recording, subspace, corners.places, len(frames))
    brightness = lights.mean((1, 2, 3))
    if (steady := _steady_source(profiles[recording.window])) is not None:
        profiles[:, steady], brightness[steady] = 1, -1
    order, means = np.argsort(-brightness), profiles.mean(0)
    gains = means.astype(np.float32)[order, None, None, None]
    if subspace.is_compressed and count is None and len(lights) >= CROWDED:
        note("Compression can hide one lamp among so many. If there are more, give their number as the count.")
    if recording.shake:
        note(f"The camera moved by up to {recording.shake:.1f} pixels, which was taken up.")
    if (share := 1 - measured.mean()) > 0.005:
        note(f"{share:.0%} of the pixels clip or move. They were left out, and take their neighbours' mix of lamps.")
    lights, unsmoothed = (each[order] * gains for each in (lights, unsmoothed))
    return Separated(lights, unsmoothed, (profiles / means)[:, order], measured, subspace.is_compressed)
