"""Training of any of the plugin's networks."""

from pathlib import Path
from typing import Any

from imgfw_photometric.cell_files import PAPER_CELLS, random_cells, read_cells
from imgfw_photometric.training.settings import Settings
from imgfw_photometric.training.tasks import CELL_TASKS, PixelTask
from imgfw_sdk.learning.training import Task, train


def _task(settings: Settings) -> Task[Any]:
    if (name := settings.network) == "pixels":
        return PixelTask(settings.batch_scale)
    if settings.random_cells:
        cells = random_cells(name, settings.seed)
    else:
        cells = read_cells(settings.cells or PAPER_CELLS, name)
    return CELL_TASKS[name](settings.batch_scale, cells)


def train_network(settings: Settings, output: Path, resume: bool = False) -> None:
    """Train the network, and write its weights to `output`."""
    train(lambda: _task(settings), settings, output, "imgfw photometric train", resume)
