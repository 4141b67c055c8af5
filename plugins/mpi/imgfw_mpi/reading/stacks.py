"""Reads a stack, and its lens settings from wherever they are."""

import re
from collections.abc import Iterator
from numbers import Real
from pathlib import Path

import numpy as np
from PIL.ExifTags import IFD, Base
from PIL.Image import Exif

from imgfw_mpi.reading.lists import quantity_in, read_list
from imgfw_sdk import FileFrames, FocusStack, InputError, image_files, note
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.files.folders import without_extras
from imgfw_sdk.files.tables import NoTableError
from imgfw_sdk.transfer import Encoding

MOST_FRAMES = 5000
_F_NUMBER = re.compile(r"(?<![a-z])f[_ ]?(\d{1,2}(?:[.,]\d)?)(?!\d)")
_LEAST = {"dioptres": -1e-9, "nearness": -np.inf, "f_number": 0}
_FOCUS = "dioptres", "nearness", "metres", "distance"


def _frames(path: Path, encoding: Encoding | None) -> FileFrames:
    files = without_extras(image_files(path)) if path.is_dir() else [path]
    if len(files) > MOST_FRAMES or len(frames := FileFrames(files, encoding)) > MOST_FRAMES:
        raise InputError(f"{path}: holds over {MOST_FRAMES:,} frames.")
    return frames


def _from_names(names: tuple[str, ...]) -> dict[str, FloatArray]:
    """F-numbers, as in f2.8.jpg. Without a fraction among them, f1, f2 and so on may just count the frames."""
    found = [_F_NUMBER.search(Path(name).stem.casefold()) for name in names]
    values = np.array([float(each[1].replace(",", ".")) for each in found if each])
    return {"f_number": values} if all(found) and (values % 1).any() else {}


def _from_exif(frames: FileFrames) -> dict[str, FloatArray]:
    rows = []
    for block in frames.exif:
        exif = Exif()
        exif.load(block or b"")
        values = map(exif.get_ifd(IFD.Exif).get, (Base.FNumber, Base.SubjectDistance))
        rows.append([float(each) if isinstance(each, Real) else 0 for each in values])
    f_numbers, metres = np.array(rows).T
    # Cameras report distance in coarse steps, which would put different frames at one place.
    is_exact = (metres > 0).all() and len(set(map(tuple, rows))) == len(rows) and np.ptp(metres) > 0
    return ({"f_number": f_numbers} if (f_numbers > 0).all() else {}) | ({"metres": metres} if is_exact else {})


def _from_lists_in(folder: Path, names: tuple[str, ...]) -> Iterator[dict[str, FloatArray]]:
    for file in sorted(folder.iterdir()):
        is_named = quantity_in(file.stem) or file.stem.casefold() == "settings"
        if is_named and file.suffix.lower() in (".txt", ".csv", ".tsv") and file.name[0] != ".":
            try:
                yield read_list(file, names)
            except NoTableError as error:
                note(f"Passed over {file.name}, which{str(error).removeprefix(f'{file}:')}")


def read_stack(
    path: Path, settings_file: Path | None, given: dict[str, FloatArray], encoding: Encoding | None
) -> FocusStack:
    """The stack at `path`. Settings that are `given` overrule a list's, and those overrule the EXIF's."""
    frames = _frames(path, encoding)
    lists = [read_list(settings_file, frames.names)] if settings_file else []
    if path.is_dir() and not settings_file and len(given) < 2:
        lists += _from_lists_in(path, frames.names)
    settings: dict[str, FloatArray] = {}
    for source in (_from_names(frames.names), _from_exif(frames), *lists, given):
        has_focus = any(name in source for name in _FOCUS)
        settings = {name: values for name, values in settings.items() if not (has_focus and name in _FOCUS)} | source
    for name, values in settings.items():
        if len(values) not in (1, len(frames)):
            raise InputError(f"{path}: has {len(frames)} frames, but {len(values)} values of {name} were given.")
        is_good = values > 0 if name in ("metres", "distance") else np.isfinite(values) & (values > _LEAST[name])
        if not is_good.all():
            advice = "" if name == "f_number" else " For a rail, give --set sharp.rail_step_mm=STEP."
            raise InputError(f"{path}: a value of {name} is not positive.{advice}")
        settings[name] = np.broadcast_to(values, len(frames)).astype(float)
    kind = next((name for name in _FOCUS if name in settings), None)
    focus = None if kind is None else settings[kind] if kind in _LEAST else 1 / settings[kind]
    return FocusStack(frames, focus, "1/m" if kind in ("dioptres", "metres") else "relative", settings.get("f_number"))
