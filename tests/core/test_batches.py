import csv
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imgfw
from imgfw import InputError
from imgfw.batch.naming import input_names
from imgfw.batch.workers import default_jobs
from toy_plugin import BUG, CRASH, HANG


def summary(folder="out"):
    with Path(folder, "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def statuses(batch):
    return [row.status for row in batch.rows]


def test_each_input_gets_a_folder_and_a_row_and_a_bad_one_costs_only_itself(toy_inputs, imgfw_command):
    names = toy_inputs({"a.txt": 1, "crash.txt": CRASH, "bug.txt": BUG, "b/number.txt": 4, "c.txt": 5})
    result = imgfw_command("run", "b.yaml", *names[:3], "absent", "b", "c.txt", "--jobs", 2)
    assert result.exit_code == 1
    assert [(row["name"], row["status"], row["score.gap"]) for row in summary()] == [
        ("a", "done", "1.0"),
        ("crash", "failed", ""),
        ("bug", "failed", ""),
        ("absent", "failed", ""),
        ("b", "done", "4.0"),
        ("c", "done", "5.0"),
    ]
    causes = ["died (exit status 9)", "RuntimeError: a bug", "absent: no such file or folder."]
    for row, cause in zip(summary()[1:4], causes, strict=True):
        assert cause in row["message"]
        assert cause in result.stderr
    assert {each.parent.name: each.read_text() for each in Path("out").glob("*/result.txt")} == {
        "a": "2.0",
        "b": "8.0",
        "c": "10.0",
    }
    assert "3 done, 3 failed" in result.stdout


def test_a_rerun_does_only_what_is_missing_or_changed(toy_inputs):
    names = toy_inputs({f"{name}.txt": 1 for name in "abcd"})
    imgfw.run_batch("b.yaml", names, "out", jobs=1)
    untouched = Path("out/a/run.json").stat().st_mtime_ns
    Path("b.txt").write_text("2")
    Path("out/c/result.txt").unlink()
    Path("out/d/run.json").unlink()
    again = imgfw.run_batch("b.yaml", [*names, *toy_inputs({"e.txt": 1})], "out", jobs=1)
    # Without its record, nothing shows that d's files are not the user's.
    assert statuses(again) == ["unchanged", "done", "done", "failed", "done"]
    assert again.rows[0].figures == {"score.gap": 1, "score.undefined": None}
    assert Path("out/a/run.json").stat().st_mtime_ns == untouched
    assert Path("out/b/result.txt").read_text() == "4.0"

    assert statuses(imgfw.run_batch("b.yaml", ["a.txt"], "out", set={"second.factor": 3})) == ["done"]
    steps = json.loads(Path("out/a/run.json").read_text())["steps"]
    assert [steps[name]["status"] for name in ("first", "second", "score")] == ["cached", "ran", "ran"]
    assert statuses(imgfw.run_batch("b.yaml", ["a.txt"], "out", set={"second.factor": 3}, cache=False)) == ["done"]


def test_a_later_batch_does_not_replace_the_result_of_a_namesake(toy_inputs):
    monday, tuesday = toy_inputs({"monday/cup.txt": 1, "tuesday/cup.txt": 2})
    imgfw.run_batch("b.yaml", [monday], "out")
    with pytest.raises(InputError, match="holds the result of"):
        imgfw.run_batch("b.yaml", [tuesday], "out")
    assert Path("out/cup/result.txt").read_text() == "2.0"
    Path("monday").rename("moved")
    assert statuses(imgfw.run_batch("b.yaml", ["moved/cup.txt"], "out")) == ["done"]


def test_a_step_that_opts_out_of_the_cache_always_runs(toy_inputs):
    for _ in range(2):
        batch = imgfw.run_batch("b.yaml", toy_inputs({"a.txt": 1}), "out", set={"second.use": "toy.dial"})
    assert statuses(batch) == ["done"]


def test_the_output_is_no_input_on_a_second_run(toy_inputs, imgfw_command):
    toy_inputs({"a/number.txt": 1})
    assert imgfw_command("run", "b.yaml", "a", "--batch", "-o", "a/out").exit_code == 0
    assert imgfw_command("run", "b.yaml", "a", "./a/", "a/out", "-o", "a/out").exit_code == 0
    assert [(row["name"], row["status"]) for row in summary("a/out")] == [("a", "unchanged")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--set", "second.factor=0"], "--set second.factor: "),
        (["--vary", "second.factor=1,0"], "--vary second.factor: "),
        (["--vary", "second.factor=1,2", "--set", "second.factor=3"], "both set and varied"),
        (["--vary", "second.factor="], "needs a list of values"),
        (["--vary", "second.factor=" + ",".join(map(str, range(1, 1002)))], "over 1,000"),
        (["--jobs", 0], "1 or more"),
        (["-o", "."], "is input, which is never changed"),
        (["-o", "kept"], "summary.csv: exists"),
    ],
)
def test_a_fault_of_the_whole_batch_is_told_once_before_any_work(toy_inputs, imgfw_command, words, message):
    toy_inputs({"a/number.txt": 1, "b/number.txt": 2, "kept/summary.csv": "mine"})
    before = sorted(Path().rglob("*"))
    result = imgfw_command("run", "b.yaml", "a", "b", *words)
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, message in line) == (2, True)
    assert sorted(Path().rglob("*")) == before


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("x/a.mp4 x/b.mp4", "a b"),
        ("mon/cup tue/cup tue/bowl", "mon/cup tue/cup bowl"),
        ("1/x/cup 2/x/Cup", "1/x/cup 2/x/Cup"),
        ("x/a.mp4 x/a.mov", "a.mp4 a.mov"),
        ("x/cup x/Cup", "cup Cup-2"),
        ("x/a x/a/layers x/b/layers", "x/a a/layers b/layers"),
        ("x/Summary.csv", "Summary.csv-2"),
    ],
)
def test_names_that_clash_gain_their_parents(toy_inputs, paths, names):
    toy_inputs({each: 0 for each in paths.split() if each.endswith((".mp4", ".mov"))})
    assert input_names([Path(each).absolute() for each in paths.split()], ["summary.csv"]) == names.split()


@given(st.sets(st.lists(st.sampled_from(["a", "A", "a-2", "b", "own"]), max_size=3).map(tuple), max_size=8))
def test_no_result_folder_is_another_or_lies_in_one(paths):
    names = [f"{name.casefold()}/" for name in input_names([Path("/", *each) for each in sorted(paths)], ["own"])]
    for name in names:
        assert sum(name.startswith(other) for other in [*names, "own/"]) == 1


def test_names_stay_text_in_the_table_and_the_page(toy_inputs):
    names = ["=1+1", "@SUM(A1)", "a;-2+3", "Größe #1 50%", "a&lt;b", 'x,"y', "<i>"][: 5 if os.name == "nt" else 7]
    imgfw.run_batch("b.yaml", toy_inputs({f"{name}.txt": -0.5 for name in names}), "out", jobs=1)
    assert [row["name"] for row in summary()] == ["'=1+1", "'@SUM(A1)", "a;'-2+3", *names[3:]]
    assert summary()[0]["score.gap"] == "-0.5"
    page = Path("out/index.html").read_text("utf-8")
    assert "<i>" not in page
    assert "<script>" not in page
    assert "a&amp;lt;b" in page
    assert 'href="Gr%C3%B6%C3%9Fe%20%231%2050%25/report.html"' in page


def test_workers_share_the_cores_in_every_library(toy_inputs, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    changes = {"second.use": "toy.threads"}
    Path("b.yaml").write_text(Path("b.yaml").read_text().replace(" second,", " first,").replace(": second", ": first"))
    batch = imgfw.run_batch("b.yaml", toy_inputs({"a.txt": 1, "b.txt": 2}), "out", set=changes, jobs=2)
    for row in batch.rows:
        assert [row.figures[f"second.{name}"] for name in ("imgfw", "torch", "opencv", "blas")] == [1] * 4


@pytest.mark.parametrize(("cores", "gigabytes", "jobs"), [(2, 64, 2), (16, 13, 3), (4, 1, 1), (64, 512, 8)])
def test_the_default_number_of_jobs_fits_the_cores_and_the_memory(monkeypatch, cores, gigabytes, jobs):
    monkeypatch.setenv("OMP_NUM_THREADS", str(cores))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=gigabytes * 1e9))
    assert default_jobs() == jobs


def test_a_script_needs_no_main_guard(toy_inputs):
    toy_inputs({"a.txt": 1, "script.py": "import imgfw; print(imgfw.run_batch('b.yaml', ['a.txt'], 'out').failed)"})
    assert subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stdout == "[]\n"


def test_a_killed_batch_takes_its_workers_with_it_and_goes_on_where_it_was(toy_inputs, hanging_process):
    names = toy_inputs({"a.txt": 1, "b.txt": HANG, "c.txt": 3})
    with subprocess.Popen([sys.executable, "-m", "imgfw", "run", "b.yaml", *names, "--jobs", "1"]) as batch:
        worker = hanging_process()
        batch.kill()
    for _ in range(200):
        if not psutil.wait_procs([worker], 0.05)[1] or worker.status() == psutil.STATUS_ZOMBIE:
            break
    else:
        pytest.fail("The worker lives on.")
    assert not Path("out/summary.csv").exists()
    assert statuses(imgfw.run_batch("b.yaml", names, "out", jobs=1)) == ["unchanged", "done", "done"]
    assert not list(Path("out").rglob(".*"))


def test_two_batches_share_one_small_cache(toy_inputs, monkeypatch):
    monkeypatch.setenv("IMGFW_CACHE_GB", "2e-6")
    names = toy_inputs({f"{number}.txt": number for number in range(20)})
    with ThreadPoolExecutor() as threads:
        batches = list(threads.map(lambda out: imgfw.run_batch("b.yaml", names, out, jobs=1), ("one", "two")))
    for batch in batches:
        assert [float((row.folder / "result.txt").read_text()) for row in batch.rows] == list(range(0, 40, 2))


def test_a_batch_of_nothing_is_refused(toy_inputs):
    with pytest.raises(InputError, match="at least one input"):
        imgfw.run_batch("b.yaml", Path().glob("*.mp4"), "out")
