import os
import time
from pathlib import Path

import psutil
import pytest

import imgfw
import toy_plugin
from imgfw.registry import Registry, installed_plugins

PIPELINE = """\
input: number.txt
steps:
  read:
    use: toy.read
    with: {path: $input}
  first:
    use: toy.scale
    from: {number: read.number}
  second:
    use: toy.scale
    with:
      factor: 5
    from: {number: first}
save:
  result.txt: second
"""


BATCH_PIPELINE = """\
steps:
  read: {use: toy.read, with: {path: $input}}
  first: {use: toy.misbehave, from: {number: read.number}}
  second: {use: toy.scale, from: {number: first}}
  score: {use: toy.compare, from: {estimate: second, truth: read.number}}
save:
  result.txt: second
"""


@pytest.fixture
def toy_inputs(tmp_path_factory, monkeypatch):
    """Installs the toy plugin for worker processes too, and writes b.yaml, which doubles. Gives a writer of inputs."""
    site = tmp_path_factory.mktemp("site")
    (site / "toy-1.dist-info").mkdir()
    (site / "toy-1.dist-info/entry_points.txt").write_text("[imgfw.plugins]\ntoy = toy_plugin\n")
    (site / "toy-1.dist-info/METADATA").write_text("Name: toy\nVersion: 1\n")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(site), str(Path(toy_plugin.__file__).parent)]))
    Path("b.yaml").write_text(BATCH_PIPELINE)

    def write(numbers):
        for name, number in numbers.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(str(number))
        return list(numbers)

    installed_plugins.cache_clear()
    yield write
    installed_plugins.cache_clear()


@pytest.fixture
def hanging_process():
    """Waits for toy.misbehave to hang, and gives its process."""

    def wait():
        deadline = time.monotonic() + 60
        while not Path("hanging").exists():
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return psutil.Process(int(Path("hanging").read_text()))

    return wait


@pytest.fixture
def registry():
    toy_plugin.calls.clear()
    toy_plugin.notices.clear()
    registry = Registry()
    registry.add("toy", lambda: toy_plugin)
    return registry


@pytest.fixture
def run_toy(registry):
    """Runs PIPELINE, which gives 3 × 2 × 5, after replacing pieces of its text."""
    Path("number.txt").write_text("3")

    def run(edits=(), input=None, output="out", **options):
        text = PIPELINE
        for old, new in dict(edits).items():
            assert old in text
            text = text.replace(old, new, 1)
        Path("p.yaml").write_bytes(text.encode())
        return imgfw.run("p.yaml", input, output, registry=registry, **options)

    return run
