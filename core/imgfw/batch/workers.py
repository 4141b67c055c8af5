"""Where a batch's jobs run: on this machine's threads or a Dask cluster's, each driving a process of its own.

So a crash costs one job, and a process has its share of the cores before it loads any library. The standard
library's process pool gives neither, and would run the user's script again in each worker.
"""

import os
import pickle
import subprocess
import sys
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeAlias

from imgfw.batch.jobs import Job
from imgfw.batch.results import Row
from imgfw.errors import InputError
from imgfw.runtime import note, thread_count

THREAD_SETTINGS = (
    "OMP_NUM_THREADS",  # torch, and imgfw itself
    "OPENCV_FOR_THREADS_NUM",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
BYTES_A_JOB = 4e9  # What the recipes need for a large capture.
MOST_DEFAULT_JOBS = 8  # Each holds a context on the GPU, if there is one.

Pool: TypeAlias = tuple[Callable[[Job], Future[Row]], int]  # What starts a job, and how many to keep in hand.


class _Worker:
    def __init__(self, batch: str, threads: int) -> None:
        settings = dict.fromkeys(THREAD_SETTINGS, str(threads))
        settings |= {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "TQDM_DISABLE": "1"}
        command = [sys.executable, "-P", "-m", "imgfw.batch"]
        self.batch = batch
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | settings
        )

    def perform(self, job: Job) -> Row:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(pickle.dumps(job))
            self.process.stdin.flush()
            row: Row = pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            cause = f"Its worker process died (exit status {self.process.wait()}). If memory ran out, use fewer --jobs."
            return job.row.stopped_by(OSError(cause))
        return row

    def stop(self) -> None:
        assert self.process.stdin and self.process.stdout
        with suppress(OSError):
            self.process.stdin.close()
        self.process.wait()
        self.process.stdout.close()


_workers: dict[int, _Worker] = {}  # By the thread that drives each.


def _delegate(job: Job, batch: str, threads: int) -> Row:
    worker = _workers.get(threading.get_ident())
    if worker is None or worker.batch != batch or worker.process.poll() is not None:
        if worker:
            worker.stop()
        worker = _workers[threading.get_ident()] = _Worker(batch, threads)
    return worker.perform(job)


def _delegate_on_cluster(job: Job, batch: str) -> Row:
    from distributed import get_worker

    return _delegate(job, batch, max(1, thread_count() // get_worker().state.nthreads))


def _stop_workers(batch: str) -> None:
    for thread, worker in list(_workers.items()):
        if worker.batch == batch:
            _workers.pop(thread).stop()


def default_jobs() -> int:
    """One job a core, as far as the free memory goes."""
    import psutil

    return max(1, min(thread_count(), int(psutil.virtual_memory().available / BYTES_A_JOB), MOST_DEFAULT_JOBS))


@contextmanager
def local_pool(jobs: int) -> Iterator[Pool]:
    """`jobs` processes that share this machine's cores."""
    batch, threads = uuid.uuid4().hex, max(1, thread_count() // jobs)
    with ThreadPoolExecutor(jobs) as executor:
        try:
            yield (lambda job: executor.submit(_delegate, job, batch, threads), 2 * jobs)
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
            _stop_workers(batch)


@contextmanager
def cluster_pool(address: str, jobs: int | None) -> Iterator[Pool]:
    """A process for each thread of the Dask cluster at `address`; `jobs` limits how many work at once."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--scheduler needs Dask, which is imgfw\'s extra "dask": pip install distributed') from error
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers there ({error}).") from error
    batch = uuid.uuid4().hex
    with client:
        executor, threads = client.get_executor(pure=False), sum(client.nthreads().values())
        if not threads:
            note(f"The cluster at {address} has no workers yet; waiting for one.")
        try:
            # The floor leaves work waiting for workers that join later.
            yield (lambda job: executor.submit(_delegate_on_cluster, job, batch), jobs or max(256, 2 * threads))
        finally:
            with suppress(Exception):  # The cluster may be gone.
                executor.shutdown(wait=False)
                client.run(_stop_workers, batch, on_error="ignore")
