"""Hashes of files, folders and the installed software."""

import functools
import hashlib
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from imgfw.runtime import progress, thread_count
from imgfw.selection import Selection

STAGING_PREFIX = ".imgfw-"
RECORD, REPORT = "run.json", "report.html"
BATCH_RECORD, BATCH_INDEX = "batch.json", "index.html"


def file_hash(path: Path) -> str:
    """SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_hashes(files: list[Path], label: str) -> list[str]:
    """SHA-256 of each file, on all cores."""
    with ThreadPoolExecutor(thread_count()) as workers:
        return list(progress(workers.map(file_hash, files), f"Hashing {label}", len(files)))


def value_hash(value: object) -> str:
    """SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def is_result_folder(folder: Path) -> bool:
    """Whether imgfw has written, or is writing, a result in `folder`."""
    pairs = (RECORD, REPORT), (BATCH_RECORD, BATCH_INDEX)
    finished = any((folder / record).exists() and (folder / page).exists() for record, page in pairs)
    return finished or any(folder.glob(STAGING_PREFIX + "*"))


def files_under(folder: Path) -> list[Path]:
    """The files in and below `folder`, but for hidden ones, byte code and result folders."""
    files, seen = [], set()
    for root, folders, names in os.walk(folder, followlinks=True):
        seen.add(Path(root).resolve())
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith((".", "__pycache__"))
            and Path(root, name).resolve() not in seen
            and not is_result_folder(Path(root, name))
        )
        files += [Path(root, name) for name in sorted(names) if not name.startswith(".")]
    return [file for file in files if file.is_file()]


def contents_hashes(path: Path) -> dict[str, str]:
    """The hash of a file, or of each file under a folder, by relative name."""
    if not path.is_dir():
        return {path.name: file_hash(path)}
    files = path.files() if isinstance(path, Selection) else files_under(path)
    names = (file.relative_to(path).as_posix() for file in files)
    return dict(zip(names, file_hashes(files, path.name), strict=True))


@functools.cache
def package_hash(module: str) -> str:
    """A hash of the files of the top-level package that holds `module`, weights included.

    Versions would not do: an editable install changes without them.
    """
    package = sys.modules.get(module.partition(".")[0])
    places = getattr(package, "__path__", None) or [getattr(package, "__file__", None)]
    return value_hash([contents_hashes(Path(place)) for place in places if place])


@functools.cache
def environment_hash() -> str:
    """A hash of the versions of Python and of every installed library."""
    libraries = {each.name for folder in sys.path for each in Path(folder).glob("*.*-info")}
    return value_hash([sorted(libraries), sys.version])
