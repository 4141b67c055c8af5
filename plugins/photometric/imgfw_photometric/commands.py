"""`imgfw photometric ...`."""

from pathlib import Path

import click

from imgfw_photometric.training.settings import SearchSettings, Settings
from imgfw_sdk.commands import training_command


@click.group()
def photometric() -> None:
    """Train the photometric networks, and search for their cells."""


def _train(settings: Settings, output: Path, resume: bool) -> None:
    from imgfw_photometric.training.run import train_network

    train_network(settings, output, resume)


def _search(settings: SearchSettings, output: Path, resume: bool) -> None:
    from imgfw_photometric.training.search import search_cells

    search_cells(settings, output, resume)


photometric.add_command(training_command(Settings, _train))
photometric.add_command(training_command(SearchSettings, _search, "search", ".json"))
