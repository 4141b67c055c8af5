"""What the SDK's training loop needs to know of the light-field networks."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from imgfw_lightfield.grid import STAR
from imgfw_lightfield.networks.fen import LABELS, VARIANTS, Fen
from imgfw_lightfield.networks.volume_net import VolumeNet
from imgfw_lightfield.training.batches import random_batch, random_grid
from imgfw_lightfield.training.losses import GOOD, stage_loss
from imgfw_lightfield.training.pool import SCENE_SIZE, Example
from imgfw_lightfield.training.settings import Settings

LARGEST_CROP = 96


def _figures(errors: list[Tensor]) -> dict[str, float]:
    """The benchmark's figures, from errors in the labels of a 9×9 grid."""
    error = torch.cat(errors).abs()
    return {"badpix_0.07": 100 * (error > GOOD).float().mean().item(), "mse": 100 * (error / 4).square().mean().item()}


@dataclass(frozen=True)
class VolumeNetTask:
    """Trains the default network."""

    settings: Settings
    pool: list[Example]
    held_out: list[Example]

    def build(self) -> VolumeNet:
        """A network with random weights."""
        return VolumeNet()

    def loss(self, network: VolumeNet, rng: np.random.Generator, device: torch.device) -> Tensor:
        """Small crops give varied batches; large ones teach the coarsest levels."""
        size = int(rng.choice((48, 64, 64, LARGEST_CROP)))
        batch = max(1, self.settings.batch_pixels // size**2)
        window, truth = random_batch(self.pool, random_grid(rng), size, batch, rng, device)
        stages = network(window, int(rng.choice((1, 2, 2, 3))))
        return torch.stack([stage_loss(stage, truth, window.first) for stage in stages]).sum()

    def validate(self, network: VolumeNet, device: torch.device) -> dict[str, float]:
        """Figures on whole scenes, always the same ones."""
        rng, errors = np.random.default_rng(0), []
        for example in self.held_out:
            window, truth = random_batch([example], STAR, SCENE_SIZE, 1, rng, device)
            errors.append(network(window, 3)[-1].labels - truth)
        return _figures(errors)


@dataclass(frozen=True)
class FenTask:
    """Trains one of the FEN variants."""

    settings: Settings
    pool: list[Example]
    held_out: list[Example]

    def build(self) -> Fen:
        """A network with random weights."""
        return Fen(**VARIANTS[self.settings.network], dense=self.settings.dense)

    def loss(self, network: Fen, rng: np.random.Generator, device: torch.device) -> Tensor:
        """Crops grow with the stride, as the network's field of view does."""
        size = {1: 32, 2: 48, 4: 64}[network.stride]
        batch = max(1, self.settings.batch_pixels // size**2)
        window, truth = random_batch(self.pool, network.offsets, size, batch, rng, device, LABELS)
        return torch.stack([stage_loss(stage, truth, window.first) for stage in network(window)]).sum()

    def validate(self, network: Fen, device: torch.device) -> dict[str, float]:
        """Figures on whole scenes, always the same ones."""
        rng, errors = np.random.default_rng(0), []
        for example in self.held_out:
            window, truth = random_batch([example], network.offsets, SCENE_SIZE, 1, rng, device, LABELS)
            errors.append(network(window)[-1].labels - truth)
        return _figures(errors)
