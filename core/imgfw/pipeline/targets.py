"""Checks on the entries under `save:`."""

import inspect
import re
import typing
from pathlib import PurePosixPath
from typing import Any

from pydantic import ConfigDict, ValidationError, create_model

from imgfw.data import Data
from imgfw.errors import InputError, nearest
from imgfw.fingerprints import RECORD, REPORT
from imgfw.pipeline.document import complaints
from imgfw.pipeline.plan import INDEX, Target
from imgfw.ports import Port

LONGEST_NAME = 200  # In bytes; disks take 255 for each part.
_PART = re.compile(r'[^.\\:*?"<>|\x00-\x1f\ud800-\udfff][^\\:*?"<>|\x00-\x1f\ud800-\udfff]*(?<![. ])')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)  # On Windows, in any folder.


def _stays_inside(name: str) -> bool:
    """Whether `name` is a plain relative path on every system, with no hidden or parent part."""
    return all(_PART.fullmatch(part) and not _DEVICE.fullmatch(part) for part in name.split("/"))


def _checked_options(kind: type[Data], options: dict[str, Any]) -> dict[str, Any]:
    hints = typing.get_type_hints(kind.save)
    fields: dict[str, Any] = {
        name: (hints[name], each.default)
        for name, each in inspect.signature(kind.save).parameters.items()
        if each.kind is each.KEYWORD_ONLY
    }
    try:
        model = create_model("Options", __config__=ConfigDict(extra="forbid"), **fields)
        return model.model_validate(options).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise InputError(next(complaints(error, "option", list(fields)))[1]) from error


def checked_target(target: Target, port: Port, earlier: list[Target]) -> Target:
    """`target` with its options validated, if what `port` gives can be saved under its name."""
    name = target.name
    if not _stays_inside(name.removesuffix("/")):
        raise InputError('a name must stay inside the output folder, with "/" between parts that any system takes.')
    if len(name.encode()) > LONGEST_NAME or name.count(INDEX) > 1:
        raise InputError(f'a name has at most {LONGEST_NAME} bytes, and "{INDEX}" at most once.')
    others = [*earlier, *(Target(own, target.source, {}) for own in (RECORD, REPORT))]
    for other in others:
        if other.blocks(name) or target.blocks(other.name):
            raise InputError(f'it clashes with "{other.name}".')
    if port.many != (INDEX in name):
        raise InputError(f'{target.source} is {port}; "{INDEX}" belongs in the name of a list, and only there.')
    extension = "/" if name.endswith("/") else PurePosixPath(name).suffix.lower()
    options = target.options
    for kind in port.kinds:
        if not issubclass(kind, Data):
            raise InputError(f"figures are always saved, in {RECORD}.")
        if extension not in kind.formats:
            raise InputError(f'{kind.__name__} has no format "{extension}". {nearest(extension, kind.formats)}')
        options = options and _checked_options(kind, options)
    return Target(name, target.source, options)
