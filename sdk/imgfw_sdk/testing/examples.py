"""Finds inputs for any installed step, so that a plugin's test need list none."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from imgfw.data import Data
from imgfw.errors import InputError
from imgfw.pipeline.checker import Checker, find_pipeline
from imgfw.ports import Port
from imgfw.registry import installed_plugins
from imgfw.steps import Step, inputs_of, outputs_of
from imgfw_sdk.testing.checks import check_import, check_step, outputs_for, saved

Call = tuple[Step, dict[str, Any]]


@dataclass
class _Demo:
    """One demo's `calls` by the names of their steps, and the `values` that they gave, with their ports' names."""

    calls: dict[str, Call] = field(default_factory=dict)
    values: list[tuple[str, Any]] = field(default_factory=list)

    def add(self, name: str, call: Call) -> dict[str, Any]:
        outputs = outputs_for(*call)
        self.calls.setdefault(name, call)
        self.values += [(port, value) for port, value in outputs.items() if value is not None]
        return outputs

    def fitting(self, name: str, port: Port) -> list[Any]:
        """The values that a port takes; those from a port of its own name come first."""
        return [value for _, value in sorted(self.values, key=lambda each: each[0] != name) if port.holds(value)]


class Examples:
    """Inputs for steps from the demo recipes: the step's own plugin's first, then any other's.

    A step in a demo gets what it gets there. Any other gets the demo's data of the right types, or what the plugin's
    other steps make of that; a reader gets such data as files. `parameters`, by the name of a step, are for what has
    no default, and to keep things small and quick: `{"mpi.simulate": {"size": 64}}`.
    """

    def __init__(self, parameters: Mapping[str, Mapping[str, object]] | None = None) -> None:
        self._parameters, self._registry = parameters or {}, installed_plugins()
        self._demos: dict[str, _Demo] = {}

    def _step(self, name: str, **values: object) -> Step:
        return self._registry.steps[name](**{**values, **self._parameters.get(name, {})})

    def _needed(self, name: str) -> list[str]:
        fields, given = self._registry.steps[name].model_fields, self._parameters.get(name, {})
        return [key for key, each in fields.items() if each.is_required() and key not in given]

    def _demo(self, recipe: str) -> _Demo:
        if recipe not in self._demos:
            demo, outputs = _Demo(), dict[str, dict[str, Any]]()
            for name, node in (
                Checker(find_pipeline(recipe, self._registry), [], {}, self._registry).plan().nodes.items()
            ):
                inputs = {port: outputs[link.step][link.port] for port, link in node.sources.items()}
                outputs[name] = demo.add(node.use, (self._step(node.use, **dict(node.step)), inputs))
            self._demos[recipe] = demo
        return self._demos[recipe]

    def _make(self, port: Port, plugin: str, demo: _Demo) -> None:
        """Add to `demo` what one of the plugin's other steps can give for `port`."""
        for name, kind in self._registry.steps.items():
            is_free = name.startswith(plugin + ".") and name not in demo.calls and not self._needed(name)
            if is_free and any(map(port.takes, outputs_of(kind).values())) and not demo.fitting("", port):
                with suppress(InputError):
                    if self._can_feed(name, demo):
                        demo.add(name, (self._step(name), self._inputs(name, demo)))

    def _can_feed(self, name: str, demo: _Demo) -> bool:
        return all(each is not None for each in self._inputs(name, demo).values())

    def _inputs(self, name: str, demo: _Demo, optional: bool = False) -> dict[str, Any]:
        """Each port gets a value of its own where there is a choice, so that no estimate is its own truth."""
        inputs: dict[str, Any] = {}
        for key, port in inputs_of(self._registry.steps[name]).items():
            if optional or not port.optional:
                used = set(map(id, inputs.values()))
                inputs[key] = min(demo.fitting(key, port), key=lambda each: id(each) in used, default=None)
        return inputs

    def _calls(self, name: str, demo: _Demo, folder: Path) -> Iterator[Call]:
        kind, needed = self._registry.steps[name], self._needed(name)
        for port in inputs_of(kind).values():
            if not port.optional:
                self._make(port, name.partition(".")[0], demo)
        if name in demo.calls:
            yield demo.calls[name]
        elif not self._can_feed(name, demo):
            return
        elif not needed:
            yield from ((self._step(name), self._inputs(name, demo, optional)) for optional in (False, True))
        elif [kind.model_fields[each].annotation for each in needed] == [Path]:
            given = (value for key, port in outputs_of(kind).items() for value in demo.fitting(key, port)[:1])
            for path in (saved(each, folder, end) for each in given if isinstance(each, Data) for end in each.formats):
                yield self._step(name, **{needed[0]: path}), self._inputs(name, demo)

    def _demos_for(self, name: str) -> Iterator[_Demo]:
        recipe = name.partition(".")[0] + ".demo"
        yield (own := self._demo(recipe) if recipe in self._registry.recipes else _Demo())
        others = sorted(each for each in self._registry.recipes if each.endswith(".demo") and each != recipe)
        for other in map(self._demo, others):
            yield from (other, _Demo({}, own.values + other.values))

    def check(self, name: str) -> None:
        """Run `check_import` on an installed step, and `check_step` on the first inputs that it does not refuse."""
        check_import(self._registry.steps[name].__module__.partition(".")[0])
        refusals = []
        with tempfile.TemporaryDirectory() as folder:
            for demo in self._demos_for(name):
                for step, inputs in self._calls(name, demo, Path(folder)):
                    try:
                        return check_step(step, **inputs)
                    except InputError as error:
                        refusals.append(f"It refused: {error}")
        advice = "Use it in the plugin's demo, give its parameters to the kit, or call check_step with inputs."
        raise AssertionError(" ".join([f'No demo has inputs for "{name}".', *refusals[:1], advice]))
