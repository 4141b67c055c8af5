import json
import pickle
from pathlib import Path

import pytest

import imgfw
from imgfw import InputError
from imgfw.selection import STILLS, Selection
from imgfw_sdk.files.images import READERS

PIPELINE = """\
steps:
  read: {use: toy.total, with: {path: $input}}
  twice: {use: toy.scale, from: {number: read}}
save: {r.txt: twice}
"""


@pytest.fixture(autouse=True)
def _photographs(toy_inputs):
    toy_inputs(
        {"in/a.jpg": 1, "in/b.JPG": 10, "in/c.jpg": 100, "in/lights.lp": 1000, "far/d.jpg": 0, "b.yaml": PIPELINE}
    )


def test_the_step_sees_the_images_given_and_the_lists_beside_them(imgfw_command):
    for other, expected in (("in/b.JPG", "2022.0"), ("in/c.jpg", "2202.0")):
        assert imgfw_command("run", "b.yaml", "in/a.jpg", other).exit_code == 0
        assert Path("out/r.txt").read_text() == expected
    Path("in/lights.lp").write_text("0")
    assert imgfw.run("b.yaml", Path("in").glob("[ac].jpg"))["twice.number"].value == 202


def test_the_record_and_a_pipeline_file_can_name_the_images():
    imgfw.run("b.yaml", ["in/a.jpg", "in/c.jpg"], "out")
    record = json.loads(Path("out/run.json").read_text())
    assert [list(each) for each in record["inputs"].values()] == [["a.jpg", "c.jpg", "lights.lp"]]
    Path("far/again.yaml").write_text(json.dumps(record["pipeline"]))
    Path("far/own.yaml").write_text("input: [../in/a.jpg, ../in/c.jpg]\n" + PIPELINE)
    assert [imgfw.run(f"far/{name}.yaml")["twice.number"].value for name in ("again", "own")] == [2202, 2202]


def test_a_batch_takes_several_such_captures():
    batch = imgfw.run_batch("b.yaml", [["in/a.jpg", "in/b.JPG"], ["in/a.jpg", "in/c.jpg"]], "out", jobs=1)
    assert {row.name: (row.folder / "r.txt").read_text() for row in batch.rows} == {"in": "2022.0", "in-2": "2202.0"}


def test_images_are_separate_inputs_where_the_step_takes_one(imgfw_command):
    Path("b.yaml").write_text(
        PIPELINE.replace("total", "spell").replace("scale, from: {number", "measure, from: {word")
    )
    assert imgfw_command("run", "b.yaml", "in/a.jpg", "in/c.jpg", "-j", 1).exit_code == 0
    assert [Path("out", name, "r.txt").read_text() for name in "ac"] == ["1.0", "3.0"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["far/d.jpg"], "must be in one folder"),
        (["in/e.jpg"], "e.jpg: no such file"),
        (["in/c.jpg", "far"], "far: is given among still images"),
        (["in/c.jpg", "--set", "read.careless=true"], "reads only whole folders"),
    ],
)
def test_images_that_make_no_capture_are_refused(imgfw_command, words, message):
    result = imgfw_command("run", "b.yaml", "in/a.jpg", *words)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_python_does_not_take_folders_for_one_capture():
    with pytest.raises(InputError, match="run_batch"):
        imgfw.run("b.yaml", ["in", "far"])


def test_paths_derived_from_a_selection_are_ordinary():
    selection = pickle.loads(pickle.dumps(Selection.of([Path("in/a.jpg")])))
    assert [each.name for each in selection.iterdir()] == ["a.jpg", "lights.lp"]
    assert [each.name for each in (selection.parent / "far").glob("*")] == ["d.jpg"]


def test_the_core_knows_every_kind_of_image_that_the_sdk_reads():
    assert READERS.keys() <= STILLS
