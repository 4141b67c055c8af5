"""Timing of fresh processes and of warm calls."""

import contextlib
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from real_data import ROOT

IMGFW = Path(sys.executable).with_name("imgfw")
PEERS = ROOT / ".venv-peers" / "bin" / "python"
THREADS = os.environ.get("OMP_NUM_THREADS", str(os.cpu_count()))


class Measurement(NamedTuple):
    seconds: float
    gigabytes: float
    output: str


def _once(command, threads):
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as output:
        limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), str(threads))
        environment = os.environ | limits | {"IMGFW_CACHE_DIR": f"{scratch}/cache", "PYTHONPATH": str(ROOT / "tests")}
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), cwd=scratch, env=environment, stdout=output, stderr=output)
        while True:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(True))))
            with contextlib.suppress(psutil.TimeoutExpired):
                # Looking costs processor time, which a command that fills every core would lose.
                process.wait(min(0.1, 0.005 + (time.perf_counter() - began) / 100))
                break
        seconds = time.perf_counter() - began
        output.seek(0)
        text = output.read()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{text}")
    return Measurement(seconds, peak / 1e9, text)


def fresh(*command, runs=5, threads=THREADS):
    """The median time and highest memory, children included, of a command in an empty folder with an empty cache."""
    results = [_once(command, threads) for _ in range(runs)]
    seconds = statistics.median(each.seconds for each in results)
    return Measurement(seconds, max(each.gigabytes for each in results), results[-1].output)


def table(heading, columns, rows):
    print(f"\n## {heading}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(f'{each:.3g}' if isinstance(each, float) else str(each) for each in row)} |", flush=True)
