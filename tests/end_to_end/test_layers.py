import ast
import subprocess
import sys
import tomllib

import pytest

from imgfw.installation import OWN_PLUGINS
from real_data import ROOT

PLUGINS = sorted(each for each in (ROOT / "plugins").iterdir() if (each / "pyproject.toml").exists())


def imported(folder):
    nodes = [node for file in folder.rglob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))]
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return {name.partition(".")[0] for name in names}


def ours(folder):
    return {name for name in imported(folder) if name.startswith("imgfw")}


def test_the_core_and_the_sdk_know_nothing_above_them():
    assert ours(ROOT / "core") == {"imgfw"}
    assert not imported(ROOT / "core") & {"torch", "numpy", "cv2"}
    assert ours(ROOT / "sdk") == {"imgfw", "imgfw_sdk"}


@pytest.mark.parametrize("plugin", PLUGINS, ids=lambda path: path.name)
def test_a_plugin_imports_only_the_sdk_and_shares_its_version(plugin):
    assert ours(plugin) == {"imgfw_sdk", f"imgfw_{plugin.name}"}
    core, own = (tomllib.loads((each / "pyproject.toml").read_text())["project"] for each in (ROOT, plugin))
    assert own["version"] == core["version"]
    assert f"imgfw=={core['version']}" in own["dependencies"]


def test_the_core_can_say_how_to_install_each_plugin():
    assert sorted(OWN_PLUGINS) == [each.name for each in PLUGINS]


@pytest.mark.parametrize("words", [["list"], ["check", "lightfield.depth"]])
def test_listing_and_checking_load_nothing_heavy(words):
    done = subprocess.run([sys.executable, "-Ximporttime", "-m", "imgfw", *words], capture_output=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "pydantic" in loaded
    assert not loaded & {"torch", "cv2", "PIL", "tifffile", "jinja2"}
