"""What the command line prints of a run or a batch."""

from pathlib import Path

import click

from imgfw.batch.results import Batch, Row
from imgfw.batch.summary import SUMMARY, comparison_table, tally
from imgfw.fingerprints import BATCH_INDEX, REPORT
from imgfw.report import figure_text
from imgfw.runner import Result


def print_result(result: Result, output: Path) -> None:
    """A run's notes and figures, and where its files are."""
    for name, step in result.steps.items():
        for note in step.notes:
            click.echo(f"{name}: {note}")
        if step.figures:
            click.echo(f"{name}: " + ", ".join(f"{key} {figure_text(value)}" for key, value in step.figures.items()))
    names = dict.fromkeys(path.relative_to(output).parts[0] for path in result.files)
    click.echo(f"Wrote {', '.join(names)} in {output}. Open {output / REPORT}")


def print_row(row: Row, number: int, total: int) -> None:
    """A line of progress."""
    click.echo(f"[{number}/{total}] {row.name}: {row.status}. {row.message}".rstrip(), err=True)


def print_batch(batch: Batch, output: Path) -> None:
    """How the variants compare, how the runs ended, and where the summary is."""
    lines = comparison_table(batch.comparison) if batch.comparison else []
    table = [[figure_text(each) if isinstance(each, float | None) else str(each) for each in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        click.echo("  ".join(map(str.ljust, cells, widths)).rstrip())
    click.echo(f"{tally(batch)}. Wrote {SUMMARY} in {output}. Open {output / BATCH_INDEX}")
