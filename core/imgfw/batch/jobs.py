"""One run of a batch, as a worker performs it."""

import traceback
from dataclasses import dataclass, replace
from pathlib import Path

from imgfw.batch.results import Row
from imgfw.errors import InputError
from imgfw.execution import execute
from imgfw.pipeline.plan import Plan
from imgfw.registry import installed_plugins
from imgfw.runner import Run
from imgfw.runtime import Device, thread_count, use_device

_warm: set[str] = set()


@dataclass(frozen=True)
class Job:
    """A `row` to fill in. With a `trial`, the name of its variant, the `timed` steps run warmed up and uncached."""

    row: Row
    plan: Plan
    folder: Path
    cache: bool
    device: Device
    trial: str
    timed: list[str]


def _finish(job: Job) -> Row:
    run = Run(job.plan, job.folder, installed_plugins())
    facts = {"warm_threads": thread_count()} if job.trial else {}
    record = run.earlier_record() if job.cache else {}
    if not (unchanged := bool(record) and facts.items() <= record.items()):
        if job.trial and job.trial not in _warm and job.plan.cacheable:  # Hardware is not driven twice.
            execute(job.plan, installed_plugins(), None, {})
            _warm.add(job.trial)
        record = run.perform(job.cache and not job.trial, thumbnail=True, facts=facts).record
    steps, metrics = record["steps"], record["metrics"]
    return replace(
        job.row,
        status="unchanged" if unchanged else "done",
        seconds=round(sum(steps[name]["seconds"] for name in job.timed or steps), 4),
        figures={f"{step}.{name}": value for step, table in metrics.items() for name, value in table.items()},
        message=" ".join(note for step in steps.values() if step["status"] != "skipped" for note in step["notes"]),
    )


def perform(job: Job) -> Row:
    """Do a job unless its result is there already. Any fault is the job's alone."""
    try:
        with use_device(job.device):
            return _finish(job)
    except Exception as error:
        if not isinstance(error, InputError | OSError):
            traceback.print_exc()
        return job.row.stopped_by(error)
