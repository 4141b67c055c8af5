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
from imgfw_autofocus.simulator.crops import phone_trials, subjects_of_any_device, views_of_any_device
from imgfw_autofocus.simulator.optics import Shot
from imgfw_autofocus.simulator.patterns import Patterns
from imgfw_autofocus.simulator.sensor import from_any_camera, from_phone
from imgfw_autofocus.training.replay import Replay
from imgfw_autofocus.training.tasks import Source

MAP_SIDE, SUBJECT_SIDE = 3 * PATCH, 2 * PATCH
FEATURE_REUSE = 6  # Features cost more than learning from them does.


def _mirrored(rng: np.random.Generator, pair: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """Mirroring along the split keeps the disparity's sign if the views change places too."""
    axes = [axis for axis in (2, 3) if rng.random() < 0.5]
    return pair.flip(axes + [1] * (3 in axes)), truth.flip(axes)


def _with_truth(shot: Shot) -> Sequence[Tensor]:
    """The pairs, and the truth at the middle of each of their cells."""
    middles = ..., slice(CELL // 2, None, CELL), slice(CELL // 2, None, CELL)
    return shot.pair, compressed(shot.disparity[middles], shot.radius[middles])


def map_batches(patterns: Patterns, patches: int, reuse: int) -> Source:
    """Pairs from any camera, and the truth of each of their cells."""

    def batch(rng: np.random.Generator) -> Sequence[Tensor]:
        pair, truth = _mirrored(rng, *scenes(rng, -(-patches * PATCH**2 // MAP_SIDE**2)))
        return from_any_camera(rng, pair), truth

    scenes = Replay(lambda rng, count: _with_truth(views_of_any_device(rng, patterns, count, MAP_SIDE)), reuse)
    return batch


def region_batches(patterns: Patterns, patches: int, reuse: int) -> Source:
    """The features of patches that are cut from larger crops, and their median truth."""

    def measure(rng: np.random.Generator, count: int) -> Sequence[Tensor]:
        pair, truth = scenes(rng, count)
        top, left = rng.integers((SUBJECT_SIDE - PATCH) // CELL + 1, size=2).tolist()
        pair, truth = _mirrored(
            rng,
            pair[..., CELL * top : CELL * top + PATCH, CELL * left : CELL * left + PATCH],
            truth[..., top : top + PATCH // CELL, left : left + PATCH // CELL],
        )
        return cell_features(bands, from_any_camera(rng, pair)), truth.flatten(2).median(2).values

    scenes = Replay(lambda rng, count: _with_truth(subjects_of_any_device(rng, patterns, count, SUBJECT_SIDE)), reuse)
    bands, features = Bands().to(patterns.surfaces.device), Replay(measure, min(reuse, FEATURE_REUSE))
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
