import os
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

import toy_plugin
from imgfw import InputError
from imgfw.installation import pip_arguments
from imgfw_sdk import Estimator, hookimpl


def plugin(**hooks):
    module = ModuleType("plugin")
    vars(module).update({name: hookimpl(function) for name, function in hooks.items()})
    return lambda: module


def test_a_plugin_that_fails_to_import_is_named_and_the_others_work():
    Path("broken-1.0.dist-info").mkdir()
    Path("broken-1.0.dist-info/entry_points.txt").write_text("[imgfw.plugins]\nbroken = broken_plugin\n")
    Path("broken_plugin.py").write_text("import not_installed")
    environment = {**os.environ, "PYTHONPATH": str(Path.cwd())}
    done = subprocess.run([sys.executable, "-m", "imgfw", "list"], env=environment, capture_output=True, check=True)
    assert b"lightfield.depth" in done.stdout
    assert b'Plugin "broken" (broken) failed to load: ModuleNotFoundError' in done.stderr


@pytest.mark.parametrize(
    ("asked", "fits"),
    [("imgfw<0.1", False), ("IMGFW[raw] (>=9)", False), ("imgfw>=0.1", True), ("imgfw>=9; extra == 'next'", True)],
)
def test_a_plugin_for_another_version_is_refused_by_name_and_not_imported(registry, asked, fits, tmp_path, monkeypatch):
    Path("old_plugin-1.0.dist-info").mkdir()
    Path("old_plugin-1.0.dist-info/METADATA").write_text(f"Requires-Dist: imgfw-extras<0\nRequires-Dist: {asked}\n")
    monkeypatch.syspath_prepend(tmp_path)
    loaded = []
    registry.add("old", lambda: loaded.append("old") or ModuleType("old"), "old-plugin")
    assert bool(loaded) == fits
    assert fits or '"old" (old-plugin) was not loaded: it needs imgfw' in registry.why_missing("old.step", [])


def test_a_step_of_a_broken_plugin_gives_the_reason(registry, run_toy):
    registry.add("bad", plugin(imgfw_steps=lambda: 1 / 0))
    assert run_toy()["second.number"].value == 30
    with pytest.raises(InputError, match=r'"bad" .* failed to load: ZeroDivisionError'):
        run_toy({"toy.scale": "bad.step"})


def test_a_name_claimed_twice_goes_to_neither(registry):
    registry.add("rival", plugin(imgfw_steps=lambda: {"toy.scale": toy_plugin.Dial, "rival.own": toy_plugin.Dial}))
    assert 'toy and rival both claim "toy.scale"' in registry.problems["toy.scale"]
    assert "toy.scale" not in registry.steps
    assert {"toy.read", "rival.own"} <= registry.steps.keys()


def test_a_step_with_no_annotations_is_refused_by_name(registry):
    class Bare(Estimator):
        def estimate(self, number): ...

    registry.add("bare", plugin(imgfw_steps=lambda: {"bare.step": Bare}))
    assert "number has no type annotation" in registry.problems["bare.step"]


def test_a_listener_that_fails_does_not_stop_the_run(registry, run_toy):
    registry.add("nosy", plugin(imgfw_step_started=lambda: 1 / 0))
    assert run_toy()["second.number"].value == 30


def test_a_step_of_a_missing_plugin_says_how_to_install_it(run_toy):
    with pytest.raises(InputError, match=r"p.yaml:4: .*needs imgfw-plugin-lightfield: pip install .*lightfield"):
        run_toy({"toy.read": "lightfield.read"})


@pytest.mark.skipif(os.name == "nt", reason="the expected paths are POSIX")
@pytest.mark.parametrize(
    ("origin", "arguments"),
    [
        (None, "imgfw-plugin-lightfield"),
        ({"url": "file:///my%20code", "dir_info": {}}, '"/my code/plugins/lightfield"'),
        ({"url": "file:///dist/imgfw-1-py3-none-any.whl"}, '--find-links "/dist" imgfw-plugin-lightfield'),
        (
            {"url": "https://example.org/x.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            '"git+https://example.org/x.git@abc#subdirectory=plugins/lightfield"',
        ),
    ],
)
def test_a_plugin_is_installed_from_where_imgfw_was(origin, arguments):
    assert pip_arguments("lightfield", origin) == arguments
