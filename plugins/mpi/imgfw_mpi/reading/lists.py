"""Lens settings from a text file beside the images: one row a frame."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path

from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.files.tables import NoTableError, Table, read_table

_COLUMNS = {
    "dioptres": r"diopt|1/m",
    "nearness": r"nearness",
    "f_number": r"aperture|f.?(number|stop)",
    "distance": r"distance|^focus",
    "name": r"name|file|image|frame",
}


def quantity_in(stem: str) -> str | None:
    """The lens setting that a file's name says it holds."""
    return next((key for key, words in _COLUMNS.items() if key != "name" and re.search(words, stem.casefold())), None)


def _headed_by_its_name(table: Table) -> Table:
    """A file's name can stand for the heading of its one quantity, and give its unit, as in distances_mm.txt."""
    stem = unicodedata.normalize("NFKC", table.path.stem).casefold()
    if table.headings:
        unit = "".join(re.findall(r"distances?.(\w?m)$", stem))
        return replace(table, headings=[f"{each} {unit}" for each in table.headings])
    labels = [row.cells[0] for row in table.rows if len(row.cells) > 1]
    is_labelled = labels and (all(map(str.isdigit, labels)) or not re.fullmatch(r"[\d.,]+", labels[0]))
    return table.headed(**({"name": ""} if is_labelled else {}), **{quantity_in(stem) or "distance": stem})


def read_list(path: Path, names: tuple[str, ...]) -> dict[str, FloatArray]:
    """Any of "dioptres", "nearness", "f_number", "metres" and "distance" (in no known unit), for these frames."""
    table = _headed_by_its_name(read_table(path, _COLUMNS))
    quantities = [each for each in table.columns if each != "name" and any(table.texts(each))]
    if not quantities:
        raise NoTableError(f"{path}: has no column of distance, dioptres or f-number.")
    table = table.for_frames(names)
    settings = {each: table.numbers(each) for each in quantities if each != "distance"}
    if "distance" in quantities:
        values, is_metric = table.lengths("distance")
        settings["metres" if is_metric else "distance"] = values
    return settings
