"""Simulated batches for each kind of network."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from imgfw_autofocus.lens import PATCH
from imgfw_autofocus.networks.answers import compressed
from imgfw_autofocus.networks.bands import Bands
from imgfw_autofocus.networks.map_net import CELL
from imgfw_autofocus.networks.region_net import cell_features
from imgfw_autofocus.simulator.crops import medians, patches_of_any_device, phone_trials, views_of_any_device
from imgfw_autofocus.simulator.patterns import Patterns
from imgfw_autofocus.simulator.sensor import from_any_camera, from_phone
from imgfw_autofocus.training.replay import Maker, Replay
from imgfw_autofocus.training.tasks import Source

PATCHES_ACROSS = 3  # A map's crop.


def _mirrored(rng: np.random.Generator, pair: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """Mirroring along the split keeps the disparity's sign if the views change places too."""
    axes = [axis for axis in (2, 3) if rng.random() < 0.5]
    return pair.flip(axes + [1] * (3 in axes)), truth.flip(axes) if truth.ndim == 4 else truth


def _photographs(shoot: Maker, reuse: int) -> Maker:
    """Pairs from any camera, and their truth, from the clean ones of `shoot`."""

    def photograph(rng: np.random.Generator, count: int) -> Sequence[Tensor]:
        pair, truth = _mirrored(rng, *scenes(rng, count))
        return from_any_camera(rng, pair), truth

    scenes = Replay(shoot, reuse)
    return photograph


def map_batches(patterns: Patterns, patches: int, reuse: int) -> Source:
    """Pairs, and the truth of each of their cells."""

    def shoot(rng: np.random.Generator, count: int) -> Sequence[Tensor]:
        shot = views_of_any_device(rng, patterns, count, PATCHES_ACROSS * PATCH)
        middles = ..., slice(CELL // 2, None, CELL), slice(CELL // 2, None, CELL)
        return shot.pair, compressed(shot.disparity[middles], shot.radius[middles])

    photographs = _photographs(shoot, reuse)
    return lambda rng: photographs(rng, -(-patches // PATCHES_ACROSS**2))


def region_batches(patterns: Patterns, patches: int, reuse: int) -> Source:
    """Patches' features, and their median truth. Features cost more than learning from them, so they are reused too."""

    def shoot(rng: np.random.Generator, count: int) -> Sequence[Tensor]:
        shot = patches_of_any_device(rng, patterns, count)
        return shot.pair, compressed(medians(shot.disparity), medians(shot.radius))

    def measure(rng: np.random.Generator, count: int) -> Sequence[Tensor]:
        pair, truth = photographs(rng, count)
        return cell_features(bands, pair), truth

    bands, photographs, features = (
        Bands().to(patterns.surfaces.device),
        _photographs(shoot, reuse),
        Replay(measure, reuse),
    )
    return lambda rng: features(rng, patches)


def phone_batches(side: int, patterns: Patterns, patches: int, reuse: int) -> Source:
    """`Trials` on the reference phone, which is the same upside down."""

    def batch(rng: np.random.Generator) -> Sequence[Tensor]:
        pair, field, start, truth = trials(rng, patches)
        if rng.random() < 0.5:
            pair, field = pair.flip(2), torch.stack([field[:, 0], -field[:, 1].flip(1)], 1)
        return from_phone(rng, pair), field, start, truth

    trials = Replay(lambda rng, count: phone_trials(rng, patterns, count, side), reuse)
    return batch
