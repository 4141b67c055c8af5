"""Training of the per-pixel network."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from imgfw_photometric.networks.pixel_net import PixelNet
from imgfw_photometric.simulator.pixels import random_pixels
from imgfw_photometric.training.settings import Settings
from imgfw_photometric.vectors import dot
from imgfw_sdk.learning.training import train


def _mean_chord(normals: Tensor, truth: Tensor) -> Tensor:
    """Nearly the angle in radians, with a gradient that stays finite at zero."""
    return (dot(normals - truth, normals - truth) + 1e-6).sqrt().mean()


@dataclass(frozen=True)
class PixelNetTask:
    """Every batch is new, so there is no pool."""

    settings: Settings

    def build(self) -> PixelNet:
        """A network with random weights."""
        return PixelNet()

    def loss(self, network: PixelNet, rng: np.random.Generator, device: torch.device) -> Tensor:
        """The error of every stage; the last counts most."""
        brightness, lights, truth = random_pixels(rng, self.settings.batch_samples, device)
        errors = torch.stack([_mean_chord(each, truth) for each in network(brightness, lights)])
        return 5 * (errors.mean() + errors[-1])

    def validate(self, network: PixelNet, device: torch.device) -> dict[str, float]:
        """The mean angle on pixels that are always the same ones."""
        torch.manual_seed(0)
        batches = (random_pixels(np.random.default_rng(index), 16_384, device) for index in range(30))
        errors = [_mean_chord(network(brightness, lights)[-1], truth).item() for brightness, lights, truth in batches]
        return {"mean_angle": math.degrees(np.mean(errors))}


def train_network(settings: Settings, output: Path, resume: bool = False) -> None:
    """Train the network, and write its weights to `output`."""
    train(lambda: PixelNetTask(settings), settings, output, "imgfw photometric train", resume)
