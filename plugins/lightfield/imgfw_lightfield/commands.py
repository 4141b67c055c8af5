"""`imgfw lightfield ...`."""

from pathlib import Path

import click

from imgfw_lightfield.submission import write_submission
from imgfw_lightfield.training.settings import Settings
from imgfw_sdk.commands import output_option, set_option, training_command


@click.group()
def lightfield() -> None:
    """Train the light-field networks, or make a benchmark submission."""


@lightfield.command()
@click.argument("scenes", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--recipe", type=click.Choice(["lightfield.depth", "lightfield.fen"]), default="lightfield.depth")
@output_option
@set_option
def submit(scenes: tuple[Path, ...], recipe: str, output: Path, changes: dict[str, str]) -> None:
    """Write the disparity and runtime of SCENES for the 4D Light Field Benchmark."""
    write_submission(scenes, output, recipe, changes)
    click.echo(f"Wrote disp_maps and runtimes in {output}")


def _train(settings: Settings, output: Path, resume: bool) -> None:
    from imgfw_lightfield.training.run import train_network

    train_network(settings, output, resume)


lightfield.add_command(training_command(Settings, _train))
