"""Results of steps on disk, under keys that change with all that could change them."""

import math
import os
import pickle
import platform
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from imgfw.errors import InputError
from imgfw.fingerprints import environment_hash, package_hash, value_hash
from imgfw.pipeline.plan import Node, Plan, paths_in
from imgfw.runtime import requested_device

DEFAULT_GIGABYTES = 2
SLACK = 0.1  # The share of the limit that is written between two trims, since each looks at every entry.
BLOCK_BYTES = 4096


def _identity(node: Node, inputs: dict[Path, dict[str, str]]) -> dict[str, object]:
    """All that decides what a step makes of its inputs."""
    kind = type(node.step)
    # The class and its bases stand in the plugin and the core; the SDK lies between them.
    modules = {base.__module__ for base in kind.__mro__ if hasattr(base, "cacheable")} | {"imgfw_sdk"}
    return {
        "step": [node.use, kind.__qualname__, node.parameters],
        "files": [inputs[path] for path in paths_in(node.step)],
        "code": [environment_hash(), *map(package_hash, sorted(modules))],
        "device": requested_device(),
    }


def step_key(node: Node, upstream: dict[str, str | None], inputs: dict[Path, dict[str, str]]) -> str | None:
    """A step's key, from those of the steps before it and the hashes of the run's input files.

    None if the step, or one that feeds it, opts out of the cache.
    """
    sources = {port: (upstream[link.step], link.port) for port, link in node.sources.items()}
    if not node.step.cacheable or any(key is None for key, _ in sources.values()):
        return None
    best_device = [platform.node(), os.environ.get("CUDA_VISIBLE_DEVICES")]
    return value_hash([_identity(node, inputs), sources, best_device])


def result_key(plan: Plan, inputs: dict[Path, dict[str, str]]) -> str | None:
    """The key of a whole run, which is the same on each machine of a cluster. None if a step opts out."""
    steps = [_identity(each, inputs) for each in plan.nodes.values()]
    return value_hash([to_jsonable_python(plan.as_pipeline()), steps]) if plan.cacheable else None


class Cache:
    """One file a step. Before they pass `limit` bytes, the least recently used go."""

    def __init__(self, folder: Path, limit: float) -> None:
        self._folder, self._limit = folder, limit

    @classmethod
    def of_user(cls) -> "Cache":
        """The cache in IMGFW_CACHE_DIR or the system's usual place, of IMGFW_CACHE_GB gigabytes."""
        from platformdirs import user_cache_dir

        size = os.environ.get("IMGFW_CACHE_GB", DEFAULT_GIGABYTES)
        try:
            limit = float(size) * 1e9
        except ValueError as error:
            raise InputError(f'IMGFW_CACHE_GB is "{size}"; give a number, such as 0.5.') from error
        return cls(Path(os.environ.get("IMGFW_CACHE_DIR") or user_cache_dir("imgfw")), limit)

    def _entry(self, key: str) -> Path:
        return self._folder / f"{key}.imgfw-step"

    def get(self, key: str) -> Any | None:
        """What was put under `key`. A damaged entry counts as none."""
        with suppress(Exception), self._entry(key).open("rb") as file:
            value = pickle.load(file)
            os.utime(self._entry(key))
            return value
        return None

    def put(self, key: str, value: object) -> None:
        """Store `value` if it can be: a full disk or a type that does not pickle costs only time."""
        with suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            handle, partial = tempfile.mkstemp(".imgfw-partial", dir=self._folder)
            try:
                with open(handle, "wb") as file:
                    pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
                size = os.path.getsize(partial)
                if size <= self._limit * (1 - SLACK):
                    os.replace(partial, self._entry(key))
            finally:
                Path(partial).unlink(missing_ok=True)
            if self._tally(size) > self._limit * SLACK:
                self._trim()

    def _tally(self, size: int) -> int:
        """The bytes that all processes have written since the last trim. Each appends a mark a block."""
        with (self._folder / "written.tally").open("ab") as file:
            file.write(b"." * math.ceil(size / BLOCK_BYTES))
            return file.tell() * BLOCK_BYTES

    def _trim(self) -> None:
        (self._folder / "written.tally").write_bytes(b"")
        entries = []
        for entry in self._folder.glob("*.imgfw-*"):
            with suppress(OSError):  # Another run may be trimming too.
                entries.append((entry.stat(), entry))
        kept = 0
        for status, entry in sorted(entries, key=lambda pair: -pair[0].st_mtime_ns):
            kept += status.st_size
            if kept > self._limit * (1 - SLACK):
                with suppress(OSError):
                    entry.unlink()
