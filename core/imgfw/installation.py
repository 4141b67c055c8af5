"""Facts about what is installed: versions, and how to get a plugin that is missing."""

import json
import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

# The folders under plugins/ in imgfw's repository.
OWN_PLUGINS = ("lightfield", "photometric", "mpi", "flicker", "autofocus")


def versions(distributions: Iterable[str]) -> dict[str, str]:
    """The versions of Python, of `distributions`, and of what they directly require."""
    from importlib import metadata

    found = {"python": platform.python_version()}
    for distribution in distributions:
        with suppress(metadata.PackageNotFoundError):
            needs = [re.split(r"[^\w.-]", line)[0] for line in metadata.requires(distribution) or []]
            for name in (distribution, *needs):
                with suppress(metadata.PackageNotFoundError):
                    found[name.replace("_", "-")] = metadata.version(name)
    return found


def version_misfit(distribution: str) -> str | None:
    """Why a plugin's `distribution` cannot run on this version of imgfw, by its own requirements; None if it can."""
    from importlib import metadata

    with suppress(metadata.PackageNotFoundError):
        asked = [line for line in metadata.requires(distribution) or [] if re.match(r"(?i)imgfw(?![\w.-])", line)]
        version = metadata.version("imgfw")
        if set(asked) - {f"imgfw=={version}"}:  # Our own plugins' form spares every command this import.
            from packaging.requirements import Requirement

            for each in map(Requirement, asked):
                if (not each.marker or each.marker.evaluate()) and not each.specifier.contains(version, True):
                    return f"it needs imgfw{each.specifier}, but this is imgfw {version}"
    return None


def pip_arguments(plugin: str, origin: dict[str, Any] | None) -> str:
    """What to give `pip install` for one of our plugins, given imgfw's `direct_url.json` (PEP 610)."""
    from urllib.parse import urlparse
    from urllib.request import url2pathname

    package, folder = f"imgfw-plugin-{plugin}", f"plugins/{plugin}"
    if origin is None:
        return package
    url = origin["url"]
    if vcs := origin.get("vcs_info"):
        return f'"{vcs["vcs"]}+{url}@{vcs["commit_id"]}#subdirectory={folder}"'
    path = Path(url2pathname(urlparse(url).path))
    if "dir_info" in origin:
        return f'"{path / folder}"'
    if path.name.startswith("imgfw-") and path.name.endswith((".whl", ".tar.gz")):
        beside = path.parent if url.startswith("file:") else url.rpartition("/")[0]
        return f'--find-links "{beside}" {package}'
    return f'"{url}#subdirectory={folder}"'


def install_advice(plugin: str) -> str:
    """A sentence on how to install the plugin whose names begin with `plugin`."""
    from importlib import metadata

    if plugin not in OWN_PLUGINS:
        return f'No installed plugin has "{plugin}" names; its package would be imgfw-plugin-{plugin}.'
    origin = None
    with suppress(metadata.PackageNotFoundError):
        origin = json.loads(metadata.distribution("imgfw").read_text("direct_url.json") or "null")
    return f"It needs imgfw-plugin-{plugin}: pip install {pip_arguments(plugin, origin)}"
