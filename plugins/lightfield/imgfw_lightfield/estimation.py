"""Disparity and confidence of a whole light field, by each method. Importing this loads torch."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from imgfw_lightfield.filters import gradient, local_mean
from imgfw_lightfield.grid import Offset, ring
from imgfw_lightfield.matching import match
from imgfw_lightfield.networks.fen import LABELS, Fen
from imgfw_lightfield.networks.volume_net import Stage, VolumeNet
from imgfw_lightfield.ranging import disparity_range
from imgfw_lightfield.views import Views
from imgfw_lightfield.window import Crop, Window, cut_window
from imgfw_sdk import InputError, LightField, note
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.learning.inference import Tile, in_tiles, inference, trained_network

Span: TypeAlias = tuple[float, float]
Maps: TypeAlias = tuple[FloatArray, FloatArray]

MOST_LABELS = 512
TILE_VOXELS = 14_000_000  # Pixels times labels; about 1 GB at the peak.
LONGEST_TILE = 640
HALO = 32
FAINTEST = 0.02  # 8-bit levels a pixel; any noise or shading is more.
# A wide baseline is precise, but hides more behind each edge and has more labels to search.
WIDEST_SPAN_BY_REACH = {8: 4, 4: 18, 3: 24, 2: 36, 1: math.inf}


def _informative(window: Window) -> Tensor:
    """0 in areas that are black, clipped or otherwise quite flat, where any disparity fits; else 1."""
    activity = gradient(window.reference.mean(1, keepdim=True)).abs_().sum(1, keepdim=True).clamp_(max=1)
    return local_mean(activity, 4).div_(FAINTEST).clamp_(max=1)


def _solved(
    views: Views,
    offsets: Sequence[Offset],
    origin: int,
    labels: range,
    solve: Callable[[Window], tuple[Tensor, Tensor]],
) -> Maps:
    side = int(np.clip(math.sqrt(TILE_VOXELS / len(labels)), 5 * HALO, LONGEST_TILE))
    with inference() as device:

        def work(tile: Tile) -> Tensor:
            crop = Crop(views.loaded, tile.top, tile.left, origin)
            window = cut_window([crop], offsets, (tile.height, tile.width), labels, device)
            found, confidence = solve(window)
            return torch.cat([origin + found / window.reach, confidence * _informative(window)], 1)[0]

        disparity, confidence = in_tiles(work, views.size, side, HALO, 16)
    return disparity, confidence


def _by_cost_volume(
    light_field: LightField, span: Span | None, solve: Callable[[Window], tuple[Tensor, Tensor]]
) -> Maps:
    views = Views(light_field)
    low, high = span or disparity_range(views)
    offsets = views.star(next(reach for reach, widest in WIDEST_SPAN_BY_REACH.items() if high - low <= widest))
    reach, origin = max(map(ring, offsets)), round((low + high) / 2)
    count = 4 * math.ceil(max((high - low) * reach + 1, 8) / 4)
    if count > MOST_LABELS:
        raise InputError(f"Disparity from {low:.0f} to {high:.0f} px is too wide a range. Shrink the views.")
    first = round(((low + high) / 2 - origin) * reach - (count - 1) / 2)
    return _solved(views, offsets, origin, range(first, first + count), solve)


def _last(stages: list[Stage]) -> tuple[Tensor, Tensor]:
    return stages[-1].labels, stages[-1].confidence


def matched_disparity(light_field: LightField, span: Span | None = None) -> Maps:
    """Disparity in pixels and confidence, each (H, W), with no network. `span` is the range to search."""
    return _by_cost_volume(light_field, span, match)


def network_disparity(light_field: LightField, weights: Path, passes: int, span: Span | None = None) -> Maps:
    """Disparity in pixels and confidence, each (H, W), from the default network."""
    network = trained_network(VolumeNet, weights)
    return _by_cost_volume(light_field, span, lambda window: _last(network(window, passes)))


def fen_disparity(light_field: LightField, weights: Path, span: Span | None = None) -> Maps:
    """Disparity in pixels and confidence, each (H, W), from a FEN, which sees ±4 px about the range's middle."""
    network, views = trained_network(Fen, weights), Views(light_field)
    if missing := views.load(network.offsets):
        raise InputError(
            f"This FEN needs {len(network.offsets) + 1} views of a 9×9 grid, and {len(missing)} of them are missing "
            "or too dark. The recipe lightfield.depth takes any grid."
        )
    # FEN's range is fixed, so a few false matches on gloss must not drag it off the scene.
    low, high = span or disparity_range(views, stray=0.02)
    origin = round((low + high) / 2)
    if (high - low) * 4 > 1.25 * len(LABELS):
        raise InputError(f"Disparity runs from {low:.1f} to {high:.1f} px, but FEN covers 8 px. Use lightfield.depth.")
    if max(high - origin, origin - low) * 4 > LABELS[-1] + 2:
        note(f"FEN sees {origin - 4} to {origin + 4} px, but the scene may reach {low:.1f} to {high:.1f}.")
    return _solved(views, network.offsets, origin, LABELS, lambda window: _last(network(window)))
