from pathlib import Path

import pytest

import imgfw
import toy_plugin
from imgfw.registry import Registry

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
