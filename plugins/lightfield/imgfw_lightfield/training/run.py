"""One training run, from its settings to its weights file."""

from pathlib import Path
from typing import Any

import numpy as np

from imgfw_lightfield.grid import FULL_GRID, STAR, Offset
from imgfw_lightfield.reading.scenes import read_scene
from imgfw_lightfield.training.pool import Example, simulated_pool
from imgfw_lightfield.training.settings import Settings
from imgfw_lightfield.training.tasks import LARGEST_CROP, FenTask, VolumeNetTask
from imgfw_lightfield.views import Views
from imgfw_sdk import InputError, progress
from imgfw_sdk.arrays import quantised, unit_range
from imgfw_sdk.learning.training import Task, train


def _own_examples(folder: Path, offsets: tuple[Offset, ...]) -> list[Example]:
    """The scenes in the folders of `folder`, each with the views at `offsets` and its truth."""
    scenes = sorted(each for each in folder.glob("[!.]*") if each.is_dir())
    if not scenes:
        raise InputError(f"{folder}: holds no folders. --data takes a folder with a folder for each scene.")
    examples = []
    for path in progress(scenes, "Reading scenes"):
        scene = read_scene(path)
        views = Views(scene.light_field)
        if scene.truth is None or not np.isfinite(scene.truth.values).all():
            raise InputError(f"{path}: training needs gt_disp_lowres.pfm, with a value at every pixel.")
        if views.load(offsets) or min(views.size) < LARGEST_CROP:
            raise InputError(f"{path}: training needs a 9×9 grid of views, {LARGEST_CROP} px or more a side.")
        in_colour = {
            offset: np.broadcast_to(quantised(unit_range(view), 8), (3, *views.size))
            for offset, view in views.loaded.items()
        }
        examples.append(Example(in_colour, scene.truth.values))
    return examples


def _task(settings: Settings) -> Task[Any]:
    offsets = FULL_GRID if settings.dense else STAR
    own = _own_examples(settings.data, offsets) if settings.data else []
    pool = simulated_pool((0, settings.seed), settings.scenes, offsets, settings.pool)
    if own:  # Repeated, so that they make about half of the batches.
        pool += own * max(1, len(pool) // len(own))
    held_out = simulated_pool((1, 0), settings.validation_scenes, offsets, settings.pool)
    return (VolumeNetTask if settings.network == "default" else FenTask)(settings, pool, held_out)


def train_network(settings: Settings, output: Path, resume: bool = False) -> None:
    """Train the network that `settings` names, and write its weights to `output`."""
    train(lambda: _task(settings), settings, output, "imgfw lightfield train", resume)
