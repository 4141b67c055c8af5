"""Batches on a real Dask scheduler and workers, started here on the loopback address."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import dask
import pytest

import imgfw
from toy_plugin import CRASH, HANG


@pytest.fixture
def cluster(toy_inputs, tmp_path_factory):
    """The scheduler's address and process, and two workers whose working directory is not ours."""
    home = tmp_path_factory.mktemp("cluster")
    file = home / "scheduler.json"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    with ExitStack() as stack:

        def start(kind, *words):
            command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *loopback, *words]
            settings = {"DASK_TEMPORARY_DIRECTORY": str(home)}
            process = stack.enter_context(subprocess.Popen(command, cwd=home, env=os.environ | settings))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        yield json.loads(file.read_text())["address"], scheduler, workers


def test_a_cluster_loses_nothing_with_a_worker_and_only_its_own_input_to_a_crash(
    cluster, toy_inputs, hanging_process, imgfw_command
):
    address, _, workers = cluster
    numbers = [1, 2, HANG, CRASH, 5, 6]
    names, changes = toy_inputs({f"{n}.txt": n for n in numbers}), {"first.signals": str(Path.cwd())}
    with ThreadPoolExecutor() as threads:
        running = threads.submit(imgfw.run_batch, "b.yaml", names, "out", set=changes, scheduler=address)
        parent = hanging_process().ppid()
        next(each for each in workers if each.pid == parent).kill()
        batch = running.result(120)
    assert [row.figures.get("score.gap") for row in batch.rows] == [1, 2, HANG, None, 5, 6]
    assert [row.name for row in batch.failed] == [str(CRASH)]
    assert Path(f"out/{HANG}/result.txt").read_text() == "-6.0"

    words = ["--set", f"first.signals={Path.cwd()}", "--scheduler", address]
    assert "2 unchanged" in imgfw_command("run", "b.yaml", "1.txt", "2.txt", *words).stdout


def test_a_lost_scheduler_ends_the_batch_with_a_summary(cluster, toy_inputs, hanging_process):
    address, scheduler, _ = cluster
    names, changes = toy_inputs({"a.txt": 1, "b.txt": HANG, "c.txt": 3}), {"first.signals": str(Path.cwd())}
    with dask.config.set({"distributed.comm.timeouts.connect": "3s"}), ThreadPoolExecutor() as threads:
        running = threads.submit(imgfw.run_batch, "b.yaml", names, "out", set=changes, scheduler=address, jobs=1)
        hanging_process()
        scheduler.kill()
        assert [row.status for row in running.result(60).rows] == ["done", "failed", "failed"]
    assert Path("out/summary.csv").exists()


def test_an_address_without_a_scheduler_is_named(toy_inputs, imgfw_command):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        result = imgfw_command("run", "b.yaml", *toy_inputs({"a.txt": 1}), "--scheduler", address)
    assert (result.exit_code, f"{address}: no Dask scheduler" in result.stderr) == (2, True)


def test_without_dask_the_option_says_what_to_install(toy_inputs, imgfw_command, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = imgfw_command("run", "b.yaml", *toy_inputs({"a.txt": 1}), "--scheduler", "unused")
    assert (result.exit_code, "pip install" in result.stderr) == (2, True)
    assert not Path("out").exists()
