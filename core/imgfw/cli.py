"""The `imgfw` command. Exit status: 0 done, 2 the user's input is wrong, 1 anything else."""

import errno
import json
import typing
from pathlib import Path
from typing import Any

import click

from imgfw import reference, runner
from imgfw.errors import InputError
from imgfw.installation import OWN_PLUGINS, install_advice
from imgfw.pipeline.targets import REPORT
from imgfw.registry import installed_plugins
from imgfw.report import figure_text
from imgfw.runtime import Device

_BAD_PATHS = (errno.EACCES, errno.EEXIST, errno.ENAMETOOLONG, errno.ENOTDIR, errno.EROFS)


def _as_changes(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if bare := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"--set {bare[0]}: write it as STEP.PARAMETER=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)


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
            if error.errno == errno.ENOSPC:
                raise click.ClickException(str(error)) from error
            if error.errno not in _BAD_PATHS or error.filename is None:
                raise
            click.echo(f"{error.filename}: {error.strerror}.", err=True)
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="imgfw")
def main() -> None:
    """Computational imaging from a folder of captures. Try: imgfw demo"""


def _print(result: runner.Result, output: Path) -> None:
    for name, step in result.steps.items():
        for note in step.notes:
            click.echo(f"{name}: {note}")
        if step.figures:
            click.echo(f"{name}: " + ", ".join(f"{key} {figure_text(value)}" for key, value in step.figures.items()))
    names = dict.fromkeys(path.relative_to(output).parts[0] for path in result.files)
    click.echo(f"Wrote {', '.join(names)} in {output}. Open {output / REPORT}")


@main.command()
@click.argument("pipeline")
@click.argument("input", required=False)
@output_option
@set_option
@cache_option
@device_option
def run(
    pipeline: str, input: str | None, output: Path, changes: dict[str, str], no_cache: bool, device: Device
) -> None:
    """Run a recipe or a pipeline file on INPUT."""
    _print(runner.run(pipeline, input, output, set=changes, cache=not no_cache, device=device), output)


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
        _print(runner.run(f"{name}.demo", None, folder, set=changes, cache=not no_cache, device=device), folder)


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
