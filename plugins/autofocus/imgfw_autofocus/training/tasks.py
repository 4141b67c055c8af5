"""What each network learns from, and how it is scored."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from imgfw_autofocus.lens import POSITIONS
from imgfw_autofocus.networks.answers import TOLERANCE
from imgfw_autofocus.networks.map_net import MapNet
from imgfw_autofocus.networks.position_net import PositionNet, likeliest
from imgfw_autofocus.networks.region_net import RegionNet
from imgfw_autofocus.training.losses import answer_loss, distance_loss, soft_ordinal_loss, value_loss
from imgfw_autofocus.training.settings import Settings
from imgfw_sdk.learning.devices import full_precision

Source: TypeAlias = Callable[[np.random.Generator], Sequence[Tensor]]

VALIDATION_BATCHES = 8
DISTANCE_WEIGHT = 0.15
ROUGH_WEIGHT = 0.15


def _drawn(source: Source, rng: np.random.Generator, device: torch.device) -> list[Tensor]:
    with full_precision(device):
        return [each.to(device) for each in source(rng)]


@functools.lru_cache(1)
def _held_out(source: Source, device: torch.device) -> list[list[Tensor]]:
    """Batches that are always the same ones."""
    torch.manual_seed(0)
    return [_drawn(source, np.random.default_rng(index), device) for index in range(VALIDATION_BATCHES)]


def _figures(errors: list[Tensor]) -> dict[str, float]:
    """From errors on the networks' scale, each (B, 2, ...)."""
    disparity, radius = torch.cat(errors).abs().unbind(1)
    figures = {"disparity": disparity, "radius": radius, "within_tolerance": disparity < TOLERANCE}
    return {name: each.float().mean().item() for name, each in figures.items()}


@dataclass(frozen=True)
class MapTask:
    """Trains on `batches` of pairs and their truth, and scores on `others`."""

    batches: Source
    others: Source

    def build(self) -> MapNet:
        """A network with random weights."""
        return MapNet()

    def loss(self, network: MapNet, rng: np.random.Generator, device: torch.device) -> Tensor:
        """The answer's loss, and a little of that before averaging."""
        pair, truth = _drawn(self.batches, rng, device)
        found = network.forward(pair)
        return answer_loss(found[:, :4], truth) + ROUGH_WEIGHT * value_loss(found[:, 4:], truth)

    def validate(self, network: MapNet, device: torch.device) -> dict[str, float]:
        """Errors on the networks' scale."""
        return _figures([network(pair)[:, :2] - truth for pair, truth in _held_out(self.others, device)])


@dataclass(frozen=True)
class RegionTask:
    """Trains on `batches` of features and their truth, and scores on `others`."""

    batches: Source
    others: Source

    def build(self) -> RegionNet:
        """A network with random weights."""
        return RegionNet()

    def loss(self, network: RegionNet, rng: np.random.Generator, device: torch.device) -> Tensor:
        """The answer's loss."""
        features, truth = _drawn(self.batches, rng, device)
        with full_precision(device):
            return answer_loss(network.answer(features), truth)

    def validate(self, network: RegionNet, device: torch.device) -> dict[str, float]:
        """Errors on the networks' scale."""
        return _figures([network.answer(each)[:, :2] - truth for each, truth in _held_out(self.others, device)])


@dataclass(frozen=True)
class PositionTask:
    """Trains the paper's network on `batches` of `Trials`, and scores it on `others`."""

    settings: Settings
    batches: Source
    others: Source

    def build(self) -> PositionNet:
        """A network with random weights."""
        return PositionNet(self.settings.network, not self.settings.no_field)

    def loss(self, network: PositionNet, rng: np.random.Generator, device: torch.device) -> Tensor:
        """The paper's loss, and one that tells a near miss from a far one, which speeds the start."""
        *given, truth = _drawn(self.batches, rng, device)
        is_spoilt = torch.rand_like(truth) < self.settings.wrong_labels
        truth = torch.where(is_spoilt, torch.randint_like(truth, POSITIONS), truth)
        logits = network(*given)
        return soft_ordinal_loss(logits, truth) + DISTANCE_WEIGHT * distance_loss(logits, truth)

    def validate(self, network: PositionNet, device: torch.device) -> dict[str, float]:
        """Errors in lens positions."""
        batches = _held_out(self.others, device)
        error = torch.cat([likeliest(network(*given))[0] - truth for *given, truth in batches]).abs()
        return {"mae": error.mean().item(), "within_1": (error <= 1).float().mean().item()}
