"""Reading and writing any image file at full depth, with errors that name the file."""

import dataclasses
import importlib
import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import numpy as np

from imgfw.errors import InputError
from imgfw_sdk.arrays import Array
from imgfw_sdk.files.header import Header
from imgfw_sdk.files.limits import require_frames, require_pixels

RAW_EXTENSIONS = (".dng", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".raf", ".orf", ".rw2", ".pef", ".srw")
READERS = {
    **dict.fromkeys((".png", ".jpg", ".jpeg"), "png_jpeg"),
    **dict.fromkeys((".tif", ".tiff"), "tiff"),
    ".pfm": "pfm",
    ".pgm": "pgm",
    ".npy": "npy",
    **dict.fromkeys(RAW_EXTENSIONS, "raw"),
}


def reads_raw() -> bool:
    """Whether the extra for camera raw is installed."""
    return importlib.util.find_spec("rawpy") is not None


@contextmanager
def _reader(path: Path) -> Iterator[ModuleType]:
    name = READERS.get(path.suffix.lower())
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder, not an image' if path.is_dir() else 'no such file'}.")
    if name is None:
        raise InputError(f"{path}: not an image format that imgfw reads: PNG, JPEG, TIFF, PGM, PFM, .npy, camera raw.")
    if name == "raw" and not reads_raw():
        raise InputError(f"{path}: camera raw needs the extra imgfw[raw]: pip install rawpy")
    reader = importlib.import_module(f"imgfw_sdk.files.{name}")
    try:
        yield reader
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each library has its own errors for a bad file.
        cause = " ".join(str(error).split()).rstrip(".") if path.stat().st_size else "it is empty"
        raise InputError(f"{path}: cannot be read, and may be truncated or damaged ({cause}).") from error


def read_header(path: Path) -> Header:
    """What a file holds, without decoding it. Its type is uint8, uint16 or float32."""
    with _reader(path) as reader:
        header: Header = reader.read_header(path)
    height, width, channels = header.shape
    require_pixels(path, width, height)
    require_frames(path, header.pages)
    dtype = {"b1": np.uint8, "u1": np.uint8, "u2": np.uint16}.get(header.dtype.str[1:], np.float32)
    if dtype is np.float32 and header.dtype.kind != "f":
        raise InputError(f"{path}: holds {header.dtype}. Save it as unsigned 8 or 16 bits, or as floats.")
    # A profile for other channels, such as CMYK's, would spoil the files that it went on to.
    fits = header.profile and header.profile[16:20] == (b"RGB " if channels == 3 else b"GRAY")
    return dataclasses.replace(header, dtype=np.dtype(dtype), profile=header.profile if fits else None)


def read_pixels(path: Path, header: Header, page: int = 0) -> Array:
    """One page as stored, upright and without alpha, (H, W, 1 or 3)."""
    with _reader(path) as reader:
        place = header.offsets[page] if header.offsets else page
        pixels = np.atleast_3d(reader.read_page(path, place))[..., : header.shape[2]]
        if pixels.shape != header.shape:
            raise ValueError(f"its pixels are {pixels.shape}, but its header said {header.shape}")
    if pixels.dtype == bool:
        pixels = pixels * np.uint8(255)
    return np.ascontiguousarray(header.upright(pixels), header.dtype)


def write_values(path: Path, values: Array) -> None:
    """Write (H, W, 1 or 3) values as they are: floats to .pfm, any type to .tif or .npy."""
    from imgfw_sdk.files import pfm

    if path.suffix.lower() == ".pfm":
        pfm.write(path, values)
    elif path.suffix.lower() == ".npy":
        with path.open("wb") as file:
            np.save(file, values if values.shape[2] > 1 else values[..., 0])
    else:
        from imgfw_sdk.files import tiff

        tiff.write(path, values)
