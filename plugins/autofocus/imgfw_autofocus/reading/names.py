"""Which two files are a pair."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

from imgfw_sdk import InputError, find_file, image_files

Pair: TypeAlias = tuple[Path, Path]

# A word, or a letter, that stands apart: l.png, 004_left.png, IMG_01L.tif, imgLeft.png.
_SIDE = re.compile(r"(?<![A-Za-z])(?i:left|right|l|r)(?![A-Za-z])|(?<=[a-z])(?:Left|Right|L|R)(?![a-z])")
_OTHER = {"left": "right", "right": "left", "l": "r", "r": "l"}
TWIN_DEPTH = 3
NAMES = "l and r, NAME_left and NAME_right, or NAME_L and NAME_R"


def _other_names(name: str) -> Iterator[tuple[str, bool]]:
    """`name` with each mark of a side, last first, turned into the other's; and whether that mark said left."""
    for mark in reversed(list(_SIDE.finditer(name))):
        yield name[: mark.start()] + _OTHER[mark[0].lower()] + name[mark.end() :], mark[0][0] in "lL"


def _beside(file: Path) -> Pair | None:
    for name, is_left in _other_names(file.name):
        if other := find_file(file.parent, name):
            return (file, other) if is_left else (other, file)
    return None


def _in_twin_folders(file: Path) -> Pair | None:
    """As Learning to Autofocus keeps them: one folder on the way is named for each side."""
    names = [*(name for name, _ in _other_names(file.name)), file.name]
    for folder in file.absolute().parents[:TWIN_DEPTH]:
        for name, is_left in _other_names(folder.name):
            twin = find_file(folder.parent, name)
            inside = twin and twin / file.absolute().parent.relative_to(folder)
            if inside and inside.is_dir() and (other := find_file(inside, *names)):
                return (file, other) if is_left else (other, file)
    return None


def _only_pair(path: Path, pair_of: Callable[[Path], Pair | None]) -> Pair | None:
    pairs = filter(None, map(pair_of, image_files(path) if path.is_dir() else [path]))
    first = next(pairs, None)
    if first and (other := next((each for each in pairs if each != first), None)):
        raise InputError(
            f"{path}: holds views of several pairs, such as those of {first[0].name} and {other[0].name}. "
            "Give one of the files, or all the left ones with --batch."
        )
    return first


def pair_files(path: Path) -> Pair:
    """The left and the right file, from a folder that holds one pair, or from either file."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if pair := _only_pair(path, _beside) or _only_pair(path, _in_twin_folders):
        return pair
    raise InputError(f"{path}: has no left and right image. Name them {NAMES}.")
