"""The check that every type makes before it saves."""

from pathlib import Path

from imgfw.data import Data
from imgfw.errors import InputError, nearest


def extension_for(data: Data, path: Path | str) -> str:
    """The lower-case extension of `path`, if `data` has that format."""
    extension = Path(path).suffix.lower()
    if extension not in data.formats:
        name = type(data).__name__
        raise InputError(f'{path}: {name} has no format "{extension}". {nearest(extension, data.formats)}')
    return extension
