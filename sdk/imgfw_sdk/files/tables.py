"""Small tables of numbers as people save or type them: CSV, and lists with a value or a few a line.

Cells are parted by semicolons, tabs, commas or spaces, and a number may have a decimal comma. Titles, comments,
empty rows and totals at the foot are passed over. Each fault is an InputError that gives the file and the line.
"""

import csv
import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from imgfw.errors import InputError
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.files.folders import stem_of
from imgfw_sdk.files.limits import small_file

METRES = {"m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "μm": 1e-6}
MOST_TITLE_LINES = 50

_UNITS = "|".join(METRES)
_UNIT = re.compile(rf"(?<![^\W_])({_UNITS})(?![^\W_])")
_NUMBER = re.compile(rf"(?:f/?)?([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|inf(?:inity)?) ?({_UNITS})?", re.I)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_AFTER_FILE_NAME = re.compile(r"(.*\.[a-z]\w{1,3}[\"']?) (.*)", re.I)
_BETWEEN_WORDS = re.compile(rf"(?<!\bfocus(?= distance\b))(?<!\blens(?= position\b)) (?![(\[]|(?:{_UNITS})\b)", re.I)
_ROW_OF_UNITS = re.compile(rf"(?:[\s,;\"-]|{_UNITS}|[(\[][^()\[\]]*[)\]])+", re.I)
_SUMMARY = re.compile(
    r"(?:grand |sub)?(?:totals?|sums?|mean|average|avg|median|min(?:imum)?|max(?:imum)?|count|std? ?dev)[ .:=]*",
    re.I,
)


class NoTableError(InputError):
    """The file holds no rows of numbers at all."""


class Row(NamedTuple):
    """The cells of one line of a file."""

    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """`columns` has the index of each column that the `headings` name. Both are empty if the file has no headings."""

    path: Path
    rows: list[Row]
    headings: list[str]
    columns: dict[str, int]

    def headed(self, **headings: str) -> Self:
        """The table with these columns in this order, each as `name=heading`, for a file that has no headings."""
        if row := next((each for each in self.rows if len(each.cells) > len(headings)), None):
            raise InputError(f"{self.path}:{row.line}: has {len(row.cells)} values. Name them above, in a heading row.")
        return replace(self, headings=list(headings.values()), columns=dict(zip(headings, itertools.count())))

    def texts(self, column: str) -> list[str]:
        """A column's cells."""
        if column not in self.columns:
            raise InputError(f'{self.path}: has no column "{column}". Name the columns in a heading row.')
        return ["".join(row.cells[self.columns[column] :][:1]) for row in self.rows]

    def _values(self, column: str, are_lengths: bool) -> Iterator[tuple[float, str | None]]:
        """Each number, and the unit beside it."""
        cells, unclear = self.texts(column), self._unclear_marks(column)
        for row, cell in zip(self.rows, cells, strict=True):
            place, found = f'{self.path}:{row.line}: "{cell[:60]}"', _NUMBER.fullmatch(cell)
            value = float(found[1].replace(",", ".")) if found else np.nan
            if not found or (not are_lengths and (found[2] or np.isinf(value))):
                raise InputError(f"{place} is not a number, but {column} needs one.")
            if _THOUSANDS.fullmatch(found[1]) and found[1][-4] in unclear:
                raise InputError(f"{place} may be thousands or a decimal. Write it without that mark.")
            yield value, found[2] and found[2].lower()

    def _unclear_marks(self, column: str) -> str:
        """Unless a number shows that its mark is decimal, 1,500 is unclear; so is 1.500 in a column with 900."""
        numbers = (found[1] for row in self.rows for found in map(_NUMBER.fullmatch, row.cells) if found)
        decimals = "".join(each for each in numbers if not _THOUSANDS.fullmatch(each))
        has_hundreds = any(re.fullmatch(r"\d{3}", each) for each in self.texts(column))
        return "".join(mark for mark in "," + "." * has_hundreds if mark not in decimals)

    def numbers(self, column: str) -> FloatArray:
        """A column of finite numbers."""
        return np.array([value for value, _ in self._values(column, are_lengths=False)])

    def lengths(self, column: str) -> tuple[FloatArray, bool]:
        """A column of lengths, which may be "inf", and whether they are in metres: if cells or heading have a unit."""
        values, own = zip(*self._values(column, are_lengths=True), strict=True)
        usual = next(iter(_UNIT.findall(self.headings[self.columns[column]])), None)
        if not (usual or any(own)):
            return np.array(values), False
        for row, value, unit in zip(self.rows, values, own, strict=True):
            if not (unit or usual or np.isinf(value)):
                raise InputError(f"{self.path}:{row.line}: this {column} has no unit, but others have one.")
        return np.array(values) * [METRES[unit or usual or "m"] for unit in own], True

    def for_frames(self, names: Sequence[str], column: str = "name") -> Self:
        """A row for each of the frames called `names`: by the names in `column`, or else in the file's order."""
        named = dict(zip(map(stem_of, self.texts(column)), self.rows, strict=True)) if column in self.columns else {}
        missing = [name for name in names if stem_of(name) not in named]
        if len(named) == len(self.rows) and not missing:
            return replace(self, rows=[named[stem_of(name)] for name in names])
        if len(missing) < len(names) and not all(each.isdigit() for each in named):
            raise InputError(
                f"{self.path}: " + (f"has no row for {missing[0]}." if missing else "names a frame twice.")
            )
        if len(self.rows) != len(names):
            raise InputError(
                f"{self.path}: its {len(self.rows)} rows cannot be matched to the {len(names)} frames, "
                "by name or by order."
            )
        return self


def text_lines(path: Path) -> dict[int, str]:
    """A UTF-8 file's lines by their numbers, without comments and empty rows, and with plain spaces and digits."""
    text = unicodedata.normalize("NFKC", small_file(path).decode("utf-8-sig", "replace")).replace("\u2212", "-")
    lines = (re.sub(r"^#.*|\s#(?!\d).*", "", each.lstrip(" ")).rstrip(" \t,;\x1a\0") for each in text.splitlines())
    return {number: line for number, line in enumerate(lines, 1) if line.strip(' \t,;"`')}


def _cells(line: str, separator: str = "") -> list[str]:
    """With no `separator` in the line, a comma parts cells unless it is a decimal mark between spaces."""
    words = " ".join(line.split())
    name, rest = found.groups() if (found := _AFTER_FILE_NAME.fullmatch(words)) else ("", words)
    cells = [name] * bool(name) + _BETWEEN_WORDS.split(rest)
    if not separator or separator not in line:
        is_spaced = _NUMBER.fullmatch(cells[-1].strip('"')) and not "".join(cells[-2:-1]).endswith(",")
        separator = ";" if ";" in line else "," if "," in line and not is_spaced else ""
    if separator:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [each.strip(" \t\"'") for each in cells]


def _separator(heading: str) -> str:
    """A comma with a space after it may be a title's, and says nothing of the rows."""
    return next((each[0] for each in (";", "\t", ",(?! )") if re.search(each, heading)), "")


def _named(headings: list[str], columns: Mapping[str, str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for index, heading in enumerate(headings):
        if name := next((name for name, words in columns.items() if re.search(words, heading)), None):
            found.setdefault(name, index)
    return found


def _likeness_to_headings(line: str, columns: Mapping[str, str]) -> int:
    """How many of the `columns` a line names; none if it holds a number, or reads as a sentence."""
    cells = _cells(line.casefold(), _separator(line))
    count = len(_named(cells, columns))
    is_sentence = count < len(cells) and not (_separator(line) or "_" in line or ("," in line and count > 1))
    return 0 if is_sentence or any(map(_NUMBER.fullmatch, cells)) else count


def _heading_line(lines: dict[int, str], columns: Mapping[str, str], least: int) -> int:
    """The number of the line that names the most columns, and the last of those that stand together; 0 if none."""
    chosen, most, rows = 0, least - 1, 0
    for number, line in list(lines.items())[:-1][:MOST_TITLE_LINES]:
        count = _likeness_to_headings(line, columns)
        if count > most or (count == most and chosen and not rows):
            chosen, most, rows = number, count, 0
        rows += bool(_NUMBER.fullmatch(_cells(line)[-1]))
    return chosen


def _is_title(cells: list[str], least_numbers: int) -> bool:
    is_about_a_file = len(cells) > 1 and _AFTER_FILE_NAME.fullmatch(cells[0] + " ") and _NUMBER.fullmatch(cells[1])
    ends_in_numbers = len(cells) >= least_numbers and all(map(_NUMBER.fullmatch, cells[-least_numbers:]))
    return not (is_about_a_file or ends_in_numbers)


def _is_summary(row: Row) -> bool:
    """Whether the row begins with a spreadsheet's label, such as "Total", and has only numbers after it."""
    cells = list(filter(None, row.cells))
    label = list(itertools.takewhile(lambda cell: not _NUMBER.fullmatch(cell), cells))
    return bool(_SUMMARY.fullmatch(" ".join(label))) and all(map(_NUMBER.fullmatch, cells[len(label) :]))


def _without_summaries(rows: list[Row]) -> list[Row]:
    """If all rows are so labelled, the labels are their names."""
    return list(itertools.dropwhile(_is_summary, reversed(rows)))[::-1] or rows


def _table(path: Path, columns: Mapping[str, str], least_numbers: int) -> Table:
    lines = text_lines(path)
    if not (top := _heading_line(lines, columns, least_numbers)):
        every = (Row(number, _cells(line)) for number, line in lines.items())
        rows = list(itertools.dropwhile(lambda row: _is_title(row.cells, least_numbers), every))
        return Table(path, _without_summaries(rows), [], {})
    separator = _separator(lines[top])
    headings = _cells(lines[top].casefold(), separator)
    named = _named(headings, columns)
    rows = _without_summaries([Row(number, _cells(line, separator)) for number, line in lines.items() if number > top])
    if _ROW_OF_UNITS.fullmatch(lines[rows[0].line]):
        units = rows.pop(0).cells
        headings = [f"{each} {unit}".casefold() for each, unit in itertools.zip_longest(headings, units, fillvalue="")]
    if row := next((each for each in rows if any(each.cells[len(headings) :])), None):
        raise InputError(
            f"{path}:{row.line}: has {len(row.cells)} values, but line {top} has {len(headings)} headings."
        )
    return Table(path, rows, headings, named)


def read_table(path: Path, columns: Mapping[str, str], least_numbers: int = 1) -> Table:
    """The table in a file. `columns` has, for each name, a regular expression to find in a lower-case heading.

    Headings name at least `least_numbers` columns. With none, the rows begin at the first line that ends in that many
    numbers.

        table = read_table(path, {"position": "position", "name": "file|name"}).for_frames(frames.names)
        positions = table.numbers("position")
    """
    try:
        table = _table(path, columns, least_numbers)
    except csv.Error as error:
        raise InputError(f"{path}: is not a table ({error}).") from error
    if not any(_NUMBER.fullmatch(cell) for row in table.rows for cell in row.cells):
        what = "rows of numbers" if least_numbers == 1 else f"lines that end in {least_numbers} numbers"
        raise NoTableError(f"{path}: has no {what}, in UTF-8.")
    return table
