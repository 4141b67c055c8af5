"""First-order DARTS: steps on the weights alternate with steps on the choices between operations."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from imgfw_photometric.cell_files import write_cells
from imgfw_photometric.networks.cells import CellNetwork
from imgfw_photometric.training.settings import SearchSettings
from imgfw_photometric.training.tasks import CELL_TASKS
from imgfw_sdk import InputError
from imgfw_sdk.learning.training import train

HELD_OUT = 0.25  # The choices' batch, beside the weights': a fifth of all the data.


class _Search:
    """A task whose every step first moves the choices, on objects that the weights never see."""

    def __init__(self, settings: SearchSettings) -> None:
        task, self._rate = CELL_TASKS[settings.network], settings.choice_rate
        self._weights, self._choices = task(settings.batch_scale, None), task(HELD_OUT * settings.batch_scale, None)
        self._adam: torch.optim.Adam | None = None
        self.build, self.validate = self._weights.build, self._weights.validate

    def loss(self, network: CellNetwork, rng: np.random.Generator, device: torch.device) -> Tensor:
        logits = [each.logits.requires_grad_() for each in network.searched.values()]
        self._adam = self._adam or torch.optim.Adam(logits, self._rate, (0.5, 0.999), weight_decay=1e-3)
        self._adam.zero_grad()
        torch.autograd.backward(self._choices.loss(network, rng, device), inputs=logits)
        self._adam.step()
        for each in logits:
            each.requires_grad_(False)
        return self._weights.loss(network, rng, device)


def search_cells(settings: SearchSettings, output: Path, resume: bool = False) -> None:
    """Search, and write the cells to `output`. Until the end, the mixture's weights lie beside it."""
    if output.exists():
        raise InputError(f"{output}: exists, and the search would replace it. Choose another name.")
    mixture = output.with_name(output.name + ".mixture")
    network = train(lambda: _Search(settings), settings, mixture, "imgfw photometric search", resume)
    run = network.history[-1]
    cells = {name: choices.wiring() for name, choices in network.searched.items()}
    write_cells(output, cells, f"{run['command']}, in {run['steps']} steps")
    mixture.unlink()
