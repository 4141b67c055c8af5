"""`imgfw mpi ...`."""

from pathlib import Path

import click

from imgfw_mpi.training.settings import Settings
from imgfw_sdk.commands import training_command


@click.group()
def mpi() -> None:
    """Train the focus-stacking network."""


def _train(settings: Settings, output: Path, resume: bool) -> None:
    from imgfw_mpi.training.run import train_network

    train_network(settings, output, resume)


mpi.add_command(training_command(Settings, _train))
