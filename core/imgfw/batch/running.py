"""Running a batch, from its inputs to its summary."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from imgfw.batch.jobs import Ending, Job
from imgfw.batch.naming import variant_label
from imgfw.batch.planning import OWN_FILES, Entry, Schedule
from imgfw.batch.results import Batch, Row, compared
from imgfw.batch.summary import write_summary
from imgfw.batch.workers import Pool, cluster_pool, default_jobs, local_pool
from imgfw.errors import InputError
from imgfw.fingerprints import BATCH_RECORD
from imgfw.output import OutputFolder
from imgfw.runner import Input
from imgfw.runtime import Device, requested_device


def _endings(entries: list[Entry], job_of: Callable[[Entry], Job], pool: Pool) -> Iterator[tuple[Entry, Ending]]:
    """Each entry as it ends. Only the jobs in hand are planned, so memory does not grow with their number."""
    waiting: dict[Future[Ending], Entry] = {}
    for number, entry in enumerate(entries, 1):
        try:
            waiting[pool.submit(job_of(entry))] = entry
        except Exception as error:  # A bad input, or a cluster that is gone.
            yield entry, Ending.of_error(error)
        while len(waiting) >= (pool.width if number < len(entries) else 1):
            for future in wait(waiting, return_when=FIRST_COMPLETED).done:
                try:
                    ending = future.result()
                except Exception as error:  # A cluster gave the job up.
                    ending = Ending.of_error(error)
                yield waiting.pop(future), ending


def _row(entry: Entry, ending: Ending, output: Path, timed: list[str]) -> Row:
    seconds = round(sum(ending.seconds.get(name, 0) for name in timed or ending.seconds), 4) if ending.seconds else None
    input = ", ".join(map(str, entry.input))
    folder = output / entry.name
    return Row(entry.name, input, entry.variant, folder, ending.status, seconds, ending.figures, ending.message)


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
    entries, folder = schedule.entries, OutputFolder(output, OWN_FILES, schedule.inputs, BATCH_RECORD)

    def job_of(entry: Entry) -> Job:
        job = Job(schedule.plan(entry), (output / entry.name).absolute(), cache, device or requested_device())
        job.folder.parent.mkdir(parents=True, exist_ok=True)  # Now, or one job's tidying could remove it under another.
        return replace(job, trial=variant_label({key: entry.variant[key] for key in schedule.compared}))

    # Variants are timed, so by default each has the machine to itself.
    here = min(len(entries), jobs or (1 if vary else default_jobs()))
    rows: dict[str, Row] = {}
    with folder.staging() as stage, cluster_pool(scheduler, jobs) if scheduler else local_pool(here) as pool:
        for entry, ending in _endings(entries, job_of, pool):
            rows[entry.name] = _row(entry, ending, output, schedule.timed)
            if on_row:
                on_row(rows[entry.name], len(rows), len(entries))
        ordered = [rows[entry.name] for entry in entries]
        batch = Batch(ordered, compared(ordered, schedule.compared) if vary else [])
        write_summary(stage, batch, Path(pipeline).name, schedule.timed)
        folder.publish(stage, {"name": str(pipeline), "finished": datetime.now(UTC).isoformat(timespec="seconds")})
    return batch
