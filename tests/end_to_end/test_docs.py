"""The manual's examples run as written, on a simulated scene in the folder `views`."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import imgfw
from imgfw.registry import installed_plugins
from imgfw_autofocus import TakePair
from imgfw_mpi import SimulateStack
from imgfw_photometric import SimulateRelief
from imgfw_photometric.types import Lights
from imgfw_sdk import Depth, Image
from real_data import ROOT

DOCS = ROOT / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def run_commands(page, imgfw_command):
    for line in "".join(blocks(page, "sh")).splitlines():
        assert imgfw_command(*shlex.split(line, comments=True)[1:]).exit_code == 0, line


@pytest.mark.parametrize("example", sorted(DOCS.glob("examples/*.yaml")), ids=lambda path: path.name)
def test_an_example_pipeline_is_sound_and_some_test_runs_it(example):
    imgfw.check(example)
    assert any(example.stem.encode() in each.read_bytes() for each in (ROOT / "tests").rglob("test_*.py"))


@pytest.mark.parametrize("name", ["left-out-frame", "planes-nine-images", "planes-one-image", "refocus", "score-depth"])
def test_an_example_pipeline_runs_every_step(views, name):
    example, given, changes = DOCS / f"examples/{name}.yaml", views, {}
    if name.startswith("planes-"):
        given, changes = None, {"scene.size": 48, "planes.steps": 4}
    elif name == "left-out-frame":
        SimulateStack(size=160, steps=4).read().stack.save(given := "frames")
    assert {step.status for step in imgfw.run(example, given, "out", set=changes).steps.values()} == {"ran"}


def test_the_pipeline_in_the_manual_runs(views):
    Path("depth.yaml").write_text(blocks("pipelines.md", "yaml")[0])
    imgfw.run("depth.yaml", output="out")
    assert Image.read("out/centre.png").pixels.itemsize == 2


def test_the_light_field_commands_run(views, imgfw_command):
    (views / "parameters.cfg").write_text(blocks("lightfield.md", "ini")[0])
    run_commands("lightfield.md", imgfw_command)


def test_the_photometric_commands_run(imgfw_command, monkeypatch):
    monkeypatch.setattr("imgfw_photometric.training.tasks.VALIDATION_BATCHES", 1)
    images = SimulateRelief(size=48, lights=8).read().images
    images.save("photos")
    Lights(tuple(f"frame_{n}.png" for n in range(1, 9)), images.directions, np.ones(8)).save("photos/dome.lp")
    run_commands("photometric.md", imgfw_command)


def test_the_focus_stack_commands_run(imgfw_command):
    SimulateStack(size=96, steps=4, breathing=0.02).read().stack.save("frames")
    run_commands("mpi.md", imgfw_command)
    exec(blocks("mpi.md", "python")[0], {})


def test_the_autofocus_commands_run(imgfw_command, target, dump, monkeypatch, capsys):
    monkeypatch.setattr("imgfw_autofocus.training.tasks.VALIDATION_BATCHES", 1)
    for name, metres, position in (("near", 0.2, 10), ("far", 0.8, 10), ("middle", 0.4, 26), ("pair", 0.3, 20)):
        dump(TakePair(position=position).estimate(target(1 / metres)).pair.frames, f"{name}/l.png", f"{name}/r.png")
    Path("targets.csv").write_text(blocks("autofocus.md", "csv")[0])
    run_commands("autofocus.md", imgfw_command)
    assert np.median(Depth.read("metric/depth.pfm").values) == pytest.approx(0.3, rel=0.05)
    exec(blocks("autofocus.md", "python")[0], {})
    assert capsys.readouterr().out.splitlines()[-1].startswith("focused")


def test_the_python_examples_run(views):
    for code in blocks("python.md", "python"):
        exec(code, {})
    assert Path("out/disparity.pfm").exists()
    assert Path("disparity.pfm").exists()


def test_the_step_reference_is_current(imgfw_command):
    imgfw_command("reference", "steps.md")
    assert (DOCS / "steps.md").read_text("utf-8") == Path("steps.md").read_text("utf-8"), "run: make reference"


def test_links_lead_somewhere_and_named_steps_exist():
    for page in (ROOT / "README.md", *DOCS.glob("*.md")):
        text = page.read_text("utf-8")
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
        assert (
            set(re.findall(r"(?<!ONLY)[` =]((?:lightfield|photometric|mpi|flicker|autofocus)\.(?!csv)\w+)", text))
            <= installed_plugins().owners.keys()
        )
