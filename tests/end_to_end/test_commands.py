import json
import shutil
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from ruamel.yaml import YAML

from imgfw.registry import installed_plugins
from imgfw_sdk import Disparity, Image


def metrics(folder):
    return json.loads(Path(folder, "run.json").read_text())["metrics"]["score"]


def test_the_demo_needs_no_files(imgfw_command):
    result = imgfw_command("demo", "-o", "shown")
    assert metrics("shown/photometric")["mean_angle"] < 2
    assert "badpix_0.07" in result.stdout
    assert metrics("shown/lightfield")["badpix_0.07"] < 10
    files = {each.name for each in Path("shown/lightfield").iterdir()}
    assert files >= {"disparity.pfm", "confidence.pfm", "depth.pfm", "points.ply", "report.html", "run.json"}


def spoil_truncated(views):
    (views / "input_Cam001.png").write_bytes((views / "input_Cam001.png").read_bytes()[:-500])
    return ["lightfield.depth", views], ["input_Cam001.png", "truncated"]


def spoil_size(views):
    Image(np.zeros((50, 60, 3), np.uint8)).save(views / "input_Cam079.png")
    return ["lightfield.depth", views], ["input_Cam079.png", "60×50", "96×96"]


def spoil_empty(views):
    shutil.rmtree(views)
    views.mkdir()
    return ["lightfield.depth", views], ["views", "no images"]


def spoil_path(views):
    return ["lightfield.depth", "veiws"], ["veiws", "no such file"]


def spoil_yaml(views):
    Path("bad.yaml").write_text("steps:\n  scene: {use: [\n")
    return ["bad.yaml", views], ["bad.yaml:", "not valid YAML"]


def spoil_name(views):
    return ["lightfield.depth", "x" * 300], ["xxx"]


def spoil_setting(views):
    return ["lightfield.depth", views, "--set", "scene.grid=9x9"], ["--set scene.grid", "in brackets"]


def spoil_recipe(views):
    return ["lightfield.dept", views], ['Did you mean "lightfield.depth"?']


@pytest.mark.parametrize(
    "spoil", [spoil_truncated, spoil_size, spoil_empty, spoil_path, spoil_yaml, spoil_name, spoil_setting, spoil_recipe]
)
def test_bad_input_gets_one_line_and_leaves_the_earlier_output(imgfw_command, views, spoil, capfd):
    assert imgfw_command("run", "lightfield.depth", views).exit_code == 0
    before = {each: each.read_bytes() for each in Path("out").iterdir()}
    words, expected = spoil(views)
    result = imgfw_command("run", *words)
    (line,) = (result.stderr + capfd.readouterr().err).splitlines()
    assert result.exit_code == 2
    assert all(part in line for part in expected), line
    assert {each: each.read_bytes() for each in Path("out").iterdir()} == before


def test_another_programs_map_is_scored(imgfw_command, views, scene):
    Disparity(scene.truth.values + 0.05).save("theirs.pfm")
    imgfw_command("run", "lightfield.score", views, "--set", "estimate.path=theirs.pfm")
    expected = {"badpix_0.07": 0, "badpix_0.03": 100, "badpix_0.01": 100, "mse": 0.25, "q25": 5}
    assert metrics("out") == pytest.approx(expected, rel=1e-3)


def test_a_submission_has_the_benchmarks_layout(imgfw_command, views):
    assert imgfw_command("lightfield", "submit", views).exit_code == 0
    assert Disparity.read("out/disp_maps/views.pfm").values.shape == (96, 96)
    assert float(Path("out/runtimes/views.txt").read_text()) > 0
    assert imgfw_command("lightfield", "submit", views).exit_code == 2


@pytest.mark.parametrize("name", sorted(installed_plugins().steps))
def test_every_step_is_listed_and_explained(imgfw_command, name):
    assert name in imgfw_command("list").stdout
    shown = imgfw_command("show", name).stdout
    for key, field in installed_plugins().steps[name].model_fields.items():
        assert key in shown
        assert field.description in shown


@pytest.mark.parametrize("name", ["lightfield.depth", "lightfield.fen", "lightfield.demo"])
def test_a_shown_recipe_is_a_sound_pipeline_and_fits_the_schema(imgfw_command, name):
    Path("copy.yaml").write_text(imgfw_command("show", name).stdout)
    assert imgfw_command("check", "copy.yaml").exit_code == 0
    pipeline, schema = YAML(typ="safe").load(Path("copy.yaml")), json.loads(imgfw_command("schema").stdout)
    jsonschema.validate(pipeline, schema)
    pipeline["steps"]["depth"]["with"] = {"colour": "blue"}
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(pipeline, schema)
