"""Where each frame lies, and how bright it is, beside one of them."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from imgfw_mpi.aligning.matching import levels_of, matched
from imgfw_mpi.aligning.warps import Warp
from imgfw_mpi.types.alignment import Alignment, region_of
from imgfw_sdk import Frames, InputError, in_threads, note
from imgfw_sdk.arrays import FloatArray, unit_range
from imgfw_sdk.pictures import fitted
from imgfw_sdk.pyramids import quickly_fitted
from imgfw_sdk.transfer import decoded

SIDE = 640  # Of the copies that are matched.
SAME_SCENE = 0.7  # The least correlation of two frames' coarse copies, once they are lined up.
STILL_KEY = 0.999  # While frames match a key frame this well, they are matched to it, so that errors do not add up.
# Moves under these are the matching's own error, and resampling would only cost sharpness.
STILL_STEP_PX = 0.45  # Between neighbours.
STILL_PX, DRIFT_PX = 1.2, 0.015  # From the middle frame, and what each frame of the chain adds to that.
STILL_GAIN = 0.02
CLIPPED = 0.97  # Of white.
USUAL_GAIN, MOST_GAIN = 0.25, 2.5  # In log, for the reference; and as a factor, beyond which a flash misfired.


@dataclass(frozen=True)
class _Thumbnail:
    """`greys` are the levels that are matched; `light` is linear, and NaN where clipped."""

    greys: list[FloatArray]
    light: FloatArray


def _thumbnail(frames: Frames, index: int) -> _Thumbnail:
    pixels = frames[index]
    small = np.nan_to_num(quickly_fitted(pixels, SIDE), posinf=0, neginf=0)
    grey = cv2.transform(decoded(small, frames.encoding).clip(min=0), np.ones((1, small.shape[2])))
    # A mean of stored values is darker where they differ more, so it would make a sharp frame seem dim. Samples do not.
    samples = np.atleast_3d(cv2.resize(pixels, small.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT))
    is_clipped = (unit_range(small) > CLIPPED) & (small.dtype.kind == "u")
    light = np.where(is_clipped, np.float32(np.nan), decoded(samples, frames.encoding))
    return _Thumbnail(levels_of(np.asarray(grey)), light)


def _resizing(small: tuple[int, ...], large: tuple[int, ...]) -> FloatArray:
    """The map from an image of the shape `small` to the same image at the shape `large`."""
    x, y = large[1] / small[1], large[0] / small[0]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def _gains(fixed: _Thumbnail, moving: _Thumbnail, warp: Warp) -> FloatArray:
    """What each channel of the second frame must be multiplied by. A blur keeps the sum of the light."""
    other = warp.pulled(moving.light, cv2.INTER_LINEAR, np.nan)
    blocks = [fitted(np.atleast_3d(each), 24).reshape(-1, fixed.light.shape[2]) for each in (fixed.light, other)]
    is_good = np.isfinite(blocks[0] + blocks[1])
    first, second = (np.where(is_good, each, 0).sum(0) + 1e-6 for each in blocks)
    return np.asarray(first / second)


def _chained(frames: Frames) -> tuple[dict[int, tuple[Warp, FloatArray]], tuple[int, ...]]:
    """The warp from the first frame to each that belongs, with its gains; and the shape that the warps are for."""
    thumbnails = in_threads(lambda index: _thumbnail(frames, index), range(len(frames)), "Aligning")
    key, key_index, stray = next(thumbnails), 0, None
    found: dict[int, tuple[Warp, FloatArray]] = {0: (Warp(), np.ones(frames.shape[2]))}
    for index, thumbnail in enumerate(thumbnails, 1):
        score, step = matched(key.greys, thumbnail.greys, SAME_SCENE)
        if score < SAME_SCENE and stray:
            score, step = matched(stray[1].greys, thumbnail.greys, SAME_SCENE)
            if score >= SAME_SCENE and len(found) > 1:
                raise InputError(
                    f"{frames.names[stray[0]]} and the next frame show another scene than those before. "
                    "Give each stack a folder of its own, or skip the alignment with --set align.enabled=false."
                )
            if score >= SAME_SCENE:  # It was the first frame that did not belong.
                found = {stray[0]: found[key_index]}
                key_index, key = stray
        if score < SAME_SCENE:
            stray = index, thumbnail
            continue
        key_warp, key_gains = found[key_index]
        found[index], stray = (step.after(key_warp), _gains(key, thumbnail, step) * key_gains), None
        if score < STILL_KEY:
            key, key_index = thumbnail, index
    return found, key.light.shape


def _misfired(gains: dict[int, FloatArray], f_numbers: FloatArray) -> dict[int, float]:
    """The frames that are far darker or brighter than most at their f-number, with that factor."""
    levels = {index: 1 / float(each.mean()) for index, each in gains.items()}
    peers = {stop: [level for index, level in levels.items() if f_numbers[index] == stop] for stop in set(f_numbers)}
    usual = {stop: float(np.median(each)) for stop, each in peers.items() if len(each) >= 3}
    factors = {index: level / usual[f_numbers[index]] for index, level in levels.items() if f_numbers[index] in usual}
    return {index: factor for index, factor in factors.items() if not 1 / MOST_GAIN < factor < MOST_GAIN}


def _usual_and_narrow(warps: list[Warp], gains: FloatArray) -> int:
    """Of the frames of the usual brightness, the one with the narrowest view, or else the middle one."""
    sizes, levels = np.linalg.det([each.matrix for each in warps]) ** 0.5, np.log(gains.mean(1))
    oddness = np.abs(levels - np.median(levels))
    merit = sizes if np.ptp(sizes) > 0.002 else -np.abs(np.arange(len(warps)) - len(warps) // 2)
    return int(np.where(oddness <= oddness.min() + USUAL_GAIN, merit, -np.inf).argmax())


def _relative(warps: list[Warp], origin: int) -> list[Warp]:
    """The warps from the frame `origin`, whose own is exactly none."""
    return [Warp() if index == origin else each.after(warps[origin].inverse()) for index, each in enumerate(warps)]


def _is_still(warps: list[Warp], shape: tuple[int, ...]) -> bool:
    """Whether the `warps` from the middle frame are no more than the matching's own error."""
    steps = [b.after(a.inverse()).largest_move(shape) for a, b in itertools.pairwise(warps)]
    farthest = max(each.largest_move(shape) for each in warps)
    return max(steps, default=0) < STILL_STEP_PX and farthest < STILL_PX + DRIFT_PX * len(warps)


def aligned(frames: Frames, f_numbers: FloatArray, reference: int | None) -> Alignment:
    """The frames' alignment to the `reference`. If there is none, to the narrowest view, which all the others cover."""
    found, shape = _chained(frames)
    if len(found) < min(2, len(frames)):
        raise InputError("No two frames show the same scene. To fuse them as they are, add --set align.enabled=false.")
    for index in sorted(set(range(len(frames))) - found.keys()):
        note(f"Left out {frames.names[index]}: it does not show the same scene as its neighbours.")
    for index, factor in _misfired({index: gains for index, (_, gains) in found.items()}, f_numbers).items():
        note(f"Left out {frames.names[index]}: it is {factor:.2g} times as bright as the others.")
        del found[index]
    if reference is not None and reference not in found:
        raise InputError(f"The reference, {frames.names[reference]}, does not belong with the others.")
    kept, resize = list(found), Warp(_resizing(shape, frames.shape))
    warps = _relative([resize.after(each) for each, _ in found.values()], len(kept) // 2)
    if _is_still(warps, frames.shape):
        warps = [Warp()] * len(warps)
    gains = np.array([each for _, each in found.values()])
    chosen = _usual_and_narrow(warps, gains) if reference is None else kept.index(reference)
    warps = _relative(warps, chosen)
    gains = gains / gains[chosen] if np.ptp(np.log(gains), axis=0).max() > STILL_GAIN else np.ones_like(gains)
    names = tuple(frames.names[index] for index in kept)
    maps, bends = np.array([each.matrix[:2] for each in warps]), np.array([each.bend for each in warps])
    return Alignment(names, names[chosen], region_of(frames), maps, bends, gains)
