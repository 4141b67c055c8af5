"""The manual's batches and the example comparison, on two simulated scenes."""

import csv
import re
import shlex
from pathlib import Path

import pytest

from imgfw_lightfield import SimulateLightField
from imgfw_mpi import SimulateStack
from imgfw_sdk import Image
from real_data import ROOT

EXAMPLE = ROOT / "docs/examples/compare-disparity.yaml"


@pytest.fixture
def _two_scenes(views):
    scene = SimulateLightField(seed=3, size=64, span=(-1, 1), objects=1).read()
    Path("other-views").mkdir()
    scene.light_field.save("other-views")
    scene.truth.save("other-views/gt_disp_lowres.pfm")


def rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


@pytest.mark.usefixtures("_two_scenes")
def test_the_manuals_batches_run(imgfw_command):
    for line in re.findall("```sh\nimgfw (.*)\n```", (ROOT / "docs/pipelines.md").read_text("utf-8")):
        assert imgfw_command(*shlex.split(line)).exit_code == 0, line
    assert [row["name"] for row in rows("all/summary.csv")] == ["views", "other-views"]
    assert len(rows("compared/summary.csv")) == 4


@pytest.mark.usefixtures("_two_scenes")
def test_the_example_compares_three_estimators_in_a_table_and_a_plot(imgfw_command, request):
    words = re.search(r"imgfw run \S+ (.*)", EXAMPLE.read_text())[1].split()
    assert imgfw_command("run", EXAMPLE, *words).exit_code == 0
    table = rows("compared/comparison.csv")
    network, *others = errors = [float(row["score.badpix_0.07"]) for row in table]
    assert [row["scenes"] for row in table] == ["2"] * 3
    assert network < min(10, *others)
    assert max(others) < 50

    page = request.getfixturevalue("page")
    page.goto(Path("compared/index.html").absolute().as_uri())
    heights = [-each.bounding_box()["y"] for each in page.locator(".point:visible").all()]
    assert sorted(range(3), key=heights.__getitem__) == sorted(range(3), key=errors.__getitem__)
    page.get_by_label("Figure").select_option("score.mse")
    assert page.locator("svg:visible title").text_content() == "score.mse against time"
    page.set_viewport_size({"width": 375, "height": 3000})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.wait_for_function("document.images.length == 6 && [...document.images].every(each => each.naturalWidth)")
    page.locator(".runs .name a").first.click()
    assert page.locator("h1").inner_text().startswith("views")


def test_frames_given_together_give_what_a_folder_of_only_them_gives(imgfw_command):
    SimulateStack(size=96, steps=3).read().stack.save("card")
    frames = sorted(Path("card").glob("*.png"))
    imgfw_command("run", "mpi.sharp", "card", "-o", "whole")
    Image(255 - Image.read(frames[0]).pixels).save("card/another.png")
    assert imgfw_command("run", "mpi.sharp", *frames, "-o", "chosen").exit_code == 0
    assert Path("chosen/all_in_focus.tif").read_bytes() == Path("whole/all_in_focus.tif").read_bytes()
