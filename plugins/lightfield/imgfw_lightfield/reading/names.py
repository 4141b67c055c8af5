"""Which images are views, and each one's row and column, from their names."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from imgfw_lightfield.thumbnails import flow, levelled_grey
from imgfw_sdk import Frames, InputError

Place: TypeAlias = tuple[int, int]  # (row, column)

LONGEST_ROW = 33  # A sequence that has not turned by then is one long row.
_NUMBER = re.compile(r"\d+")
_MEASUREMENT = re.compile(r"-?\d+\.\d{3,}")  # The gantry appends its position in millimetres.


def _stem(path: Path) -> str:
    return _MEASUREMENT.sub("", path.stem.casefold())


def view_files(files: Sequence[Path]) -> list[Path]:
    """The largest family of names that differ only in their numbers; not masks, truth or previews."""
    families = defaultdict(list)
    for file in files:
        families[_NUMBER.sub("#", _stem(file)), file.suffix.lower().replace("e", "")[:4]].append(file)
    largest, *others = sorted(families.values(), key=len, reverse=True)
    if others and len(others[0]) == len(largest):
        raise InputError(
            f"{largest[0].parent}: cannot tell whether the views are the files like {largest[0].name} or those "
            f"like {others[0][0].name}. Views need names that differ only in their numbers, and a folder to themselves."
        )
    return largest


def _row_ends(frames: Frames) -> list[int]:
    """The first two frames that begin a new row: where the parallax from frame to frame turns back."""
    greys = (levelled_grey(frames.image(index)) for index in range(min(len(frames), 2 * LONGEST_ROW + 1)))
    flows = itertools.starmap(flow, itertools.pairwise(greys))
    forwards = next(flows)
    turns = (index for index, each in enumerate(flows, 2) if np.sum(np.tanh(each) * np.tanh(forwards)) < 0)
    return list(itertools.islice(turns, 2))


def _places_by_index(indices: list[int], frames: Frames, grid: Place | None, source: Path) -> list[Place]:
    first, last = indices[0], indices[-1]
    gapless = last - first + 1 == len(indices)
    if grid:
        size = grid[0] * grid[1]
        base = first if gapless and len(indices) == size else int(last == size or first + last == size + 1)
        if last - base >= size:
            raise InputError(f"{source}: the views run from {first} to {last}, too many for {grid[0]}×{grid[1]}.")
        return [divmod(index - base, grid[1]) for index in indices]
    if gapless:
        turns = _row_ends(frames)
        columns = turns[-1] - sum(turns[:-1]) if turns else len(indices)
        missing = -turns[0] % columns if turns else 0
        return [divmod(index + missing, columns) for index in range(len(indices))]
    # A star or a cross is symmetric about its middle view; a grid that lost a few views is nearly full.
    for base in (0, 1):
        side = math.isqrt(first + last - 2 * base + 1)
        if side**2 == first + last - 2 * base + 1 and first >= base:
            return [divmod(index - base, side) for index in indices]
    raise InputError(
        f"{source}: {len(indices)} views numbered {first} to {last} with gaps do not show their grid. "
        "Give it, as in --set scene.grid=[9,9]."
    )


def _evenly_counted(values: Sequence[int]) -> list[int]:
    """Numbers such as 10, 20, 40 as 0, 1, 3."""
    step = math.gcd(*(value - min(values) for value in values)) or 1
    return [(value - min(values)) // step for value in values]


def places(files: Sequence[Path], frames: Frames, grid: Place | None) -> list[Place]:
    """Each frame's row and column. `grid`, (rows, columns), is for views numbered by one index."""
    if len(files) == 1:
        return _places_by_index(list(range(len(frames))), frames, grid, files[0])
    numbers = zip(*([int(each) for each in _NUMBER.findall(_stem(file))] for file in files), strict=True)
    varying = [field for field in numbers if len(set(field)) > 1]
    repeating = [field for field in varying if len(set(field)) < len(files)]
    if len(frames) == len(files):
        for rows, columns in itertools.pairwise(repeating):
            if len(set(zip(rows, columns, strict=True))) == len(files):
                return list(zip(_evenly_counted(rows), _evenly_counted(columns), strict=True))
        for field in varying:
            if list(field) == sorted(set(field)):
                return _places_by_index(list(field), frames, grid, files[0].parent)
    raise InputError(
        f"{files[0].parent}: names like {files[0].name} do not give each view one place. "
        "Number the views by an index, or by row and column, with one view a file."
    )
