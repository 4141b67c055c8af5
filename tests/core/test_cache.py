import errno
import importlib
import os
import pickle
from pathlib import Path

import toy_plugin
from imgfw.cache import Cache
from imgfw.fingerprints import package_hash


def test_a_rerun_does_only_what_changed_and_keeps_the_notes(run_toy):
    run_toy()
    result = run_toy(set={"second.factor": 10})
    assert toy_plugin.calls == [2, 5, 10]
    assert [step.status for step in result.steps.values()] == ["ran", "cached", "ran"]
    assert result.steps["first"].notes == ["<script>scaled</script>"]


def test_new_contents_under_the_same_name_size_and_date_are_noticed(run_toy):
    run_toy()
    before = Path("number.txt").stat()
    Path("number.txt").write_text("4")
    os.utime("number.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run_toy()["second.number"].value == 40


def test_another_device_or_no_cache_runs_again(run_toy):
    run_toy()
    run_toy(device="cpu")
    run_toy(cache=False)
    assert toy_plugin.calls == [2, 5] * 3


def test_a_step_that_opts_out_runs_again_with_all_after_it(run_toy):
    for _ in range(2):
        run_toy({"toy.scale": "toy.dial"})
    assert toy_plugin.calls == [2, 5] * 2


def test_a_result_folder_inside_the_input_is_not_input(run_toy):
    Path("capture").mkdir()
    Path("capture/number.txt").write_text("1")
    for _ in range(2):
        run_toy(input="capture", output="capture/out")
    assert toy_plugin.calls == [2, 5]


def test_damaged_entries_are_made_again(run_toy):
    run_toy()
    for entry in Path(os.environ["IMGFW_CACHE_DIR"]).glob("*.imgfw-step"):
        entry.write_bytes(entry.read_bytes()[:20])
    assert run_toy()["second.number"].value == 30


def test_editing_any_file_of_a_package_changes_its_hash(tmp_path, monkeypatch):
    Path("edited").mkdir()
    Path("edited/__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("edited")
    hashes = set()
    for contents in ("old", "new"):
        Path("edited/weights.bin").write_text(contents)
        package_hash.cache_clear()
        hashes.add(package_hash("edited.steps"))
    assert len(hashes) == 2


def test_many_entries_stay_within_the_limit_and_are_seldom_all_looked_at(tmp_path, monkeypatch):
    listings, glob = [], Path.glob
    monkeypatch.setattr(Path, "glob", lambda *given: listings.append(1) or glob(*given))
    for key in range(300):
        Cache(tmp_path, 1_000_000).put(str(key), bytes(8000))  # Each as if from another run.
        assert sum(each.stat().st_size for each in os.scandir(tmp_path)) <= 1_000_000
    assert len(listings) <= 300 * 8192 / 100_000


def test_a_full_cache_disk_costs_only_time(run_toy, monkeypatch):
    def half(_value, file, _protocol):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pickle, "dump", half)
    assert run_toy()["second.number"].value == 30
    assert not os.listdir(os.environ["IMGFW_CACHE_DIR"])


def test_the_least_recently_used_entry_goes_first_and_other_files_stay(tmp_path):
    Path("mine.txt").write_bytes(bytes(9000))
    cache = Cache(tmp_path, 2500)
    for age, key in enumerate("ab"):
        cache.put(key, bytes(1000))
        os.utime(next(tmp_path.glob(f"{key}.*")), (age, age))
    cache.get("a")
    cache.put("c", bytes(1000))
    assert [cache.get(key) is not None for key in "abc"] == [True, False, True]
    assert Path("mine.txt").exists()
