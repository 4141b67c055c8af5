import errno
import itertools
import json
import os
from contextlib import suppress
from pathlib import Path

import pytest

import toy_plugin
from imgfw import InputError


def contents():
    return {each.as_posix(): each.is_file() and each.read_bytes() for each in Path("out").rglob("*")}


@pytest.mark.parametrize(("factor", "error"), [(13, InputError), (14, KeyboardInterrupt)])
def test_a_failure_or_interrupt_leaves_the_earlier_result(run_toy, factor, error):
    run_toy()
    before = contents()
    with pytest.raises(error):
        run_toy(set={"second.factor": factor})
    assert contents() == before


@pytest.mark.parametrize(
    ("mine", "target"),
    [("result.txt",) * 2, ("report.html", "r.txt"), ("run.json", "r.txt"), ("kept/a.txt", "kept/"), ("a", "a/r.txt")],
)
def test_a_users_file_is_never_replaced_and_the_work_never_starts(run_toy, mine, target):
    Path("out", mine).parent.mkdir(parents=True)
    Path("out", mine).write_text("mine")
    with pytest.raises(InputError, match=mine.split("/")[-1]):
        run_toy({"result.txt": target})
    assert Path("out", mine).read_text() == "mine"
    assert toy_plugin.calls == []


def test_a_result_that_the_user_edited_is_theirs(run_toy):
    run_toy()
    Path("out/result.txt").write_text("retouched")
    with pytest.raises(InputError, match="not as an imgfw run left it"):
        run_toy()
    run_toy({"result.txt": "other.txt"})
    assert Path("out/result.txt").read_text() == "retouched"


def test_files_of_an_earlier_run_go_and_others_stay(run_toy):
    run_toy({"result.txt": "old/result.txt"})
    Path("out/notes.md").touch()
    run_toy()
    assert sorted(contents()) == ["out/notes.md", "out/report.html", "out/result.txt", "out/run.json"]


@pytest.mark.parametrize("target", ["result.txt", "other.txt"])
def test_an_earlier_result_that_is_now_the_input_is_kept(run_toy, target):
    run_toy()
    with pytest.raises(InputError, match="is input"):
        run_toy({"result.txt": target}, input="out/result.txt")
    assert Path("out/result.txt").read_text() == "30.0"


def test_the_input_folder_is_refused_as_output(run_toy):
    with pytest.raises(InputError, match="is the input"):
        run_toy(input=".", output=".")


CHANGES = [(Path, "write_text"), (Path, "touch"), (os, "mkdir"), (os, "replace"), (os, "unlink"), (os, "rmdir")]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("fault", [Killed(), OSError(errno.ENOSPC, "No space left on device")], ids=["kill", "full"])
def test_a_stop_at_any_change_of_the_disk_leaves_a_whole_result_or_none(run_toy, monkeypatch, fault):
    edits = {"result.txt: second": "result.txt: second\n  kept/: second"}
    for moment in itertools.count():
        run_toy(edits)
        calls = itertools.count()

        def failing(real, *given, calls=calls, moment=moment, **options):
            # After a kill nothing is tidied up; a full disk still lets files go.
            if next(calls) >= moment and (isinstance(fault, Killed) or real.__name__ not in ("unlink", "rmdir")):
                raise fault
            return real(*given, **options)

        with monkeypatch.context() as patch, suppress(type(fault)):
            for owner, name in CHANGES:
                patch.setattr(owner, name, lambda *a, real=getattr(owner, name), **k: failing(real, *a, **k))  # noqa: B008
            run_toy(edits, set={"second.factor": 100 + moment})
        if Path("out/run.json").exists():
            factor = json.loads(Path("out/run.json").read_text())["pipeline"]["steps"]["second"]["with"]["factor"]
            assert [float(Path("out", name).read_text()) for name in ("result.txt", "kept/value.txt")] == [
                6 * factor
            ] * 2
        assert run_toy(set={"second.factor": 100 + moment})["second.number"].value == 6 * (100 + moment)
        assert sorted(filter(os.path.isfile, contents())) == ["out/report.html", "out/result.txt", "out/run.json"]
        if next(calls) <= moment:
            break
    assert moment > 15


@pytest.mark.parametrize("error", [(errno.ENOSPC, "No space left on device"), ("4096 requested and 0 written",)])
def test_a_full_disk_gets_one_line_and_status_1(toy_inputs, imgfw_command, monkeypatch, error):
    def full(*_):
        raise OSError(*error)

    monkeypatch.setattr(toy_plugin.Number, "save", full)
    result = imgfw_command("run", "b.yaml", *toy_inputs({"a.txt": 1}))
    assert (result.exit_code, result.stderr) == (
        1,
        "Error: The result could not be written: No space left on device.\n",
    )
    assert not Path("out").exists()


def test_of_two_runs_into_one_folder_the_later_wins_whole(run_toy, monkeypatch):
    save = toy_plugin.Number.save

    def overtaken(self, path):
        monkeypatch.setattr(toy_plugin.Number, "save", save)
        save(self, path)
        run_toy(set={"second.factor": 1})

    monkeypatch.setattr(toy_plugin.Number, "save", overtaken)
    with pytest.raises(InputError, match="a later run took this folder over"):
        run_toy({"result.txt: second": "result.txt: second\n  more/b.txt: first"})
    assert sorted(contents()) == ["out/report.html", "out/result.txt", "out/run.json"]
    assert Path("out/result.txt").read_text() == "6.0"


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_neither_a_link_nor_an_edited_record_leads_out_of_the_folder(run_toy):
    run_toy()
    Path("far").mkdir()
    Path("out/link").symlink_to("../far")
    with pytest.raises(InputError, match="outside the output folder"):
        run_toy({"result.txt": "link/result.txt"})
    Path("far/mine.txt").write_text("30.0")
    record = json.loads(Path("out/run.json").read_text())
    record["files"] |= dict.fromkeys(
        ["../far/mine.txt", os.path.abspath("far/mine.txt")], record["files"]["result.txt"]
    )
    Path("out/run.json").write_text(json.dumps(record))
    run_toy()
    assert os.listdir("far") == ["mine.txt"]


def test_a_record_from_a_later_release_is_left_alone(run_toy):
    Path("out").mkdir()
    Path("out/run.json").write_text(json.dumps({"format": 2, "files": {}}))
    with pytest.raises(InputError, match="later imgfw"):
        run_toy()
