"""Parts for a plugin's commands, so that they look and behave like imgfw's own."""

import types
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar

import click
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from imgfw.cli import device_option, output_option, set_option
from imgfw.errors import InputError
from imgfw.runtime import Device, use_device
from imgfw_sdk.learning.settings import TrainingSettings, option_name

__all__ = ["device_option", "output_option", "set_option", "training_command"]

S = TypeVar("S", bound=TrainingSettings)


def _option(name: str, field: FieldInfo) -> click.Option:
    kind: Any = field.annotation
    if isinstance(kind, types.UnionType):
        kind = typing.get_args(kind)[0]
    if typing.get_origin(kind) is Literal:
        kind = click.Choice(typing.get_args(kind))
    elif kind is Path:
        kind = click.Path(path_type=Path)
    default, text = field.default, field.description
    return click.Option(
        [option_name(name)], type=kind, is_flag=kind is bool or None, default=default, help=text, show_default=True
    )


def training_command(
    settings: type[S], train: Callable[[S, Path, bool], object], name: str = "train", extension: str = ".safetensors"
) -> click.Command:
    """A command with an option for each field of `settings`, which writes a file of that `extension`.

    It calls `train(settings, output, resume)`, which should import torch only then.
    """

    @click.command(name, help=settings.__doc__)
    @click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help=f"The {extension} to write.")
    @click.option("--resume", is_flag=True, help="Go on from the checkpoint of an interrupted run.")
    @device_option
    def command(output: Path, resume: bool, device: Device, **values: Any) -> None:
        try:
            chosen = settings(**values)
        except ValidationError as error:
            first = error.errors()[0]
            options, cause = map(option_name, map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
            raise InputError(": ".join([*options, cause])) from error
        with use_device(device):
            train(chosen, output, resume)
        click.echo(f"Wrote {output}")

    command.params += [_option(*each) for each in settings.model_fields.items()]
    return command
