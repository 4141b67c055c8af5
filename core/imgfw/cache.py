"""Results of steps on disk, under keys that change with all that could change them."""

import os
import pickle
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from imgfw.errors import InputError
from imgfw.fingerprints import environment_hash, package_hash, value_hash
from imgfw.pipeline.plan import Node, paths_in
from imgfw.runtime import requested_device

DEFAULT_GIGABYTES = 2


def step_key(node: Node, upstream: dict[str, str | None], inputs: dict[Path, dict[str, str]]) -> str | None:
    """A step's key, from those of the steps before it and the hashes of the run's input files.

    None if the step, or one that feeds it, opts out of the cache.
    """
    kind = type(node.step)
    sources = {port: (upstream[link.step], link.port) for port, link in node.sources.items()}
    if not kind.cacheable or any(key is None for key, _ in sources.values()):
        return None
    # The class and its bases stand in the plugin and the core; the SDK lies between them.
    modules = {base.__module__ for base in kind.__mro__ if hasattr(base, "cacheable")} | {"imgfw_sdk"}
    return value_hash(
        {
            "step": [node.use, kind.__qualname__, node.step.model_dump(mode="json")],
            "files": [inputs[path] for path in paths_in(node.step)],
            "sources": sources,
            "code": [package_hash(module) for module in sorted(modules)],
            "machine": [requested_device(), environment_hash()],
        }
    )


class Cache:
    """One file a step. When they pass `limit` bytes, the least recently used go."""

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
                if os.path.getsize(partial) <= self._limit:
                    os.replace(partial, self._entry(key))
            finally:
                Path(partial).unlink(missing_ok=True)
            self._trim()

    def _trim(self) -> None:
        entries = [(each.stat(), each) for each in self._folder.glob("*.imgfw-*")]
        kept = 0
        for status, entry in sorted(entries, key=lambda pair: -pair[0].st_mtime_ns):
            kept += status.st_size
            if kept > self._limit:
                entry.unlink(missing_ok=True)
