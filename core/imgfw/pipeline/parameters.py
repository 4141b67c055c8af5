"""A step's parameters, from the file, the run's input and the user's changes."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from imgfw.pipeline.document import Source, parse_yaml
from imgfw.selection import Selection
from imgfw.steps import Step, takes_several_images


def typed_value(kind: type[Step], name: str, value: object) -> object:
    """A value from the command line: as typed if the parameter takes that, or else read as YAML."""
    if not isinstance(value, str) or name not in kind.model_fields:
        return value
    if value != "null":
        with suppress(ValidationError):
            return TypeAdapter(kind.model_fields[name].annotation or object).validate_python(value)
    return parse_yaml(value, Source(f"--set {name}", Path(), {}))


def _anchored(value: Any, folder: Path) -> Any:
    if isinstance(value, Path):
        with suppress(ValueError):  # Then no file has that name, which is told later.
            return Path(os.path.abspath(folder / os.path.expanduser(value)))
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: _anchored(each, folder) for name, each in value})
    if isinstance(value, dict):
        return {key: _anchored(each, folder) for key, each in value.items()}
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(_anchored(each, folder) for each in value)
    return value


def file_lists(kind: type[Step], values: dict[str, Any]) -> dict[str, list[Path]]:
    """The `values` that name several files where the step takes one folder of images."""
    folders = [key for key, field in kind.model_fields.items() if field.annotation in (Path, Path | None)]
    lists = {key: values[key] for key in folders if isinstance(values.get(key), list) and takes_several_images(kind)}
    named = (key for key, value in lists.items() if value and all(isinstance(each, str | Path) for each in value))
    return {key: list(map(Path, lists[key])) for key in named}


def with_absolute_paths(step: Step, folder: Path, typed: set[str], lists: dict[str, list[Path]]) -> Step:
    """`step` with its paths taken from `folder`, or from the working directory for the `typed` ones.

    Each of `lists` becomes a selection.
    """
    values = {key: _anchored(value, Path() if key in typed else folder) for key, value in (dict(step) | lists).items()}
    return step.model_copy(update=values | {key: Selection.of(values[key]) for key in lists})
