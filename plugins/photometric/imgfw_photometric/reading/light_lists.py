"""Lights from `.lp` files and from DiLiGenT's lists, matched to the photographs."""

from pathlib import Path

import numpy as np

from imgfw_photometric.reading.tables import read_rows
from imgfw_sdk import InputError, find_file, note
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.files.folders import stem_of
from imgfw_sdk.files.tables import text_lines

MOSTLY = 0.8  # If this share of the names match, the list is this capture's; otherwise it is another's.


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")


def _pairs(path: Path, names: list[str], files: list[Path]) -> list[tuple[int, Path]]:
    """Each photograph's row: by name, or else by order."""
    rows = {stem_of(name): row for row, name in enumerate(names)}
    found = [(rows[stem_of(file.name)], file) for file in files if stem_of(file.name) in rows]
    if len(found) >= MOSTLY * (len(files) if len(names) >= len(files) else len(names)):
        matched = {row for row, _ in found}
        if len(rows) < len(names) or len(matched) < len(found):
            raise InputError(
                f"{path}: one name stands for two rows or two images, so their lights cannot be told apart."
            )
        if surplus := [name for row, name in enumerate(names) if row not in matched]:
            note(f"{path.name} lists images that are not there, which were skipped: {_some(surplus)}.")
        if unlisted := [file.name for file in files if stem_of(file.name) not in rows]:
            note(f"Left out the images that {path.name} does not list: {_some(unlisted)}.")
        return found
    if len(names) != len(files):
        raise InputError(
            f"{path}: its {len(names)} lights cannot be matched to the {len(files)} images, by name or by order."
        )
    if any(names):
        note(f"The names in {path.name} are not these images', so its lights were taken in order.")
    return list(enumerate(files))


def _directions(path: Path, vectors: FloatArray) -> FloatArray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not lengths.any() or np.median(vectors[lengths[:, 0] > 0, 2]) <= 0:
        raise InputError(f"{path}: the lights are behind the object. The axes are x right, y up, z towards the camera.")
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def listed_lights(
    folder: Path, given: Path | None, files: list[Path]
) -> tuple[list[Path], FloatArray, FloatArray | None] | None:
    """The photographs that have a light, its direction and, where listed, its RGB intensity; None with no list."""
    lists = sorted(each for each in folder.iterdir() if each.suffix.lower() == ".lp" and each.name[0] != ".")
    path = given or find_file(folder, "light_directions.txt")
    if path is None and len(lists) > 1:
        raise InputError(
            f"{folder}: holds {_some([each.name for each in lists])}. Choose with --set scene.lights=FILE."
        )
    if (path := path or next(iter(lists), None)) is None:
        return None
    names, vectors = read_rows(path)
    intensities = None
    if path.parent == folder and path.name.lower() == "light_directions.txt":
        if order := find_file(folder, "filenames.txt"):
            names = [line.strip('\t"') for line in text_lines(order).values()]
        if strengths := find_file(folder, "light_intensities.txt"):
            intensities = read_rows(strengths)[1]
            if intensities.min() <= 0:
                raise InputError(f"{strengths}: an intensity is not positive.")
        for other, count in ((order, len(names)), (strengths, 0 if intensities is None else len(intensities))):
            if other and count != len(vectors):
                raise InputError(f"{other}: has {count} rows, but {path.name} has {len(vectors)}.")
    directions, pairs = _directions(path, vectors), _pairs(path, names, files)
    if unlit := [file.name for row, file in pairs if not vectors[row].any()]:
        note(f"Left out the images whose light is 0 0 0 in {path.name}: {_some(unlit)}.")
    rows, kept = [row for row, _ in pairs if vectors[row].any()], [file for row, file in pairs if vectors[row].any()]
    if len(kept) < 3:
        raise InputError(f"{path}: gives a light to {len(kept)} of the images; shape needs three or more.")
    return kept, directions[rows], None if intensities is None else intensities[rows].astype(np.float32)
