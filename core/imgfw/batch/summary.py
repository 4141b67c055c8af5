"""A batch's own files: its tables, its plot and its index page."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from imgfw.batch.naming import variant_label
from imgfw.batch.plot import plot_of
from imgfw.batch.results import Batch, Row, Standing
from imgfw.fingerprints import BATCH_INDEX, REPORT
from imgfw.report import THUMBNAILS, write_page

SUMMARY, COMPARISON, PLOT = "summary.csv", "comparison.csv", "comparison.svg"


def _cell(value: object) -> object:
    """A value that no spreadsheet takes for a formula, even one that splits lines at semicolons or tabs."""
    if value is None or re.fullmatch(r"-?[\d.]+(e[+-]?\d+)?", str(value)):
        return float(f"{value:.9g}") if isinstance(value, float) else value
    return re.sub(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@])", r"\1'", str(value))


def _write_table(path: Path, rows: list[list[object]]) -> None:
    # Excel needs the byte-order mark to read other scripts, and most other readers are better off without it.
    is_plain = all(str(value).isascii() for row in rows for value in row)
    with path.open("w", encoding="utf-8" if is_plain else "utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file).writerows(map(_cell, row) for row in rows)


def _links(row: Row) -> tuple[str, str]:
    """The addresses of a run's report and its thumbnail, as far as it has them."""
    if row.status == "failed":
        return "", ""
    folder = quote(os.fsencode(row.name))
    return f"{folder}/{REPORT}", next((f"{folder}/{each}" for each in THUMBNAILS if (row.folder / each).exists()), "")


def _figure_names(tables: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for table in tables for name in table))


def comparison_table(standings: list[Standing]) -> list[list[object]]:
    """A header, and a line for each variant."""
    figures = _figure_names(each.figures for each in standings)
    header: list[object] = [*standings[0].variant, "scenes", "seconds", *figures]
    return [header, *([*s.variant.values(), s.scenes, s.seconds, *map(s.figures.get, figures)] for s in standings)]


def tally(batch: Batch) -> str:
    """How many runs ended in each way."""
    return ", ".join(f"{count:,} {status}" for status, count in sorted(Counter(r.status for r in batch.rows).items()))


def write_summary(folder: Path, batch: Batch, title: str, timed: list[str]) -> None:
    """Write the files into `folder`. `timed` names the steps whose seconds a comparison counts."""
    figures = _figure_names(row.figures for row in batch.rows)
    table: list[list[object]] = [["name", "input", *batch.rows[0].variant, "status", "seconds", *figures, "message"]]
    for row in batch.rows:
        input, values = ", ".join(map(str, row.input)), map(row.figures.get, figures)
        table.append([row.name, input, *row.variant.values(), row.status, row.seconds, *values, row.message])
    _write_table(folder / SUMMARY, table)
    if standings := batch.comparison:
        _write_table(folder / COMPARISON, comparison_table(standings))
    labels = [variant_label(each.variant) for each in standings]
    plots = [plot_of(standings, figure) for figure in _figure_names(each.figures for each in standings)]
    if plots:
        write_page(folder / PLOT, plot=plots[0], labels=labels)
    write_page(
        folder / BATCH_INDEX,
        title=title,
        tally=tally(batch),
        figures=figures,
        rows=[(row, *_links(row)) for row in batch.rows],
        standings=standings,
        labels=labels,
        plots=plots,
        timed=timed,
    )
