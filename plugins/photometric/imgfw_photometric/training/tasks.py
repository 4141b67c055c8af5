"""What each network learns from, and how it is scored."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from imgfw_photometric.cell_files import Wiring
from imgfw_photometric.networks.light_net import SIDE, LightNet, expected_lights, soft_labels
from imgfw_photometric.networks.normal_net import NormalNet
from imgfw_photometric.networks.pixel_net import PixelNet
from imgfw_photometric.simulator.draws import Draws
from imgfw_photometric.simulator.objects import Rendered
from imgfw_photometric.simulator.pixels import random_pixels
from imgfw_photometric.training.pool import Pool
from imgfw_photometric.vectors import dot
from imgfw_sdk.learning.training import Task

PATCH = 16
VALIDATION_BATCHES = 12
TOWER_WEIGHT = 0.4


def _chords(vectors: Tensor, truth: Tensor) -> Tensor:
    """Nearly the angles in radians, with a gradient that stays finite at zero."""
    return (dot(vectors - truth, vectors - truth) + 1e-6).sqrt()


def _validation(side: int, device: torch.device) -> list[Rendered]:
    """Objects that are always the same ones."""
    torch.manual_seed(0)
    return [Pool().batch(np.random.default_rng(index), 8, 8, 16, side, device) for index in range(VALIDATION_BATCHES)]


@dataclass(frozen=True)
class PixelTask:
    """Every batch is new. `scale` multiplies its size, here and in the other tasks."""

    scale: float

    def build(self) -> PixelNet:
        """A network with random weights."""
        return PixelNet()

    def loss(self, network: PixelNet, rng: np.random.Generator, device: torch.device) -> Tensor:
        """The error of every stage; the last counts most."""
        brightness, lights, truth = random_pixels(rng, round(32_768 * self.scale), device)
        errors = torch.stack([_chords(each, truth).mean() for each in network(brightness, lights)[1:]])
        return 5 * (errors.mean() + errors[-1])

    def validate(self, network: PixelNet, device: torch.device) -> dict[str, float]:
        """The mean angle on pixels that are always the same ones."""
        torch.manual_seed(0)
        batches = (random_pixels(np.random.default_rng(index), 16_384, device) for index in range(30))
        errors = [_chords(network(given, lights)[-1], truth).mean().item() for given, lights, truth in batches]
        return {"mean_angle": math.degrees(np.mean(errors))}


def _shading(batch: Rendered) -> Tensor:
    means = batch.images.mean((2, 3))
    return means / (means.mean(1, keepdim=True) + 1e-9)


@dataclass(frozen=True)
class LightTask:
    """With no `cells`, the network is the search's mixture."""

    scale: float
    cells: dict[str, Wiring] | None
    pool: Pool = field(default_factory=Pool)

    def build(self) -> LightNet:
        """A network with random weights."""
        return LightNet(self.cells)

    def loss(self, network: LightNet, rng: np.random.Generator, device: torch.device) -> Tensor:
        """The three cross-entropies."""
        count = int(rng.choice((3, 4, 6, 8, 12, 16), p=(0.03, 0.1, 0.17, 0.3, 0.25, 0.15)))
        scenes = math.ceil(96 * self.scale / count)
        batch = self.pool.batch(rng, scenes, math.ceil(2 * self.scale), count, SIDE, device)
        labels = soft_labels(batch.lights.transpose(0, 1), _shading(batch))
        pairs = zip(network(batch.images, batch.mask), labels, strict=True)
        return torch.stack([F.cross_entropy(each.flatten(0, 1), label.flatten(0, 1)) for each, label in pairs]).sum()

    def validate(self, network: LightNet, device: torch.device) -> dict[str, float]:
        """The angle to the true lights: the mean, and the median, which leaves out the reliefs taken for hollows."""
        errors = []
        for batch in _validation(SIDE, device):
            lights, _ = expected_lights(network(batch.images, batch.mask))
            errors.append(_chords(lights, batch.lights.transpose(0, 1)).mean(1).rad2deg())
        return {"mean_angle": torch.cat(errors).mean().item(), "median_angle": torch.cat(errors).median().item()}


@dataclass(frozen=True)
class NormalTask:
    """With no `cells`, the network is the search's mixture."""

    scale: float
    cells: dict[str, Wiring] | None
    pool: Pool = field(default_factory=Pool)

    def build(self) -> NormalNet:
        """A network with random weights."""
        return NormalNet(self.cells)

    def loss(self, network: NormalNet, rng: np.random.Generator, device: torch.device) -> Tensor:
        """The errors of the regressor and the tower, under lights as wrong as the light network's."""
        count = int(rng.choice((4, 8, 12, 16), p=(0.05, 0.15, 0.2, 0.6)))
        batch = self.pool.batch(rng, math.ceil(128 * self.scale / count), math.ceil(self.scale), count, PATCH, device)
        draw = Draws(len(batch.images), device)
        lights = draw.jitter(batch.lights.transpose(0, 1), draw.octaves(0.004, 0.05)).transpose(0, 1)
        gains = (draw.octaves(0.005, 0.06) * torch.randn_like(lights[:, 0])).exp()
        tower, main = (self._error(each, batch) for each in network(batch.images * gains[..., None, None], lights))
        return 5 * (main + TOWER_WEIGHT * tower)

    @staticmethod
    def _error(normals: Tensor, batch: Rendered) -> Tensor:
        return (_chords(normals.transpose(0, 1), batch.normals.transpose(0, 1)) * batch.mask).sum() / batch.mask.sum()

    def validate(self, network: NormalNet, device: torch.device) -> dict[str, float]:
        """The mean angle under the true lights."""
        errors = [self._error(network(each.images, each.lights)[-1], each) for each in _validation(32, device)]
        return {"mean_angle": torch.stack(errors).mean().rad2deg().item()}


CELL_TASKS: dict[str, Callable[[float, dict[str, Wiring] | None], Task[Any]]] = {
    "lights": LightTask,
    "normals": NormalTask,
}
