"""A checked pipeline, ready to run."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from imgfw.selection import chosen_files
from imgfw.steps import Step

INDEX = "{n}"


class Link(NamedTuple):
    """An output port of a pipeline's step."""

    step: str
    port: str

    def __str__(self) -> str:
        return f"{self.step}.{self.port}"


def paths_in(value: object) -> list[Path]:
    """Every path in a step's parameters, however nested, and its further files."""
    if isinstance(value, BaseModel):
        value = [dict(value), value.further_files() if isinstance(value, Step) else []]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | set | frozenset):
        return [path for each in value for path in paths_in(each)]
    return [value] if isinstance(value, Path) else []


@dataclass(frozen=True)
class Node:
    """A step with its parameters, and where its inputs come from."""

    use: str
    step: Step
    sources: dict[str, Link]

    @property
    def parameters(self) -> dict[str, Any]:
        """The step's parameters, as a pipeline file would give them."""
        chosen = {key: chosen_files(value) for key, value in self.step if isinstance(value, Path)}
        return self.step.model_dump(mode="json") | {key: list(map(str, each)) for key, each in chosen.items() if each}


@dataclass(frozen=True)
class Target:
    """A file to save: a name, a name with "{n}" for a list, or a folder's name ending in "/"."""

    name: str
    source: Link
    options: dict[str, Any]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        name = re.escape(self.name.removesuffix("/")).replace(re.escape(INDEX), r"\d+")
        return re.compile(f"{name}(?P<below>/.*)?", re.IGNORECASE)  # Some disks ignore case.

    def covers(self, file: str) -> bool:
        """Whether this target could write `file`."""
        found = self._pattern.fullmatch(file)
        return bool(found and bool(found["below"]) == self.name.endswith("/"))

    def blocks(self, name: str) -> bool:
        """Whether another target's `name` would lie at or below this one's."""
        return bool(self._pattern.fullmatch(name.replace(INDEX, "1")))


@dataclass(frozen=True)
class Plan:
    """Steps in an order that runs, and what to save."""

    name: str
    nodes: dict[str, Node]
    targets: list[Target]

    @property
    def paths(self) -> list[Path]:
        """The files and folders that the steps read."""
        paths = paths_in([node.step for node in self.nodes.values()])
        return list({(path, *chosen_files(path)): path for path in paths}.values())

    @property
    def cacheable(self) -> bool:
        """Whether a second run would give the same result."""
        return all(node.step.cacheable for node in self.nodes.values())

    def as_pipeline(self) -> dict[str, Any]:
        """The pipeline with every default filled in; it runs as it is."""
        steps = {
            name: {
                "use": node.use,
                "with": node.parameters,
                "from": {port: str(link) for port, link in node.sources.items()},
            }
            for name, node in self.nodes.items()
        }
        save = {each.name: {"from": str(each.source), "with": each.options} for each in self.targets}
        return {"steps": steps, "save": save}
