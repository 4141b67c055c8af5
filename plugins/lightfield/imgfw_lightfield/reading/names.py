"""Which images are views, and each one's row and column, from their names."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from imgfw_lightfield.reading.sequence import layout_of
from imgfw_sdk import Frames, InputError, note

Place: TypeAlias = tuple[int, int]  # (row, column)

_NUMBER = re.compile(r"([-+]*)(\d+)")
_MEASUREMENT = re.compile(r"-?\d+\.\d{3,}")  # The gantry appends its position in millimetres.


def _stem(path: Path) -> str:
    return _MEASUREMENT.sub("", path.stem.casefold())


def view_files(files: Sequence[Path]) -> list[Path]:
    """The largest family of names that differ only in their numbers; not masks, truth or previews.

    A view that is there in two formats is taken in the commoner one, or else not as JPEG.
    """
    formats = Counter(file.suffix.lower() for file in files)
    families: dict[str, dict[str, Path]] = defaultdict(dict)
    for file in sorted(files, key=lambda each: (formats[each.suffix.lower()], "jp" not in each.suffix.lower())):
        families[_NUMBER.sub("#", _stem(file))][file.stem.casefold()] = file
    largest, *others = sorted((set(each.values()) for each in families.values()), key=len, reverse=True)
    if others and len(others[0]) == len(largest):
        remedy = "Give a packed image by its own name" if len(largest) == 1 else "Give each set a folder of its own"
        raise InputError(
            f"{files[0].parent}: cannot tell whether the light field is in the files like {min(largest).name} or in "
            f"those like {min(others[0]).name}. {remedy}; views need names that differ only in their numbers."
        )
    return [file for file in files if file in largest]


def _numbers(files: Sequence[Path]) -> list[list[int]]:
    """The numbers in the names, by their position. A dash that every name has there is no minus sign."""
    fields = []
    for field in zip(*(_NUMBER.findall(_stem(file)) for file in files), strict=True):
        dashes = min(signs.count("-") for signs, _ in field)
        fields.append([int(digits) * (-1 if signs.count("-") > dashes else 1) for signs, digits in field])
    return fields


def _places_by_index(indices: list[int], frames: Frames, grid: Place | None, source: Path) -> list[Place]:
    first, last = min(indices), max(indices)
    if grid and last - first + 1 == grid[0] * grid[1]:
        return [divmod(index - first, grid[1]) for index in indices]
    layout = layout_of(np.array(indices), frames, grid)
    if layout is None and grid:
        raise InputError(f"{source}: views numbered {first} to {last} do not fit a grid of {grid[0]}×{grid[1]}.")
    if layout is None:
        raise InputError(
            f"{source}: the {len(indices)} views show no grid of parallax. If they are a light field, give its rows "
            "and columns, as in --set scene.grid=[9,9]."
        )
    rows, columns = np.ptp(layout, axis=0) + 1
    note(f"Took the {len(indices)} views for a grid of {rows}×{columns}.")
    return [(row, column) for row, column in layout.tolist()]


def places(files: Sequence[Path], frames: Frames, grid: Place | None) -> list[Place]:
    """Each frame's row and column. `grid`, (rows, columns), is for views numbered by one index."""
    if len(files) == 1:
        return _places_by_index(list(range(len(frames))), frames, grid, files[0])
    varying = [field for field in _numbers(files) if len(set(field)) > 1]
    repeating = [field for field in varying if len(set(field)) < len(files)]
    if len(frames) == len(files):
        for pair in itertools.pairwise(repeating):
            if len(set(named := list(zip(*pair, strict=True)))) == len(files):
                return named
        for field in varying:
            if len(set(field)) == len(files):
                return _places_by_index(field, frames, grid, files[0].parent)
    raise InputError(
        f"{files[0].parent}: names like {files[0].name} do not give each view one place. "
        "Number the views by an index, or by row and column, with one view a file."
    )
