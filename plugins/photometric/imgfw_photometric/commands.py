"""`imgfw photometric ...`."""

from pathlib import Path

import click

from imgfw_photometric.training.settings import Settings
from imgfw_sdk.commands import training_command


@click.group()
def photometric() -> None:
    """Train the photometric network."""


def _train(settings: Settings, output: Path, resume: bool) -> None:
    from imgfw_photometric.training.run import train_network

    train_network(settings, output, resume)


photometric.add_command(training_command(Settings, _train))
