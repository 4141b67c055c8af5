"""Batches of small photographs, each of a new scene, from anywhere in the frame."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from imgfw_autofocus.lens import DIOPTRES, LAST, PATCH, POSITIONS, dioptres_at, position_for
from imgfw_autofocus.simulator.devices import PHONE_FRAME, Device, octaves, random_devices
from imgfw_autofocus.simulator.optics import LARGEST_RADIUS, Shot, photographed
from imgfw_autofocus.simulator.patterns import Patterns
from imgfw_autofocus.simulator.scenes import RandomScenes, tensor_like
from imgfw_sdk.arrays import Array, FloatArray

PHONE_MARGIN = 16  # Few of the phone's blurs reach farther.
PATCH_LAYERS = (0.75, 0.2, 0.05)  # The shares of patches that show one thing, two and three.
NEAR_SHARE, NEAR_SPREAD = 0.2, 3


def grid_of(side: int, device: torch.device) -> Tensor:
    """The pixels of a square, (1, side, side, 2), as x and y from its middle."""
    line = torch.arange(side, device=device) - (side - 1) / 2
    return torch.stack(torch.meshgrid(line, line, indexing="xy"), -1)[None]


def _medians(maps: Tensor) -> Tensor:
    """(B,) from (B, H, W)."""
    return maps[:, ::4, ::4].flatten(1).median(1).values


def _field(rng: np.random.Generator, points: Tensor, count: int, side: int, frame: FloatArray) -> Tensor:
    """Places in the field for `count` crops that lie inside frames of (count or 1, 2) pixels."""
    middles = rng.uniform(-1, 1, (count, 2)) * (1 - side / frame)
    return tensor_like(points, middles)[:, None, None] + points * tensor_like(points, 2 / frame)[:, None, None]


def _crops(rng: np.random.Generator, patterns: Patterns, counts: Array, side: int, extent: float, nodes: int) -> Shot:
    """Each crop comes from a device of its own, so that a network learns the physics and not one lens."""
    count, points = np.size(counts), grid_of(side + 2 * LARGEST_RADIUS, patterns.surfaces.device)
    devices = random_devices(rng, count, octaves(rng, 2.5, 45, count))._replace(curvature=0)
    field = _field(rng, points, count, side, octaves(rng, 700, 2500, (count, 1)) * (1, 0.72))
    span = octaves(rng, 0.2, 1.5, count).clip(max=1)  # Many scenes lie wholly on one side of the focus.
    far = rng.uniform(0, 1 - span)
    layers = RandomScenes(rng, patterns, counts, extent, far, far + span).at(points)
    focus = tensor_like(field, rng.uniform(-0.05, 1.05, count))
    return photographed(layers, devices, field, focus, LARGEST_RADIUS, nodes)


def views_of_any_device(rng: np.random.Generator, patterns: Patterns, count: int, side: int) -> Shot:
    """Crops that hold several things."""
    return _crops(rng, patterns, rng.choice((1, 2, 3, 4, 5), count, p=(0.12, 0.23, 0.25, 0.2, 0.2)), side, 400, 4)


def subjects_of_any_device(rng: np.random.Generator, patterns: Patterns, count: int, side: int) -> Shot:
    """Crops to cut regions from, which mostly hold one thing."""
    return _crops(rng, patterns, 1 + rng.choice(3, count, p=PATCH_LAYERS), side, 1200, 2)


class Trials(NamedTuple):
    """Patches, (B, 2, PATCH, PATCH); their pixels' places in the field, (B, 2, PATCH, PATCH); and two lens positions,
    each (B,): where the lens was, and where it should be."""

    pair: Tensor
    field: Tensor
    start: Tensor
    truth: Tensor


def phone_trials(rng: np.random.Generator, patterns: Patterns, count: int, side: int = PATCH) -> Trials:
    """The reference phone's view of a patch, before noise. Its lens is anywhere, or near focus as after a move."""
    points = grid_of(side + 2 * PHONE_MARGIN, patterns.surfaces.device)
    field = _field(rng, points, count, side, np.array([PHONE_FRAME]))
    scenes = RandomScenes(rng, patterns, 1 + rng.choice(3, count, p=PATCH_LAYERS), 2000, DIOPTRES[0], DIOPTRES[-1])
    layers = scenes.at(points)
    near = position_for(_medians(layers.seen(layers.dioptres)).cpu().numpy()) + rng.normal(0, NEAR_SPREAD, count)
    start = np.where(rng.random(count) < NEAR_SHARE, near.round().clip(0, LAST), rng.integers(POSITIONS, size=count))
    shot = photographed(layers, Device(), field, tensor_like(field, dioptres_at(start)), PHONE_MARGIN, 2)
    truth = position_for(dioptres_at(start) - _medians(shot.radius).cpu().numpy() / Device().blur).round()
    inner = field[:, PHONE_MARGIN:-PHONE_MARGIN, PHONE_MARGIN:-PHONE_MARGIN].permute(0, 3, 1, 2)
    return Trials(shot.pair, inner, tensor_like(field, start), tensor_like(field, truth))
