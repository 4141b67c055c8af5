"""A step's parameters, from the file, the run's input and the user's changes."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from imgfw.pipeline.document import Source, parse_yaml
from imgfw.steps import Step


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
        return Path(os.path.abspath(folder / os.path.expanduser(value)))
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: _anchored(each, folder) for name, each in value})
    if isinstance(value, dict):
        return {key: _anchored(each, folder) for key, each in value.items()}
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(_anchored(each, folder) for each in value)
    return value


def with_absolute_paths(step: Step, folder: Path, typed: set[str]) -> Step:
    """`step` with its paths taken from `folder`, or from the working directory for the `typed` ones."""
    return step.model_copy(update={k: _anchored(v, Path() if k in typed else folder) for k, v in step})
