"""Runs a plan's steps in order, through the cache."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from imgfw.cache import Cache, step_key
from imgfw.errors import InputError
from imgfw.pipeline.plan import Node, Plan, paths_in
from imgfw.registry import Registry
from imgfw.runtime import collected_notes
from imgfw.selection import Selection
from imgfw.steps import Capture, call, inputs_of, outputs_of


@dataclass
class Outcome:
    """What became of one step. A skipped step's outputs are None, and its note says why."""

    status: Literal["ran", "cached", "skipped"]
    outputs: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def figures(self) -> dict[str, float]:
        """The named figures among the outputs."""
        tables = [each for each in self.outputs.values() if isinstance(each, dict)]
        return {name: float(value) for table in tables for name, value in table.items()}


def _perform(node: Node, inputs: dict[str, Any], cache: Cache | None, key: str | None) -> Outcome:
    if cache and key and (stored := cache.get(key)):
        return Outcome("cached", *stored)
    with collected_notes() as notes:
        outputs = call(node.step, inputs)
    if any(isinstance(each, Selection) and not each.was_listed for each in paths_in(node.step)):
        raise InputError(
            f"{node.use} reads only whole folders. Put the images in a folder of their own, and give that."
        )
    if cache and key:
        cache.put(key, (outputs, notes))
    return Outcome("ran", outputs, notes)


def execute(
    plan: Plan, registry: Registry, cache: Cache | None, hashes: dict[Path, dict[str, str]]
) -> dict[str, Outcome]:
    """The outcome of each step. `hashes` has the contents of each of the plan's paths."""
    outcomes: dict[str, Outcome] = {}
    keys: dict[str, str | None] = {}
    for name, node in plan.nodes.items():
        keys[name] = step_key(node, keys, hashes) if cache else None
        ports = inputs_of(type(node.step))
        given = {port: outcomes[link.step].outputs[link.port] for port, link in node.sources.items()}
        absent = [str(node.sources[p]) for p, value in given.items() if value is None and not ports[p].optional]
        if absent:
            nothing = dict.fromkeys(outputs_of(type(node.step)))
            outcomes[name] = Outcome("skipped", nothing, [f"Skipped: there is no {' and no '.join(absent)}."])
            continue
        registry.notify("imgfw_step_started", name=name, step=node.step)
        began = time.perf_counter()
        key = None if isinstance(node.step, Capture) else keys[name]
        outcomes[name] = _perform(node, dict.fromkeys(ports) | given, cache, key)
        outcomes[name].seconds = time.perf_counter() - began
        registry.notify("imgfw_step_finished", name=name, step=node.step, seconds=outcomes[name].seconds)
    return outcomes
