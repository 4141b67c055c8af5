"""The `imgfw` command. Exit status: 0 done, 2 the user's input is wrong, 1 anything else."""

import errno
import json
import os
import re
import typing
from pathlib import Path
from typing import Any

import click

from imgfw import reference, runner
from imgfw.batch.running import run_batch
from imgfw.console import print_batch, print_result, print_row
from imgfw.errors import InputError
from imgfw.installation import OWN_PLUGINS, install_advice
from imgfw.output import FULL_DISK
from imgfw.pipeline.checker import Checker, find_pipeline
from imgfw.registry import installed_plugins
from imgfw.runtime import Device, thread_count
from imgfw.selection import is_still

_BAD_PATHS = (errno.EACCES, errno.EEXIST, errno.ENAMETOOLONG, errno.ENOTDIR, errno.EROFS)


def _as_changes(_context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if bare := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"{option.opts[0]} {bare[0]}: write it as STEP.PARAMETER=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)


def _as_choices(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, list[str]]:
    choices: dict[str, list[str]] = {}
    for pair in pairs:
        ((key, values),) = _as_changes(context, option, (pair,)).items()
        # Commas inside brackets belong to one value, as in [5,5],[9,9].
        choices.setdefault(key, []).extend(filter(None, map(str.strip, re.split(r",(?![^\[]*\])", values))))
    return choices


set_option = click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="STEP.KEY=VALUE",
    callback=_as_changes,
    help="Change a parameter, or swap a step with STEP.use=NAME. May be repeated.",
)
device_option = click.option(
    "--device", type=click.Choice(typing.get_args(Device)), default="auto", help="Default: the best present."
)
output_option = click.option(
    "-o", "--output", type=click.Path(path_type=Path), default="out", show_default=True, help="The output folder."
)
cache_option = click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")


class _Commands(click.Group):
    """imgfw's own commands and the plugins'."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(dict.fromkeys([*self.commands, *sorted(installed_plugins().commands)]))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        registry = installed_plugins()
        command = self.commands.get(cmd_name) or registry.commands.get(cmd_name)
        if command is None and not ctx.resilient_parsing:
            raise InputError(f'No command "{cmd_name}". {registry.why_missing(cmd_name, self.list_commands(ctx))}')
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(str(error), err=True)
            ctx.exit(2)
        except OSError as error:
            if error.errno in FULL_DISK:
                raise click.ClickException(f"The result could not be written: {error.strerror}.") from error
            if error.errno not in _BAD_PATHS or error.filename is None:
                raise
            click.echo(f"{error.filename}: {error.strerror}.", err=True)
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="imgfw")
def main() -> None:
    """Computational imaging from a folder of captures. Try: imgfw demo"""
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", str(thread_count()))


@main.command()
@click.argument("pipeline")
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@output_option
@set_option
@click.option("--vary", multiple=True, metavar="STEP.KEY=A,B", callback=_as_choices, help="Compare these values.")
@click.option("--batch", is_flag=True, help="Give each input its own folder, even one input or still images.")
@click.option("-j", "--jobs", type=int, help="Runs at once. Default: one a core, as far as memory goes.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster there, which must see the same files.")
@cache_option
@device_option
def run(
    pipeline: str,
    inputs: tuple[str, ...],
    output: Path,
    changes: dict[str, str],
    batch: bool,
    no_cache: bool,
    device: Device,
    **batching: Any,
) -> None:
    """Run a recipe or a pipeline file on each INPUT. Still images given together are one capture."""
    captures = _captures(pipeline, inputs, changes, batch)
    if not (batch or len(captures) > 1 or batching["vary"] or batching["scheduler"]):
        result = runner.run(pipeline, inputs, output, set=changes, cache=not no_cache, device=device)
        return print_result(result, output)
    done = run_batch(
        pipeline, captures, output, set=changes, cache=not no_cache, device=device, on_row=print_row, **batching
    )
    print_batch(done, output)
    click.get_current_context().exit(1 if done.failed else 0)


def _captures(pipeline: str, inputs: tuple[str, ...], changes: dict[str, str], batch: bool) -> list[runner.Input]:
    stills = [each for each in inputs if is_still(Path(each))]
    if batch or len(stills) < 2:
        return list(inputs)
    registry = installed_plugins()
    if not Checker(find_pipeline(pipeline, registry), (), changes, registry).takes_several_images():
        return list(inputs)
    if len(stills) < len(inputs):
        other = next(each for each in inputs if not is_still(Path(each)))
        raise InputError(
            f"{other}: is given among still images. For one capture, give only its images, or its folder. "
            "With --batch, each is an input."
        )
    click.echo(f"The {len(stills)} images are one capture. With --batch, each is an input.", err=True)
    return [stills]


@main.command()
@click.argument("plugin", required=False)
@output_option
@set_option
@cache_option
@device_option
def demo(plugin: str | None, output: Path, changes: dict[str, str], no_cache: bool, device: Device) -> None:
    """Run a plugin on simulated captures; with no PLUGIN, run each into a folder of its own."""
    installed = [name.removesuffix(".demo") for name in installed_plugins().recipes if name.endswith(".demo")]
    folders = {plugin: output} if plugin else {name: output / name for name in sorted(installed)}
    if not folders:
        raise InputError(" ".join(["No plugin with a demo is installed.", *map(install_advice, OWN_PLUGINS)]))
    for name, folder in folders.items():
        print_result(runner.run(f"{name}.demo", None, folder, set=changes, cache=not no_cache, device=device), folder)


@main.command()
@click.argument("pipeline")
@click.argument("input", required=False)
@set_option
def check(pipeline: str, input: str | None, changes: dict[str, str]) -> None:
    """Check a pipeline without running it."""
    runner.check(pipeline, input, set=changes)
    click.echo(f"{pipeline}: no faults.")


@main.command("list")
def list_all() -> None:
    """List the installed recipes and steps."""
    click.echo(reference.listing(installed_plugins()))
    for problem in installed_plugins().problems.values():
        click.echo(problem, err=True)


@main.command()
@click.argument("name")
def show(name: str) -> None:
    """Explain a step, or print a recipe's YAML to copy."""
    click.echo(reference.explanation(name, installed_plugins()))


@main.command()
def schema() -> None:
    """Print the JSON Schema of pipeline files, for editors."""
    click.echo(json.dumps(reference.pipeline_schema(installed_plugins()), indent=2))
