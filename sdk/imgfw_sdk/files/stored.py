"""JSON files that users keep, each with the version of its format."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from imgfw.errors import InputError
from imgfw_sdk.files.limits import small_file


class Stored(BaseModel):
    """A subclass's default `format` is the latest that it reads."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    format: int = 1


S = TypeVar("S", bound=Stored)


def read_stored(kind: type[S], path: Path) -> S:
    """The contents of a file."""
    data = small_file(path)
    try:
        contents = json.loads(data)
        if (version := Stored.model_validate(contents).format) <= kind.model_fields["format"].default:
            return kind.model_validate(contents)
    except ValidationError as error:
        first = error.errors()[0]
        place, cause = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise InputError(": ".join(filter(None, (str(path), place, cause))) + ".") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not a readable JSON file ({error}).") from error
    raise InputError(f"{path}: format {version} is from a later imgfw. Upgrade imgfw.")
