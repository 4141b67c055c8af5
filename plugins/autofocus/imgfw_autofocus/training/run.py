"""One training run, from its settings to its weights file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from imgfw_autofocus.lens import PATCH
from imgfw_autofocus.reading.sweeps import LEAST_CONFIDENCE, read_sweeps
from imgfw_autofocus.simulator.patterns import random_patterns
from imgfw_autofocus.training.batches import map_batches, phone_batches, region_batches
from imgfw_autofocus.training.recorded import recorded_batches
from imgfw_autofocus.training.settings import Settings
from imgfw_autofocus.training.tasks import MapTask, PositionTask, RegionTask
from imgfw_sdk.learning.devices import current_device
from imgfw_sdk.learning.training import Task, train


def _on_sweeps(settings: Settings, folder: Path) -> PositionTask:
    """A tenth of the scenes are kept back for validation, unless there is only one."""
    sweeps = read_sweeps(folder, None, settings.near_m, LEAST_CONFIDENCE)
    others = sweeps.scenes[::10]
    own = replace(sweeps, scenes=tuple(each for each in sweeps.scenes if each not in others) or others)
    held_out = recorded_batches(replace(sweeps, scenes=others), settings.batch, 1)
    return PositionTask(settings, recorded_batches(own, settings.batch, settings.reuse), held_out)


def _task(settings: Settings) -> Task[Any]:
    if settings.data:
        return _on_sweeps(settings, settings.data)
    patterns = random_patterns((0, settings.seed), settings.patterns, current_device())
    others = random_patterns((1,), 1 + settings.patterns // 10, current_device())
    sources = (patterns, settings.batch, settings.reuse), (others, settings.batch, 1)
    if settings.network == "map":
        return MapTask(*(map_batches(*each) for each in sources))
    if settings.network == "region":
        return RegionTask(*(region_batches(*each) for each in sources))
    return PositionTask(
        settings, *(phone_batches(PATCH // 2 if settings.half_size else PATCH, *each) for each in sources)
    )


def train_network(settings: Settings, output: Path, resume: bool = False) -> None:
    """Train the network that `settings` names, and write its weights to `output`."""
    train(lambda: _task(settings), settings, output, "imgfw autofocus train", resume)
