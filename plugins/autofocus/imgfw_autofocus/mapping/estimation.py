"""From a pair to its map of defocus."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from imgfw_autofocus.field import USUAL_GAIN, Terms, field_of, relative_gain
from imgfw_autofocus.mapping.edges import enlarged_along_edges, has_detail
from imgfw_autofocus.mapping.matching import matched
from imgfw_autofocus.views import turned, working_views
from imgfw_sdk import DualPixelPair, InputError, note
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.pyramids import resized

SMALLEST_SIDE = 32


class Cells(NamedTuple):
    """What a method finds, on a coarse grid over the frame."""

    disparity: FloatArray
    confidence: FloatArray


def network_cells(views: Sequence[FloatArray], weights: Path) -> Cells:
    """The default network's answer."""
    import torch

    from imgfw_autofocus.networks.answers import expanded
    from imgfw_autofocus.networks.map_net import CELL, MULTIPLE, MapNet
    from imgfw_sdk.learning.inference import inference, trained_network

    height, width = views[0].shape
    padded = np.empty((2, height + -height % MULTIPLE, width + -width % MULTIPLE), np.float32)
    for view, target in zip(views, padded, strict=True):
        cv2.copyMakeBorder(view, 0, -height % MULTIPLE, 0, -width % MULTIPLE, cv2.BORDER_REPLICATE, target)
    with inference() as device:
        found = expanded(trained_network(MapNet, weights)(torch.from_numpy(padded)[None].to(device))[:, :4])
    inside = 0, slice(round(height / CELL)), slice(round(width / CELL))
    return Cells(*(each[inside].cpu().numpy() for each in (found.disparity, found.confidence)))


def matched_cells(views: Sequence[FloatArray], window: int) -> Cells:
    """The baseline's answer."""
    disparity, error = matched(views, window)
    confidence = 1 - np.exp(-(0.08 + 0.15 * np.abs(disparity)) / error)  # To the network's tolerance.
    return Cells(disparity.astype(np.float32), confidence.astype(np.float32))


def defocus_map(
    pair: DualPixelPair, method: Callable[[Sequence[FloatArray]], Cells], gain: Terms = USUAL_GAIN
) -> tuple[FloatArray, FloatArray]:
    """The evened defocus and its confidence, each at the pair's size."""
    shape = pair.frames.shape[:2]
    if min(shape) < SMALLEST_SIDE:
        raise InputError(f"The pair is {shape[1]}×{shape[0]}; a map of defocus needs {SMALLEST_SIDE} pixels a side.")
    views, factor = working_views(pair)
    cells = method(views)
    evened = cells.disparity / relative_gain(gain, *field_of(cells.disparity.shape))
    defocus, confidence, left, right = (turned(each, pair.axis) for each in (evened, cells.confidence, *views))
    guide = left + right
    fine, confidence = enlarged_along_edges(factor * defocus, guide), confidence * has_detail(guide, confidence.shape)
    if confidence.max() < 0.5:
        note("Nothing in the pair has texture across the split, so the whole map is a guess.")
    return fine if factor == 1 else resized(fine, shape), resized(confidence, shape)
