"""Lens settings from a text file beside the images: one row a frame."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from imgfw_sdk import InputError
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.files.folders import stem_of

METRES = {"m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "μm": 1e-6}
_QUANTITIES = {
    "dioptres": r"diopt|1/m",
    "nearness": r"nearness",
    "f_number": r"aperture|f.?(number|stop)",
    "distance": r"distance|^focus",
    "name": r"name|file|image|frame",
}
_UNITS = "|".join(METRES)
_UNIT = re.compile(rf"(?<![^\W_])({_UNITS})(?![^\W_])")
_NUMBER = re.compile(rf"(?:f/?)?([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|inf(?:inity)?) ?({_UNITS})?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_FILE_NAME = re.compile(r"(.*\.[a-z]\w{1,3})[\"']?\s+(.*)")
_LONGEST_LINE = 1000


class NoTableError(InputError):
    """The file holds no rows of settings at all."""


class _Row(NamedTuple):
    line: int
    cells: list[str]


def quantity_in(text: str) -> str | None:
    """What a column's heading, or a file's name, says that it holds."""
    return next((name for name, words in _QUANTITIES.items() if re.search(words, text.casefold())), None)


def _cells(line: str) -> list[str]:
    """A comma parts cells unless something else does, or it is the decimal mark of a lone number."""
    if _NUMBER.fullmatch(line):
        return [line]
    if separator := next((each for each in ";\t," if each in line), None):
        return [each.strip(" '") for each in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    name, rest = found.groups() if (found := _FILE_NAME.fullmatch(line)) else ("", line)
    return [name.strip("\"'")] * bool(name) + re.split(rf"\s+(?![(\[]|(?:{_UNITS}|distance)\b(?!_))", rest)


def _table(path: Path) -> tuple[list[str], list[_Row]]:
    """The headings, if there are any, and the rows. Titles above them, comments and empty lines are passed over."""
    headings, rows = list[str](), list[_Row]()
    for number, whole in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        line = re.sub(r"(^|\s)#.*", "", whole[:_LONGEST_LINE].casefold()).strip(" \t,;\x1a\0")
        cells = _cells(line)
        is_number = [bool(_NUMBER.fullmatch(each)) for each in cells]
        if line and (rows or (any(is_number) and (headings or all(is_number[1:])))):
            rows.append(_Row(number, cells))
        elif any(map(quantity_in, cells)) and (
            len(cells) == 1 or re.search(r"[;\t,_]", line) or all(map(quantity_in, cells))
        ):
            headings = cells
    if not rows:
        raise NoTableError(f"{path}: has no rows of numbers, in UTF-8.")
    return headings, rows


def _in_frame_order(path: Path, rows: list[_Row], column: int | None, names: tuple[str, ...]) -> list[_Row]:
    """By the names in `column`, or else as they stand."""
    named = {} if column is None else {stem_of(row.cells[column]): row for row in rows}
    stems = list(map(stem_of, names))
    missing = [name for name, stem in zip(names, stems, strict=True) if stem not in named]
    if len(named) == len(rows) and not missing:
        return [named[stem] for stem in stems]
    if len(missing) < len(names) and not all(each.isdigit() for each in named):
        raise InputError(f"{path}: " + (f"has no row for {missing[0]}." if missing else "names a frame twice."))
    if len(rows) != len(names):
        raise InputError(
            f"{path}: its {len(rows)} rows cannot be matched to the {len(names)} frames, by name or by order."
        )
    return rows


def _column(path: Path, heading: str, cells: dict[int, str]) -> tuple[FloatArray, bool]:
    """The numbers, in metres if they are lengths with a unit; and whether they are."""
    unit, values, units = next(iter(_UNIT.findall(heading)), None), [], []
    # 1,500 is unclear unless another row shows a decimal comma; 1.500 is if another row is a whole number of hundreds.
    unclear = "," * all(_THOUSANDS.match(each) for each in cells.values() if "," in each)
    unclear += "." * any(re.fullmatch(r"\d{3}", each) for each in cells.values())
    for line, cell in cells.items():
        if not (found := _NUMBER.fullmatch(cell)):
            raise InputError(f'{path}:{line}: "{cell[:60]}" is not a number.')
        if _THOUSANDS.fullmatch(found[1]) and found[1][-4] in unclear:
            raise InputError(f'{path}:{line}: "{cell}" may be thousands or a decimal. Write it without that mark.')
        values.append(float(found[1].replace(",", ".")))
        units.append(found[2] or unit or ("m" if np.isinf(values[-1]) else None))
    is_metric = all(units)
    return np.array(values) * [METRES[each] if is_metric and each else 1 for each in units], is_metric


def read_list(path: Path, names: tuple[str, ...]) -> dict[str, FloatArray]:
    """Any of "dioptres", "nearness", "f_number", "metres" and "distance" (in no known unit), for these frames."""
    headings, rows = _table(path)
    if not headings:
        own = path.stem.casefold() if quantity_in(path.stem) not in (None, "name") else "distance"
        first = rows[0].cells
        is_labelled = len(first) == 2 and (
            not _NUMBER.fullmatch(first[0]) or all(row.cells[0].isdigit() for row in rows)
        )
        headings = ["name"] * is_labelled + [own]
    for line, cells in rows:
        if len(cells) > len(headings):
            raise InputError(
                f"{path}:{line}: has {len(cells)} values. Name them above, as in: file, distance_m, f_number"
            )
        cells += [""] * (len(headings) - len(cells))
    columns = {
        quantity: index for index, each in reversed(list(enumerate(headings))) if (quantity := quantity_in(each))
    }
    rows, settings = _in_frame_order(path, rows, columns.pop("name", None), names), {}
    for quantity, index in columns.items():
        if not any(row.cells[index] for row in rows):
            continue
        values, is_metric = _column(path, headings[index], {line: cells[index] for line, cells in rows})
        settings["metres" if quantity == "distance" and is_metric else quantity] = values
    if not settings:
        raise NoTableError(f"{path}: has no column of distance, dioptres or f-number.")
    return settings
