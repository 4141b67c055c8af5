"""A worker process: pickled jobs come in on standard input, and their rows leave on standard output."""

import _thread
import os
import pickle
import queue
import sys
import threading
import time
from contextlib import suppress
from typing import BinaryIO

from imgfw.batch.jobs import Job, perform

SECONDS_TO_TIDY_UP = 2


def _listen(requests: BinaryIO, jobs: "queue.Queue[Job]") -> None:
    """Pass jobs on until the pipe closes. Then the batch is over or dead, and no work may outlive it."""
    try:
        with suppress(EOFError):
            while True:
                jobs.put(pickle.load(requests))
    except Exception as error:
        print(f"A worker cannot load its job: {error}", file=sys.stderr)
    if jobs.unfinished_tasks:
        _thread.interrupt_main()
        time.sleep(SECONDS_TO_TIDY_UP)
    os._exit(1)


def _serve() -> None:
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    # What steps and libraries read or print must not meet the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    jobs: queue.Queue[Job] = queue.Queue()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
    while True:
        row = perform(jobs.get())
        jobs.task_done()
        sys.stdout.flush()
        pickle.dump(row, replies)
        replies.flush()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _serve()
    os._exit(1)
