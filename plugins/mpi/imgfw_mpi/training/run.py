"""The network's loss and validation, and the run that trains it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from imgfw_mpi.networks.stack_net import StackNet, as_tensors
from imgfw_mpi.training.examples import Example, examples_of_scene
from imgfw_mpi.training.settings import Settings
from imgfw_sdk import in_threads
from imgfw_sdk.learning.training import train

BLOCK = 16  # Outlines decide the error of a whole stack, so plain surfaces need a say of their own.
ROUNDING = 1 / 12 / 255**2  # The mean square error of 8-bit values, below which there is nothing to gain.


def _pool(seed: tuple[int, ...], scenes: int) -> list[Example]:
    made = in_threads(examples_of_scene, [(*seed, index) for index in range(scenes)], "Simulating stacks")
    return [example for examples in made for example in examples]


class _Errors(NamedTuple):
    """Decibels over the plain pyramid, of each stack and of its blocks; places' errors; and the true order's odds."""

    gains: Tensor
    places: Tensor
    log_expected: Tensor
    log_odds: Tensor


def _errors(network: StackNet, batch: list[Example], device: torch.device) -> _Errors:
    answers = torch.from_numpy(np.stack([each.answers for each in batch])).to(device).float().permute(0, 3, 1, 2)
    correction, slope, place = answers.split([3, 3, 1], 1)
    found = network.forward(as_tensors([each.evidence for each in batch], device))
    before, after = (
        F.avg_pool2d((each * slope).square().mean(1), BLOCK) + ROUNDING
        for each in (correction, correction - found.correction)
    )
    whole, blocks = before.mean((1, 2)) / after.mean((1, 2)), (before / after).log10().mean((1, 2))
    signs = torch.tensor([1 if each.is_near_last else -1 for each in batch], device=device)
    gains, errors = 10 * torch.stack([whole.log10(), blocks]), (found.place - F.avg_pool2d(place, 2)).abs()
    return _Errors(gains, errors, found.log_error, signs * found.order.mean((1, 2, 3)))


class _Task:
    def __init__(self, settings: Settings) -> None:
        self._batch, self._stacks = settings.batch, _pool((0, settings.seed), settings.scenes)
        self._validation = _pool((1,), 1 + settings.scenes // 50)

    def build(self) -> StackNet:
        return StackNet()

    def loss(self, network: StackNet, rng: np.random.Generator, device: torch.device) -> Tensor:
        batch = [self._stacks[index] for index in rng.integers(len(self._stacks), size=self._batch)]
        gains, errors, log_expected, log_odds = _errors(network, batch, device)
        surprise = (errors.detach() + 0.003) * (-log_expected).exp() + log_expected  # Of Laplace's distribution.
        depth = (errors + 2 * errors**2 + 0.003).mean((1, 2, 3)).log().mean()
        return -0.5 * gains.mean() + depth + 0.1 * surprise.mean() + 0.5 * F.softplus(-log_odds).mean()

    def validate(self, network: StackNet, device: torch.device) -> dict[str, float]:
        gains, errors, _, log_odds = _errors(network, self._validation, device)
        figures = {"decibels_gained": gains[0], "place_error": errors, "right_order": (log_odds > 0).float()}
        return {name: each.mean().item() for name, each in figures.items()}


def train_network(settings: Settings, output: Path, resume: bool = False) -> None:
    """Train the network, and write its weights to `output`."""
    train(lambda: _Task(settings), settings, output, "imgfw mpi train", resume)
