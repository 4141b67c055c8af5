"""Reads a folder of views, a stack in one file, or one packed image."""

import math
import re
from pathlib import Path
from typing import TypeVar

from imgfw_lightfield.grid import Offset
from imgfw_lightfield.reading import names
from imgfw_lightfield.reading.axes import ALL_AXES, BENCHMARK, GANTRY, Axes, found_axes
from imgfw_lightfield.reading.benchmark import Parameters
from imgfw_lightfield.reading.packed import Layout, unpacked
from imgfw_lightfield.scene import Scene
from imgfw_lightfield.thumbnails import SMALLEST_FLOW_SIDE
from imgfw_sdk import Depth, Disparity, FileFrames, Frames, InputError, LightField, Map, find_file, image_files
from imgfw_sdk.transfer import Encoding

M = TypeVar("M", bound=Map)

MOST_VIEWS = 4096
_NAMINGS = {r"input_cam\d+": BENCHMARK, r"out_\d+_\d+_-?\d+\.\d+_.*": GANTRY}


def _named_axes(file: Path) -> Axes | None:
    return next((axes for pattern, axes in _NAMINGS.items() if re.fullmatch(pattern, file.stem.lower())), None)


def _steps_from_middle(places: list[names.Place], keep_spacing: bool) -> list[Offset]:
    """Each place as (columns, rows) from the reference: the view nearest the middle, or the first of those.

    Places such as 10, 20, 30 count as neighbours, unless a camera's baseline says what one step is.
    """
    middle = [(min(axis) + max(axis)) / 2 for axis in zip(*places, strict=True)]
    row, column = min(sorted(places), key=lambda place: (place[0] - middle[0]) ** 2 + (place[1] - middle[1]) ** 2)
    steps = [(place[1] - column, place[0] - row) for place in places]
    unit = 1 if keep_spacing else math.gcd(*(each for step in steps for each in step))
    return [(right // unit, down // unit) for right, down in steps]


def _require_usable(frames: Frames, path: Path) -> None:
    height, width, _ = frames.shape
    if min(height, width) < SMALLEST_FLOW_SIDE:
        raise InputError(
            f"{path}: the views are {width}×{height}; they must be {SMALLEST_FLOW_SIDE} px or more a side."
        )
    if not 3 <= len(frames) <= MOST_VIEWS:
        raise InputError(f"{path}: a light field has from 3 to {MOST_VIEWS:,} views, not {len(frames):,}.")


def _truth(kind: type[M], path: Path, name: str, frames: Frames) -> M | None:
    file = find_file(path, name) if path.is_dir() else None
    if file is None:
        return None
    truth = kind.read(file)
    frames.require_size(file, truth.values, "views")
    return truth


def read_scene(
    path: Path,
    grid: names.Place | None = None,
    layout: Layout | None = None,
    axes: str | None = None,
    encoding: Encoding | None = None,
) -> Scene:
    """The light field at `path`, with the benchmark's camera and truth where a folder has them."""
    images = [each for each in image_files(path) if each.stem[:3].lower() != "gt_"] if path.is_dir() else [path]
    if not images:
        raise InputError(f"{path}: holds truth, but no views.")
    files = names.view_files(images)
    settings = find_file(path, "parameters.cfg") if path.is_dir() else None
    parameters = Parameters(settings) if settings else None
    frames: Frames = FileFrames(files, encoding)
    named = _named_axes(files[0])
    if len(frames) == 1:
        frames, places = unpacked(frames.image(0), files[0], layout, grid)
        _require_usable(frames, path)
    elif layout:
        raise InputError(f'{path}: holds {len(frames)} images, but "layout" is for one. Give that image as the input.')
    else:
        _require_usable(frames, path)
        usual = (9, 9) if named == BENCHMARK and files[-1].stem.endswith("080") else None
        places = names.places(files, frames, grid or (parameters.grid() if parameters else None) or usual)
    camera = parameters.camera(*frames.shape[:2]) if parameters else None
    steps = _steps_from_middle(places, keep_spacing=camera is not None)
    chosen = ALL_AXES[axes] if axes else found_axes(frames, steps, named)
    light_field = LightField(frames, tuple(map(chosen.offset, steps)))
    return Scene(
        light_field,
        light_field.at(0, 0),
        camera,
        _truth(Disparity, path, "gt_disp_lowres.pfm", frames),
        _truth(Depth, path, "gt_depth_lowres.pfm", frames),
    )
