"""A stack's sharp image and depth, by the pyramid and the network. Importing this loads torch."""

import itertools
import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch

from imgfw_mpi.lens_settings import as_sweep, f_numbers_of, is_directed, telling_frames, varies_only_aperture
from imgfw_mpi.networks.evidence import MULTIPLE, evidence_of
from imgfw_mpi.networks.stack_net import StackNet, as_tensors
from imgfw_mpi.reblurring import blur_radii
from imgfw_mpi.smoothing import smoothed
from imgfw_mpi.stacking.fusion import narrowest, reference_of, require_several
from imgfw_mpi.stacking.ordering import is_near_last
from imgfw_mpi.stacking.pyramid import Pyramid
from imgfw_mpi.types.alignment import Alignment
from imgfw_sdk import Confidence, Depth, Disparity, FocusStack, Image, note
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.learning.inference import infer_each, trained_network
from imgfw_sdk.pyramids import resized

TILE, HALO = 768, 64  # A tile takes about 150 MB, and each core has one.
HALF_SURE = 0.06  # The expected error, as a share of the stack's depth, at which the confidence is a half.
FARTHEST_M = 1000


def _spans(length: int) -> list[tuple[slice, int, int]]:
    """Equal parts of an axis, each with the start and the length of the tile that gives it its surroundings."""
    step = MULTIPLE * math.ceil(length / math.ceil(length / TILE) / MULTIPLE)
    whole = MULTIPLE * math.ceil(length / MULTIPLE)
    ends = [(start, max(0, start - HALO), min(whole, start + step + HALO)) for start in range(0, length, step)]
    return [(slice(start, min(length, start + step)), first, last - first) for start, first, last in ends]


def _by_network(
    stack: FocusStack, places: FloatArray, weights: Path, alignment: Alignment | None
) -> tuple[Image, FloatArray, FloatArray, float]:
    """The sharp image; at half its size each pixel's place of focus and its confidence; and the order's log odds."""
    network, pyramid = trained_network(StackNet, weights), Pyramid(stack.frames, places)
    (sharp, means), like = pyramid.fused(), reference_of(stack.frames, alignment)
    pixels, maps = np.empty_like(like.pixels), np.empty((3, *sharp[1].shape[:2]), np.float32)

    def work(tile: tuple[tuple[slice, int, int], ...], device: torch.device) -> None:
        (rows, top, height), (columns, left, width) = tile
        found = network.forward(as_tensors([evidence_of(pyramid, sharp, means, (top, left, height, width))], device))
        light, y, x = sharp[0][rows, columns], rows.start - top, columns.start - left
        correction = found.correction[0].permute(1, 2, 0)[y:, x:][tuple(map(slice, light.shape))]
        pixels[rows, columns] = pyramid.stored(light + correction.cpu().numpy(), (rows, columns), like)
        target = maps[:, rows.start // 2 : (rows.stop + 1) // 2, columns.start // 2 : (columns.stop + 1) // 2]
        values = torch.cat([found.place, found.log_error, found.order], 1)[0, :, y // 2 :, x // 2 :]
        target[:] = values[tuple(map(slice, target.shape))].cpu().numpy()

    list(infer_each(work, list(itertools.product(*map(_spans, pixels.shape[:2]))), "Tiles"))
    image, confidence = replace(like, pixels=pixels), 1 / (1 + (np.exp(maps[1].clip(max=5)) / HALF_SURE) ** 2)
    return image, *smoothed(maps[0].clip(0, 1), confidence, image), float(maps[2].mean())


def _full_size(half: FloatArray, shape: tuple[int, ...]) -> FloatArray:
    return np.ascontiguousarray(cv2.resize(half, None, fx=2, fy=2)[: shape[0], : shape[1]])


def _by_aperture(stack: FocusStack) -> tuple[Image, Disparity, Depth, Confidence]:
    """The blur between the narrowest aperture and one that is about two stops wider."""
    f_numbers = f_numbers_of(stack)
    image, stops = narrowest(stack), 2 * np.log2(f_numbers.max() / f_numbers)
    note("Depth is then distance from the focus, and all of it was taken to lie behind.")
    radii, confidence = blur_radii(
        image, stack.frames.image(int(np.where(stops > 0, np.abs(stops - 2.5), np.inf).argmin()))
    )
    shares, confidence = (
        resized(each, stack.frames.shape) for each in smoothed(radii / (radii.max() + 1e-6), confidence, image)
    )
    return image, Disparity(-shares, "relative"), Depth(shares, "relative"), Confidence(confidence)


def sharp_and_depth(
    stack: FocusStack, alignment: Alignment | None, weights: Path, rail_step_mm: float | None
) -> tuple[Image, Disparity, Depth, Confidence]:
    """The disparity is in the units of the stack's focus, or else goes from 0 to 1."""
    require_several(stack.frames)
    if varies_only_aperture(stack):
        return _by_aperture(stack)
    stack = as_sweep(stack)
    focus = telling_frames(stack)
    steps = np.unique(focus[np.isfinite(focus)])
    ranks = np.linspace(0, 1, len(steps))
    image, places, confidence, log_odds = _by_network(
        stack, np.interp(focus, steps, ranks) + 0 * focus, weights, alignment
    )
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
