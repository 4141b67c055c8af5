"""What the SDK's training loop needs to know of the light-field networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from imgfw_lightfield.grid import STAR, Offset
from imgfw_lightfield.networks.fen import LABELS, VARIANTS, Fen
from imgfw_lightfield.networks.volume_net import Stage, VolumeNet
from imgfw_lightfield.training.batches import random_batch, random_grid
from imgfw_lightfield.training.losses import GOOD, stage_loss
from imgfw_lightfield.training.pool import SCENE_SIZE, Example
from imgfw_lightfield.training.settings import Settings
from imgfw_lightfield.window import Window

LARGEST_CROP = 96


def _validation(
    scenes: list[Example],
    stages_of: Callable[[Window], list[Stage]],
    offsets: Sequence[Offset],
    device: torch.device,
    labels: range | None = None,
) -> dict[str, float]:
    """The benchmark's figures on whole scenes of a 9×9 grid, mirrored the same way each time."""
    rng, errors = np.random.default_rng(0), []
    for example in scenes:
        window, truth = random_batch([example], offsets, SCENE_SIZE, 1, rng, device, labels)
        errors.append(stages_of(window)[-1].labels - truth)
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
        return _validation(self.held_out, lambda window: network(window, 3), STAR, device)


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
        return _validation(self.held_out, network, network.offsets, device, LABELS)
