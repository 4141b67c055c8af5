import hashlib
import json
import shutil
from pathlib import Path

import pytest

import imgfw
import toy_plugin
from imgfw import InputError

SCORE = "  score:\n    use: toy.compare\n    from: {estimate: second, truth: %s}\nsave:"


def record():
    return json.loads(Path("out/run.json").read_text())


def test_the_record_describes_the_run(run_toy):
    run_toy({"save:": SCORE % "first"})
    assert Path("out/result.txt").read_text() == "30.0"
    assert record()["format"] == 1
    assert record()["metrics"] == {"score": {"gap": 24, "undefined": None}}
    assert record()["files"]["result.txt"] == hashlib.sha256(b"30.0").hexdigest()
    assert list(record()["inputs"].values()) == [{"number.txt": hashlib.sha256(b"3").hexdigest()}]
    assert record()["pipeline"]["steps"]["first"]["with"] == {"factor": 2}


def test_the_recorded_pipeline_runs_again(run_toy, registry):
    run_toy(set={"first.factor": "7"})
    Path("again.yaml").write_text(json.dumps(record()["pipeline"]))
    assert imgfw.run("again.yaml", registry=registry)["second.number"].value == 105


def test_a_step_without_its_input_is_skipped_and_the_report_says_so(run_toy):
    assert run_toy({"save:": SCORE % "read.truth"}).steps["score"].status == "skipped"
    assert "Skipped: there is no read.truth." in Path("out/report.html").read_text("utf-8")


def test_a_run_with_nothing_to_save_is_refused(run_toy):
    with pytest.raises(InputError, match="nothing to save"):
        run_toy({"read.number": "read.truth"})
    assert not Path("out").exists()


def test_lists_folders_and_options_are_saved(run_toy):
    saves = "n_{n}.txt: count\n  kept/: first\n  deep/r.txt: {from: second, with: {digits: 3}}"
    run_toy({"save:": "  count: {use: toy.count, from: {number: read.number}}\nsave:", "result.txt: second": saves})
    files = {name: Path("out", name).read_text() for name in record()["files"] if name.endswith(".txt")}
    expected = {"n_1.txt": "0.0", "n_2.txt": "1.0", "n_3.txt": "2.0", "kept/value.txt": "6.0", "deep/r.txt": "30.000"}
    assert files == expected


def test_paths_in_a_file_are_relative_to_it_and_typed_ones_to_the_working_directory(run_toy, registry):
    run_toy()
    Path("far").mkdir()
    shutil.move("p.yaml", "far")
    Path("far/number.txt").write_text("1")
    Path("007").write_text("7")

    def value(*given, **options):
        return imgfw.run("far/p.yaml", *given, registry=registry, **options)["read.number"].value

    assert (value(), value("number.txt"), value(set={"read.path": "007"})) == (1, 3, 7)


def test_a_swapped_step_drops_parameters_that_it_lacks(run_toy):
    result = run_toy(
        {"result.txt: second": "result.txt: first\n  gone.txt: second.number"}, set={"second.use": "toy.count"}
    )
    assert len(result["second.numbers"]) == 6
    assert not Path("out/gone.txt").exists()


def test_plugins_hear_of_each_step(run_toy):
    run_toy()
    assert toy_plugin.notices == [
        f"{n} {event}" for n in ("read", "first", "second") for event in ("started", "finished")
    ]


def test_text_stays_text_in_the_report(run_toy):
    Path("a&b.txt").write_text("1")
    run_toy(input="a&b.txt")
    page = Path("out/report.html").read_text("utf-8")
    assert "&lt;script&gt;scaled" in page
    assert "a&amp;b.txt" in page
    assert "<script>" not in page
    assert str(Path.cwd()) not in page
