"""Running a pipeline, from its file to its output folder."""

import errno
import functools
import math
import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeAlias

from pydantic_core import to_jsonable_python

from imgfw.cache import Cache, result_key
from imgfw.errors import InputError, nearest
from imgfw.execution import Outcome, execute
from imgfw.fingerprints import contents_hashes
from imgfw.installation import versions
from imgfw.output import OutputFolder
from imgfw.pipeline.checker import Checker, find_pipeline
from imgfw.pipeline.plan import INDEX, Plan
from imgfw.registry import Registry, installed_plugins
from imgfw.report import write_report
from imgfw.runtime import Device, requested_device, use_device
from imgfw.selection import is_still

Input: TypeAlias = str | Path | Iterable[str | Path]


@dataclass
class Result:
    """A finished run. `result["depth.disparity"]` is that port's value."""

    steps: dict[str, Outcome]
    files: list[Path] = field(default_factory=list)
    record: dict[str, Any] = field(default_factory=dict)
    """What went into run.json, but for the list of files."""

    def __getitem__(self, port: str) -> Any:
        ports = {f"{name}.{key}": value for name, step in self.steps.items() for key, value in step.outputs.items()}
        if port not in ports:
            raise KeyError(f'No output "{port}". {nearest(port, ports)}')
        return ports[port]

    @property
    def metrics(self) -> dict[str, dict[str, float]]:
        """Figures by step and name."""
        return {name: step.figures for name, step in self.steps.items() if step.figures}


def _save(plan: Plan, result: Result, folder: Path) -> None:
    for target in plan.targets:
        value = result[str(target.source)]
        items = [] if value is None else value if isinstance(value, list) else [value]
        for number, item in enumerate(items, 1):
            name = target.name.replace(INDEX, str(number))
            (folder / name if name.endswith("/") else (folder / name).parent).mkdir(parents=True, exist_ok=True)
            try:
                item.save(folder / name, **target.options)
            except OSError as error:
                if error.errno is None and "written" in str(error):  # So NumPy tells of a full disk.
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
                raise
    if not any(folder.glob("[!.]*")):
        absent = ", ".join(str(target.source) for target in plan.targets)
        skips = [f'Step "{name}": {step.notes[0]}' for name, step in result.steps.items() if step.status == "skipped"]
        raise InputError(" ".join([f"{plan.name}: nothing to save, as this input gives no {absent}.", *skips]))


@functools.cache
def _versions(owners: frozenset[str]) -> dict[str, str]:
    return versions(sorted({"imgfw", *owners}))


class Run:
    """One plan on its way to a result, which is saved in `output` if that is given."""

    def __init__(self, plan: Plan, output: str | Path | None, registry: Registry) -> None:
        self._plan, self._registry = plan, registry
        self._folder = None if output is None else OutputFolder.for_plan(Path(output), plan)

    @functools.cached_property
    def _hashes(self) -> dict[Path, dict[str, str]]:
        hashes: dict[Path, dict[str, str]] = {}
        try:
            for path in self._plan.paths:
                hashes.setdefault(path, {}).update(contents_hashes(path))
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be read ({error.strerror}).") from error
        return hashes

    def earlier_record(self) -> dict[str, Any]:
        """The output folder's run.json if that result is whole and this run would give it again; or else nothing."""
        record = self._folder.finished_record() if self._folder else {}
        return record if record.get("key") and record["key"] == result_key(self._plan, self._hashes) else {}

    def perform(self, cache: bool, thumbnail: bool = False, facts: Mapping[str, object] | None = None) -> Result:
        """Run the steps and save. A batch also wants a `thumbnail` file, and further `facts` in run.json."""
        with self._folder.staging() if self._folder else nullcontext() as stage:
            hashes = self._hashes if cache or stage else {}
            result = Result(execute(self._plan, self._registry, Cache.of_user() if cache else None, hashes))
            if self._folder and stage:
                _save(self._plan, result, stage)
                result.record = self._record(result) | dict(facts or {})
                write_report(stage, self._plan, result.steps, result.record, thumbnail)
                result.files = self._folder.publish(stage, result.record)
        return result

    def _record(self, result: Result) -> dict[str, Any]:
        return {
            "name": self._plan.name,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "key": result_key(self._plan, self._hashes),
            "pipeline": to_jsonable_python(self._plan.as_pipeline()),
            "device": requested_device(),
            "versions": _versions(frozenset(self._registry.owners[node.use] for node in self._plan.nodes.values())),
            "inputs": {str(path): files for path, files in self._hashes.items()},
            "steps": {
                name: {"status": step.status, "seconds": round(step.seconds, 4), "notes": step.notes}
                for name, step in result.steps.items()
            },
            "metrics": {
                step: {name: value if math.isfinite(value) else None for name, value in figures.items()}
                for step, figures in result.metrics.items()
            },
        }


def paths_of(input: Input | None) -> list[str | Path]:
    """An input as a list of paths."""
    return [] if input is None else [input] if isinstance(input, str | Path) else list(input)


def check(
    pipeline: str | Path,
    input: Input | None = None,
    *,
    set: Mapping[str, object] | None = None,
    registry: Registry | None = None,
) -> None:
    """Raise InputError, with a line for each fault, unless the pipeline is sound."""
    registry = registry or installed_plugins()
    Checker(find_pipeline(pipeline, registry), paths_of(input), set or {}, registry, needs_input=False).plan()


def run(
    pipeline: str | Path,
    input: Input | None = None,
    output: str | Path | None = None,
    *,
    set: Mapping[str, object] | None = None,
    cache: bool = True,
    device: Device | None = None,
    registry: Registry | None = None,
) -> Result:
    """Run a recipe or a pipeline file on `input`, and save its files in `output` if that is given.

    `input` is a path, or a list of the still images of one capture.
    `set` changes parameters or swaps steps: `{"depth.passes": 1}`, `{"depth.use": "lightfield.match"}`.
    """
    registry, paths = registry or installed_plugins(), paths_of(input)
    if len(paths) > 1 and not all(is_still(Path(each)) for each in paths):
        raise InputError("Only still images make one capture together. For several inputs, use imgfw.run_batch.")
    plan = Checker(find_pipeline(pipeline, registry), paths, set or {}, registry).plan()
    with use_device(device or requested_device()):
        return Run(plan, output, registry).perform(cache)
