"""Which kind of clip a path holds."""

from pathlib import Path

from imgfw_flicker.types import Footage
from imgfw_sdk import FileFrames, InputError, image_files
from imgfw_sdk.files.folders import without_extras
from imgfw_sdk.files.images import READERS
from imgfw_sdk.transfer import Encoding


def read_footage(path: Path, rate: float | None, encoding: Encoding | None) -> Footage:
    """A folder of frames, a stack in one image file, or a video. `rate` and `encoding` overrule the files'."""
    if not path.exists():
        raise InputError(f"{path}: does not exist.")
    if path.is_dir() or path.suffix.lower() in READERS:
        files = without_extras(image_files(path)) if path.is_dir() else [path]
        return Footage(FileFrames(files, encoding), rate, encoding is not None)
    from imgfw_flicker.video.reading import VideoFrames

    frames = VideoFrames(path, encoding)
    return Footage(frames, rate or frames.rate, encoding is not None, frames.is_high_range)
