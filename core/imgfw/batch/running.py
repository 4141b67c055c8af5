"""Running a batch, from its inputs to its summary."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from datetime import UTC, datetime
from pathlib import Path

from imgfw.batch.jobs import Job
from imgfw.batch.naming import variant_label
from imgfw.batch.planning import OWN_FILES, Schedule
from imgfw.batch.results import Batch, Row, compared
from imgfw.batch.summary import write_summary
from imgfw.batch.workers import Pool, cluster_pool, default_jobs, local_pool
from imgfw.errors import InputError
from imgfw.fingerprints import BATCH_RECORD
from imgfw.output import OutputFolder
from imgfw.runner import Input
from imgfw.runtime import Device, requested_device


def _finished(rows: list[Row], job_of: Callable[[Row], Job], pool: Pool) -> Iterator[Row]:
    """Each row as its run ends. Only the jobs in hand are planned, so memory does not grow with their number."""
    (submit, width), waiting = pool, dict[Future[Row], Row]()
    for row in rows:
        try:
            waiting[submit(job_of(row))] = row
        except Exception as error:  # A bad input, or a cluster that is gone.
            yield row.stopped_by(error)
        while len(waiting) >= (1 if row is rows[-1] else width):
            for future in wait(waiting, return_when=FIRST_COMPLETED).done:
                try:
                    yield future.result()
                except Exception as error:
                    yield waiting[future].stopped_by(OSError(f"The cluster gave the job up, or is gone: {error!r}"))
                del waiting[future]


def run_batch(
    pipeline: str | Path,
    inputs: Iterable[Input],
    output: str | Path,
    *,
    set: Mapping[str, object] | None = None,
    vary: Mapping[str, Iterable[object]] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    device: Device | None = None,
    on_row: Callable[[Row, int, int], object] | None = None,
) -> Batch:
    """Run a recipe or a pipeline file on each of `inputs`, each into its own folder in `output`.

    `vary` runs every combination, as in `{"depth.passes": [1, 2]}`, and compares them; `inputs` may then be empty.
    `jobs` run at once, here or on the Dask cluster at the address `scheduler`. A run that fails raises nothing:
    see `failed`. `on_row` hears of each run as it ends, with the number of runs ended and the number in all.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs {jobs}: must be 1 or more.")
    output, inputs = Path(output), [inputs] if isinstance(inputs, str | Path) else list(inputs)
    schedule = Schedule(pipeline, inputs, output, set or {}, vary or {})
    folder = OutputFolder(output, OWN_FILES, schedule.inputs, BATCH_RECORD)

    def job_of(row: Row) -> Job:
        plan, trial = schedule.plan(row), variant_label({key: row.variant[key] for key in schedule.compared})
        row.folder.parent.mkdir(parents=True, exist_ok=True)  # Now, or one job's tidying could remove it under another.
        return Job(row, plan, row.folder.absolute(), cache, device or requested_device(), trial, schedule.timed)

    # Variants are timed, so by default each has the machine to itself.
    here = min(len(schedule.rows), jobs or (1 if vary else default_jobs()))
    rows = {row.name: row for row in schedule.rows}
    with folder.staging() as stage, cluster_pool(scheduler, jobs) if scheduler else local_pool(here) as pool:
        for number, row in enumerate(_finished(schedule.rows, job_of, pool), 1):
            rows[row.name] = row
            if on_row:
                on_row(row, number, len(rows))
        ordered = list(rows.values())
        batch = Batch(ordered, compared(ordered, schedule.compared) if vary else [])
        write_summary(stage, batch, Path(pipeline).name, schedule.timed)
        folder.publish(stage, {"name": str(pipeline), "finished": datetime.now(UTC).isoformat(timespec="seconds")})
    return batch
