"""The guide to writing a plugin, followed in an empty folder. `.ci/run` also installs a new plugin with pip itself."""

import csv
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from imgfw_sdk import Image
from real_data import ROOT

GUIDE = (ROOT / "docs/plugins.md").read_text("utf-8")
TOML, PYTHON, YAML, SHELL = (
    re.findall(f"```{each}\n(.*?)```", GUIDE, re.S) for each in ("toml", "python", "yaml", "sh")
)


def install(folder):
    """Leaves in `site` what an editable install of the project would."""
    project = tomllib.loads(Path(folder, "pyproject.toml").read_text())["project"]
    about = Path("site", f"{project['name'].replace('-', '_')}-{project['version']}.dist-info")
    about.mkdir(parents=True)
    (about / "METADATA").write_text("".join(f"Requires-Dist: {each}\n" for each in project["dependencies"]))
    ((name, module),) = project["entry-points"]["imgfw.plugins"].items()
    (about / "entry_points.txt").write_text(f"[imgfw.plugins]\n{name} = {module}\n")
    return {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, ("site", folder)))}


def follow(commands):
    """What the last command prints."""
    environment = dict(os.environ)
    for words in map(shlex.split, commands.splitlines()):
        if words[0] == "pip":
            environment |= install(words[3])
            continue
        module = [] if words[0] == "python" else ["-m", words[0]]
        done = subprocess.run([sys.executable, *module, *words[1:]], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def kit(name):
    return f"python -c \"from imgfw_sdk.testing import check_plugin; check_plugin('{name}')\"\n"


@pytest.mark.parametrize("name", ["gain", "lens-blur"])
def test_a_new_plugin_passes_its_tests_and_runs_its_recipes(name):
    Image(np.full((4, 4), 0.125), "linear").save("photo.pfm")
    listing = follow(SHELL[0].replace("gain", name) + f"imgfw run {name}.brighten photo.pfm -o bright\nimgfw list")
    assert f"{name}.gain" in listing
    assert Image.read("bright/brighter.tif").pixels.max() == 0.25


@pytest.mark.parametrize(
    ("name", "cause"), [("../x", "cannot name"), ("Gain", "cannot name"), ("image", "uses"), ("mine", "exists")]
)
def test_a_name_that_cannot_serve_is_refused_and_nothing_is_written(imgfw_command, name, cause):
    Path("imgfw-plugin-mine").mkdir()
    done = imgfw_command("new-plugin", name)
    assert (done.exit_code, cause in done.output) == (2, True)
    assert list(Path().rglob("*")) == [Path("imgfw-plugin-mine")]


def test_the_estimator_is_short_and_is_compared_with_the_default():
    assert sum(map(bool, (TOML[0] + PYTHON[0]).splitlines())) < 25
    Path("pyproject.toml").write_text(TOML[0])
    Path("imgfw_sweep.py").write_text(PYTHON[0])
    follow(SHELL[1].replace("--vary", "--set scene.size=96 --vary"))
    default, sweep = csv.DictReader(Path("compared/summary.csv").read_text("utf-8-sig").splitlines())
    assert float(default["score.q25"]) < float(sweep["score.q25"]) < 5  # Its trials are 5 hundredths apart.


def test_a_plugin_adds_a_type_a_recipe_and_a_command():
    Path("pyproject.toml").write_text(TOML[1])
    Path("imgfw_tones/recipes").mkdir(parents=True)
    Path("imgfw_tones/__init__.py").write_text(PYTHON[1])
    Path("imgfw_tones/recipes/histogram.yaml").write_text(YAML[0])
    Image(np.full((4, 5), 188, np.uint8)).save("photo.png")  # Half of white's light.
    assert follow(SHELL[2].replace("imgfw run", kit("tones") + "imgfw run")).strip() == "128"
    assert np.loadtxt("counted/histogram.csv")[128] == 20
    assert "256×100" in Path("counted/report.html").read_text("utf-8")
