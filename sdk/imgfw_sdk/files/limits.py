"""The largest input that imgfw takes. Each limit is checked before the memory is asked for."""

from pathlib import Path

from imgfw.errors import InputError

MOST_PIXELS = 500_000_000
MOST_FRAMES = 100_000
MOST_TEXT_BYTES = 10_000_000


def require_pixels(path: Path, width: int, height: int) -> None:
    """Raise InputError unless a frame of this size, in the file `path`, is within the limit."""
    if not 0 < height * width <= MOST_PIXELS:
        raise InputError(f"{path}: is {width}×{height}; an image has from 1 to {MOST_PIXELS:,} pixels.")


def require_frames(path: Path, count: int) -> None:
    """Raise InputError if `count` frames, found so far in the file or folder `path`, are too many."""
    if count > MOST_FRAMES:
        raise InputError(f"{path}: holds over {MOST_FRAMES:,} frames. Give a part of them.")


def small_file(path: Path) -> bytes:
    """The contents of a list, a table or a file of settings."""
    try:
        with path.open("rb") as file:
            data = file.read(MOST_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error
    if len(data) > MOST_TEXT_BYTES:
        raise InputError(f"{path}: is over {MOST_TEXT_BYTES // 10**6} MB, too large for a list or for settings.")
    return data
