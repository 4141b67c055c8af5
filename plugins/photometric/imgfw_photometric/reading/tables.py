"""Tables of three numbers a row: lists of lights, and camera matrices."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from imgfw_sdk import InputError
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.files.tables import Row, read_table

_COLUMNS = {axis: rf"(?<![a-z])l?{axis}(?![a-z])" for axis in "xyz"} | {"name": "name|file|image|photo"}
_FOURTH_NUMBER = re.compile(r"\.[a-z]\w{1,3} [-+.,\d]|^[-+]?\d*[.,]\d+( |$)", re.IGNORECASE)  # A whole one may count.


def _name_and_three(path: Path, row: Row) -> Row:
    """A name may have spaces in it, so it is all that stands before the last three cells."""
    name = " ".join(row.cells[:-3])
    if _FOURTH_NUMBER.search(name):
        raise InputError(f"{path}:{row.line}: has more than three numbers. Name the columns x, y and z above.")
    if len(row.cells) < 3 or not re.match(r"[-+.,\d]", row.cells[-3]):
        raise InputError(f'{path}:{row.line}: "{" ".join(row.cells)[:60]}" does not end in three numbers.')
    return Row(row.line, [name, *row.cells[-3:]])


def read_rows(path: Path) -> tuple[list[str], FloatArray]:
    """Each row's name, which may be empty, and its numbers, (N, 3): the columns x, y and z, or else the last three."""
    table = read_table(path, _COLUMNS, least_numbers=3)
    if not table.columns.keys() >= set("xyz"):
        rows = [_name_and_three(path, row) for row in table.rows]
        table = replace(table, rows=rows).headed(name="", x="", y="", z="")
    names = table.texts("name") if "name" in table.columns else [""] * len(table.rows)
    return names, np.stack([table.numbers(axis) for axis in "xyz"], 1)
