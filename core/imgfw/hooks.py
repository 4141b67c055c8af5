"""What a plugin may offer, and what it may be told. Implement any of these with `@hookimpl`."""

from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

from imgfw.steps import Step

if TYPE_CHECKING:
    import click

hookspec = pluggy.HookspecMarker("imgfw")
hookimpl = pluggy.HookimplMarker("imgfw")


@hookspec
def imgfw_steps() -> dict[str, type[Step]] | None:
    """Step classes by their names in pipelines, such as "lightfield.read"."""


@hookspec
def imgfw_recipes() -> dict[str, Path] | None:
    """Pipeline files by name. `imgfw demo PLUGIN` runs the one named "PLUGIN.demo"."""


@hookspec
def imgfw_commands() -> "dict[str, click.Command] | None":
    """Commands to add to `imgfw`, by name."""


@hookspec
def imgfw_step_started(name: str, step: Step) -> None:
    """A pipeline's step is about to run, or to be taken from the cache."""


@hookspec
def imgfw_step_finished(name: str, step: Step, seconds: float) -> None:
    """A pipeline's step has its results."""
