"""A stack's sharp image and depth, in the units of its lens settings."""

from pathlib import Path

import cv2
import numpy as np

from imgfw_mpi.lens_settings import as_sweep, f_numbers_of, is_directed, telling_frames, varies_only_aperture
from imgfw_mpi.reblurring import blur_radii
from imgfw_mpi.smoothing import smoothed
from imgfw_mpi.stacking.fusion import narrowest, require_several
from imgfw_mpi.stacking.ordering import is_near_last
from imgfw_mpi.types.alignment import Alignment
from imgfw_sdk import Confidence, Depth, Disparity, FocusStack, Image, note
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.pyramids import resized

FARTHEST_M = 1000
TELLING_STOPS = 2.5  # Over the narrowest aperture: the frame whose blur is measured, if only the aperture varies.


def _full_size(half: FloatArray, shape: tuple[int, ...]) -> FloatArray:
    return np.ascontiguousarray(cv2.resize(half, None, fx=2, fy=2)[: shape[0], : shape[1]])


def _by_aperture(stack: FocusStack) -> tuple[Image, Disparity, Depth, Confidence]:
    """The blur between the narrowest aperture and a wider one."""
    f_numbers = f_numbers_of(stack)
    image, stops = narrowest(stack), 2 * np.log2(f_numbers.max() / f_numbers)
    note("Depth is then distance from the focus, and all of it was taken to lie behind.")
    wider = int(np.where(stops > 0, np.abs(stops - TELLING_STOPS), np.inf).argmin())
    radii, confidence = blur_radii(image, stack.frames.image(wider))
    small = smoothed(radii / (radii.max() + 1e-6), confidence, image)
    shares, confidence = (resized(each, stack.frames.shape) for each in small)
    return image, Disparity(-shares, "relative"), Depth(shares, "relative"), Confidence(confidence)


def sharp_and_depth(
    stack: FocusStack, alignment: Alignment | None, weights: Path, rail_step_mm: float | None
) -> tuple[Image, Disparity, Depth, Confidence]:
    """The disparity is in the units of the stack's focus, or else from 0 to 1; for apertures alone, from −1 to 0."""
    require_several(stack.frames)
    if varies_only_aperture(stack):
        return _by_aperture(stack)
    from imgfw_mpi.stacking.correction import by_network  # Only this way needs torch.

    stack = as_sweep(stack)
    focus = telling_frames(stack)
    steps = np.unique(focus[np.isfinite(focus)])
    ranks = np.linspace(0, 1, len(steps))
    frame_places = np.where(np.isnan(focus), np.nan, np.interp(focus, steps, ranks))
    image, places, confidence, log_odds = by_network(stack, frame_places, weights, alignment)
    if not is_directed(stack):
        growth = float(np.log(alignment.magnifications[-1] / alignment.magnifications[0])) if alignment else 0
        if not is_near_last(log_odds, growth, rail_step_mm is not None):
            places, steps = 1 - places, 1 - steps[::-1]
    values = _full_size(np.interp(places, ranks, steps).astype(np.float32), stack.frames.shape)
    if rail_step_mm:
        depth = Depth((float(steps[-1]) - values) * float(rail_step_mm / np.diff(steps).min()), "mm")
    elif stack.focus_unit == "1/m":
        depth = Depth(1 / np.maximum(values, 1 / FARTHEST_M), "m")
    else:
        depth = Depth((float(steps[-1]) - values) / float(np.ptp(steps)), "relative")
    disparity = Disparity(values, "px" if stack.focus_unit == "px" else "relative")
    return image, disparity, depth, Confidence(_full_size(confidence, stack.frames.shape))
