"""Which two files are a pair."""

import re
from pathlib import Path

from imgfw_sdk import InputError, find_file, image_files

# A word, or a letter, that stands apart: l.png, 004_left.png, IMG_01L.tif, imgLeft.png.
_LEFT = re.compile(r"(?<![A-Za-z])(?i:left|l)(?![A-Za-z])|(?<=[a-z])(?:Left|L)(?![a-z])")
_RIGHT = re.compile(r"(?<![A-Za-z])(?i:right|r)(?![A-Za-z])|(?<=[a-z])(?:Right|R)(?![a-z])")
TWIN_DEPTH = 3
NAMES = "l and r, NAME_left and NAME_right, or NAME_L and NAME_R"


def _other_names(name: str, side: re.Pattern[str], word: str) -> list[str]:
    """`name` with each mark of one side, last first, turned into `word` or its first letter."""
    marks = reversed(list(side.finditer(name)))
    return [name[: each.start()] + (word if len(each[0]) > 1 else word[0]) + name[each.end() :] for each in marks]


def _partner(file: Path, side: re.Pattern[str], word: str) -> Path | None:
    """The other view: beside `file`, or in a twin of one of its folders, as Learning to Autofocus keeps it."""
    names = _other_names(file.name, side, word)
    if beside := find_file(file.parent, *names):
        return beside
    for folder in file.absolute().parents[:TWIN_DEPTH]:
        if twin := find_file(folder.parent, *_other_names(folder.name, side, word)):
            inside = twin / file.absolute().parent.relative_to(folder)
            if inside.is_dir() and (found := find_file(inside, *names, file.name)):
                return found
    return None


def _pair_of(file: Path) -> tuple[Path, Path] | None:
    if right := _partner(file, _LEFT, "right"):
        return file, right
    return (left, file) if (left := _partner(file, _RIGHT, "left")) else None


def holds_both_views(path: Path) -> bool:
    """Whether `path` is a folder, and in no folder that is named for one side."""
    return path.is_dir() and not any(side.search(each) for each in path.parts[-TWIN_DEPTH:] for side in (_LEFT, _RIGHT))


def pair_files(path: Path) -> tuple[Path, Path]:
    """The left and the right file, from a folder that holds one pair, or from either file."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    pairs = (_pair_of(each) for each in (image_files(path) if path.is_dir() else [path]))
    first = next(filter(None, pairs), None)
    if first is None:
        raise InputError(f"{path}: has no left and right image. Name them {NAMES}.")
    if other := next((each for each in pairs if each and each != first), None):
        raise InputError(
            f"{path}: holds several pairs, such as {first[0].name} and {other[0].name}. "
            "Give one of the files, or all the left ones with --batch."
        )
    return first
