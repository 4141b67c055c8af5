"""One run of a batch, as a worker performs it."""

import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from imgfw.errors import InputError
from imgfw.execution import execute
from imgfw.pipeline.plan import Plan
from imgfw.registry import installed_plugins
from imgfw.runner import Run
from imgfw.runtime import Device, thread_count, use_device

_SELF_EXPLAINING = (InputError, OSError)

_warm: set[str] = set()


@dataclass(frozen=True)
class Job:
    """A plan and its folder. With a `trial`, the name of its variant, it is timed: warmed up and uncached."""

    plan: Plan
    folder: Path
    cache: bool
    device: Device
    trial: str = ""


@dataclass(frozen=True)
class Ending:
    """How a job ended: the `seconds` of each step, figures by "STEP.NAME", and the notes or else the error."""

    status: Literal["done", "unchanged", "failed"]
    message: str = ""
    seconds: dict[str, float] = field(default_factory=dict)
    figures: dict[str, float | None] = field(default_factory=dict)

    @classmethod
    def of_error(cls, error: Exception) -> "Ending":
        """A failure with that cause."""
        return cls("failed", str(error) if isinstance(error, _SELF_EXPLAINING) else f"{type(error).__name__}: {error}")


def _warm_up(job: Job) -> None:
    """Load the variant's libraries and weights by running it once. Hardware is not driven twice."""
    if job.trial not in _warm and all(node.step.cacheable for node in job.plan.nodes.values()):
        execute(job.plan, installed_plugins(), None, {})
        _warm.add(job.trial)


def _finish(job: Job) -> Ending:
    run = Run(job.plan, job.folder, installed_plugins())
    facts = {"warm_threads": thread_count()} if job.trial else {}
    record = run.earlier_record() if job.cache else {}
    if not (unchanged := bool(record) and facts.items() <= record.items()):
        if job.trial:
            _warm_up(job)
        record = run.perform(job.cache and not job.trial, thumbnail=True, facts=facts).record
    steps = record["steps"].items()
    return Ending(
        "unchanged" if unchanged else "done",
        " ".join(note for _, step in steps if step["status"] != "skipped" for note in step["notes"]),
        {name: step["seconds"] for name, step in steps},
        {f"{step}.{name}": value for step, table in record["metrics"].items() for name, value in table.items()},
    )


def perform(job: Job) -> Ending:
    """Do a job unless its result is there already. Any fault is the job's alone."""
    try:
        with use_device(job.device):
            return _finish(job)
    except Exception as error:
        if not isinstance(error, _SELF_EXPLAINING):
            traceback.print_exc()
        return Ending.of_error(error)
