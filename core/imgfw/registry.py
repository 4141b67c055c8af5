"""Finds plugins, and holds what they offer. A plugin's faults stay its own."""

import difflib
import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import entrypoints
import pluggy

from imgfw import hooks
from imgfw.errors import InputError, nearest
from imgfw.installation import OWN_PLUGINS, install_advice, version_misfit
from imgfw.runtime import note
from imgfw.steps import Step, check_definition

if TYPE_CHECKING:
    import click


def _one_line(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


class Registry:
    """Steps, recipes and commands by name, and the `problems` met in collecting them."""

    def __init__(self) -> None:
        self.steps: dict[str, type[Step]] = {}
        self.recipes: dict[str, Path] = {}
        self.commands: dict[str, click.Command] = {}
        self.owners: dict[str, str] = {}
        self.problems: dict[str, str] = {}
        self._manager = pluggy.PluginManager("imgfw")
        self._manager.add_hookspecs(hooks)

    def add(self, name: str, load: Callable[[], object], distribution: str | None = None) -> None:
        """Add the plugin that `load` gives, or note why that failed."""
        owner = distribution or name
        try:
            if distribution and (misfit := version_misfit(distribution)):
                self.problems[name] = f'Plugin "{name}" ({owner}) was not loaded: {misfit}. Upgrade the older one.'
                return
            plugin = load()
            self._manager.register(plugin, f"{owner}:{name}")
            offers: list[dict[str, Any]] = [
                dict(impl.function() or {}) if (impl := self._own(hook, plugin)) else {}  # type: ignore[call-overload]
                for hook in ("imgfw_steps", "imgfw_recipes", "imgfw_commands")
            ]
        except (Exception, SystemExit) as error:
            if self._manager.has_plugin(f"{owner}:{name}"):
                self._manager.unregister(name=f"{owner}:{name}")
            self.problems[name] = f'Plugin "{name}" ({owner}) failed to load: {_one_line(error)}'
            return
        for step_name, kind in list(offers[0].items()):
            try:
                check_definition(kind)
            except Exception as error:
                self.problems[step_name] = f'Step "{step_name}" of {owner} is unusable: {error}.'
                del offers[0][step_name]
        for table, offer in zip(self._tables, offers, strict=True):
            for key, value in offer.items():
                self._claim(table, key, value, owner)

    @property
    def _tables(self) -> tuple[dict[str, Any], ...]:
        return self.steps, self.recipes, self.commands

    def _own(self, hook: str, plugin: object) -> pluggy.HookImpl | None:
        impls: list[pluggy.HookImpl] = getattr(self._manager.hook, hook).get_hookimpls()
        return next((impl for impl in impls if impl.plugin is plugin), None)

    def _claim(self, table: dict[str, Any], key: str, value: object, owner: str) -> None:
        if key not in self.owners:
            table[key], self.owners[key] = value, owner
            return
        # Letting either win would make results depend on the order of installation.
        self.problems[key] = f'{self.owners[key]} and {owner} both claim "{key}". Uninstall one of them.'
        for each in self._tables:
            each.pop(key, None)

    def notify(self, hook: str, **arguments: object) -> None:
        """Tell each plugin that listens; one that fails does not stop the run."""
        for impl in getattr(self._manager.hook, hook).get_hookimpls():
            try:
                impl.function(*(arguments[name] for name in impl.argnames))
            except Exception as error:
                note(f"Plugin {impl.plugin_name} failed in {hook}: {_one_line(error)}")

    def why_missing(self, name: str, known: Iterable[str]) -> str:
        """Why `name` is not among the `known` steps or recipes, and what to do."""
        plugin, known = name.partition(".")[0], list(known)
        if problem := self.problems.get(name) or self.problems.get(plugin):
            return problem
        if name in self.recipes:
            return f"It is a recipe; `imgfw show {name}` prints its steps."
        if name in self.steps:
            return "It is a step; use it in a pipeline file."
        installed = any(each.partition(".")[0] == plugin for each in self.owners)
        misspelt = plugin not in OWN_PLUGINS and difflib.get_close_matches(name.lower(), known, 1, 0.8)
        if installed or misspelt or "." not in name:
            return nearest(name, known)
        return install_advice(plugin)

    def pipeline_file(self, name: str | Path) -> Path:
        """The file of a recipe, or else the file of that name."""
        if isinstance(name, str) and name in self.recipes:
            return self.recipes[name]
        path = Path(name)
        if path.is_file():
            return path
        if path.is_dir():
            raise InputError(f"{name}: is a folder. Give a recipe or a pipeline file first, then the input.")
        if path.suffix.lower() in (".yaml", ".yml") or path.name != str(name):
            raise InputError(f"{name}: no such pipeline file.")
        raise InputError(f'No recipe or file "{name}". {self.why_missing(str(name), self.recipes)}')


@functools.cache
def installed_plugins() -> Registry:
    """The registry of every plugin in the entry-point group `imgfw.plugins`."""
    registry, seen = Registry(), set()
    for entry in entrypoints.get_group_all("imgfw.plugins"):
        # One folder can be on the path twice, as lib and lib64.
        if (entry.name, entry.module_name) not in seen:
            seen.add((entry.name, entry.module_name))
            registry.add(entry.name, entry.load, entry.distro and entry.distro.name.replace("_", "-"))
    return registry
