"""Running a pipeline, from its file to its output folder."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from imgfw.cache import Cache
from imgfw.errors import InputError, nearest
from imgfw.execution import Outcome, execute
from imgfw.fingerprints import contents_hashes
from imgfw.installation import versions
from imgfw.output import OutputFolder
from imgfw.pipeline.checker import Checker
from imgfw.pipeline.plan import INDEX, Plan
from imgfw.pipeline.targets import REPORT
from imgfw.registry import Registry, installed_plugins
from imgfw.report import render_report
from imgfw.runtime import Device, requested_device, use_device


@dataclass
class Result:
    """A finished run. `result["depth.disparity"]` is that port's value."""

    steps: dict[str, Outcome]
    files: list[Path] = field(default_factory=list)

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
            item.save(folder / name, **target.options)
    if not any(folder.iterdir()):
        absent = ", ".join(str(target.source) for target in plan.targets)
        skips = [f'Step "{name}": {step.notes[0]}' for name, step in result.steps.items() if step.status == "skipped"]
        raise InputError(" ".join([f"{plan.name}: nothing to save, as this input gives no {absent}.", *skips]))


def _record(plan: Plan, result: Result, registry: Registry, hashes: dict[Path, dict[str, str]]) -> dict[str, Any]:
    owners = sorted({"imgfw", *(registry.owners[node.use] for node in plan.nodes.values())})
    return {
        "name": plan.name,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "pipeline": plan.as_pipeline(),
        "device": requested_device(),
        "versions": versions(owners),
        "inputs": {str(path): files for path, files in hashes.items()},
        "steps": {
            name: {"status": step.status, "seconds": round(step.seconds, 4), "notes": step.notes}
            for name, step in result.steps.items()
        },
        "metrics": {
            step: {name: value if math.isfinite(value) else None for name, value in figures.items()}
            for step, figures in result.metrics.items()
        },
    }


def check(
    pipeline: str | Path,
    input: str | Path | None = None,
    *,
    set: Mapping[str, object] | None = None,
    registry: Registry | None = None,
) -> None:
    """Raise InputError, with a line for each fault, unless the pipeline is sound."""
    Checker(pipeline, input, set or {}, registry or installed_plugins(), needs_input=False).plan()


def run(
    pipeline: str | Path,
    input: str | Path | None = None,
    output: str | Path | None = None,
    *,
    set: Mapping[str, object] | None = None,
    cache: bool = True,
    device: Device | None = None,
    registry: Registry | None = None,
) -> Result:
    """Run a recipe or a pipeline file on `input`, and save its files in `output` if that is given.

    `set` changes parameters or swaps steps: `{"depth.passes": 1}`, `{"depth.use": "lightfield.match"}`.
    """
    registry = registry or installed_plugins()
    plan = Checker(pipeline, input, set or {}, registry).plan()
    folder = None if output is None else OutputFolder(Path(output), plan)
    with use_device(device or requested_device()), ExitStack() as stack:
        stage = folder and stack.enter_context(folder.staging())
        try:
            hashes = {path: contents_hashes(path) for path in plan.paths} if cache or folder else {}
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be read ({error.strerror}).") from error
        result = Result(execute(plan, registry, Cache.of_user() if cache else None, hashes))
        if folder and stage:
            _save(plan, result, stage)
            record = _record(plan, result, registry, hashes)
            (stage / REPORT).write_text(render_report(plan, result.steps, record), "utf-8", "replace")
            result.files = folder.publish(stage, record)
    return result
