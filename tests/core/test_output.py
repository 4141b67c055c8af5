import json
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


def test_a_kill_while_files_move_leaves_no_record_and_the_next_run_recovers(run_toy, monkeypatch):
    run_toy()
    replace = Path.replace

    def dying(self, target):
        if target.name == "result.txt":
            raise KeyboardInterrupt
        return replace(self, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", dying)
        run_toy(set={"second.factor": 1})
    assert not Path("out/run.json").exists()
    run_toy(set={"second.factor": 10})
    assert Path("out/result.txt").read_text() == "60.0"


def test_a_record_from_a_later_release_is_left_alone(run_toy):
    Path("out").mkdir()
    Path("out/run.json").write_text(json.dumps({"format": 2, "files": {}}))
    with pytest.raises(InputError, match="later imgfw"):
        run_toy()
