"""`imgfw new-plugin`, which copies `template/` with NAME, PACKAGE and VERSION filled in."""

import re
from importlib import metadata
from pathlib import Path

import click

from imgfw.errors import InputError
from imgfw.installation import OWN_PLUGINS
from imgfw.registry import installed_plugins

TEMPLATE = Path(__file__).with_name("template")


def _require_free(name: str, folder: Path) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise InputError(f'"{name}" cannot name a plugin. Use lower-case letters, digits and hyphens: lens-blur.')
    if folder.exists():
        raise InputError(f"{folder}: exists already. Move it, or choose another name.")
    taken = {"sdk", *OWN_PLUGINS, *(each.partition(".")[0] for each in installed_plugins().owners)}
    if name in taken:
        raise InputError(f'imgfw or a plugin uses the name "{name}" already. Choose another.')


@click.command("new-plugin")
@click.argument("name")
def new_plugin(name: str) -> None:
    """Write a working, tested plugin into ./imgfw-plugin-NAME."""
    folder = Path(f"imgfw-plugin-{name}")
    _require_free(name, folder)
    words = {"NAME": name, "PACKAGE": name.replace("-", "_"), "VERSION": metadata.version("imgfw")}

    def filled(text: str) -> str:
        return re.sub("|".join(words), lambda found: words[found[0]], text)

    for source in TEMPLATE.rglob("*.in"):
        file = folder / filled(str(source.relative_to(TEMPLATE).with_suffix("")))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(filled(source.read_text("utf-8")), "utf-8")
    click.echo(f"Wrote {folder}. Next:\n  pip install -e ./{folder} pytest\n  pytest {folder}\n  imgfw demo {name}")
