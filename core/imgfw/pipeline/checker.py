"""Checks a whole pipeline before anything runs, and reports all its faults at once."""

import graphlib
import os
import re
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from imgfw.errors import InputError, nearest
from imgfw.pipeline.document import MOST_FAULTS, PipelineFile, Place, Source, complaints, read_pipeline
from imgfw.pipeline.parameters import file_lists, typed_value, with_absolute_paths
from imgfw.pipeline.plan import Link, Node, Plan, Target, paths_in
from imgfw.pipeline.targets import checked_target
from imgfw.ports import Port
from imgfw.registry import Registry
from imgfw.steps import Step, inputs_of, outputs_of, takes_several_images

INPUT = "$input"


def find_pipeline(name: str | Path, registry: Registry) -> tuple[PipelineFile, Source]:
    """The contents of a recipe or a pipeline file."""
    return read_pipeline(registry.pipeline_file(name), str(name))


class Checker:
    """Turns one pipeline into a plan.

    `input` is no path, one, or the images of one capture. `changes` maps "STEP.PARAMETER" or "STEP.use" to a value;
    the `varied` ones come from --vary. Unless `needs_input`, a pipeline with no value for $input passes, since a run
    may give one.
    """

    def __init__(
        self,
        document: tuple[PipelineFile, Source],
        input: Sequence[str | Path],
        changes: Mapping[str, object],
        registry: Registry,
        needs_input: bool = True,
        varied: Container[str] = (),
    ) -> None:
        self._registry, self._input, self._needs_input = registry, list(map(str, input)), needs_input
        self._file, self._source = document
        self._faults: list[str] = []
        self._options = {key: f"--{'vary' if key in varied else 'set'} {key}" for key in changes}
        self._changes: dict[str, dict[str, Any]] = {name: {} for name in self._file.steps}
        for key, value in changes.items():
            name, _, parameter = key.partition(".")
            if not parameter:
                self._faults.append(f"{self._options[key]}: write it as STEP.PARAMETER=VALUE.")
            elif name not in self._changes:
                self._faults.append(f'{self._options[key]}: no step "{name}". {nearest(name, self._changes)}')
            else:
                self._changes[name][parameter] = value
        self._uses = {name: str(self._changes[name].get("use", each.use)) for name, each in self._file.steps.items()}
        self._kinds = {name: registry.steps[use] for name, use in self._uses.items() if use in registry.steps}

    def plan(self) -> Plan:
        """The plan, or an InputError with a line for each fault."""
        nodes = {name: node for name in self._file.steps if (node := self._node(name))}
        order, targets = self._order(), self._targets()
        if self._input and not self._readers():
            self._fault(("steps",), f"no step uses {INPUT}, so the input would be ignored.")
        if self._faults:
            raise InputError("\n".join(dict.fromkeys(self._faults)))
        return Plan(self._source.label, {name: nodes[name] for name in order if name in nodes}, targets)

    def takes_several_images(self) -> bool:
        """Whether images given together would be one capture."""
        return all(name in self._kinds and takes_several_images(self._kinds[name]) for name in self._readers())

    def _readers(self) -> list[str]:
        """The steps that get the input."""
        return [
            name
            for name, entry in self._file.steps.items()
            if any(value == INPUT and key not in self._changes[name] for key, value in entry.parameters.items())
        ]

    def _fault(self, place: Place, text: str) -> None:
        key = place[3:4] if place[2:3] == ("with",) else place[2:3]
        option = place[0] == "steps" and key and self._options.get(f"{place[1]}.{key[0]}")
        self._faults.append(f"{option or self._source.at(place)}: {text}")
        if len(self._faults) >= MOST_FAULTS:
            raise InputError("\n".join([*self._faults, "The rest was not checked."]))

    def _swapped(self, name: str) -> bool:
        return name in self._uses and self._uses[name] != self._file.steps[name].use

    def _node(self, name: str) -> Node | None:
        use = self._uses[name]
        if not re.fullmatch(r"[^.]+", name):
            self._fault(("steps", name), f'the step name "{name}" must not be empty or hold a ".".')
        if name not in self._kinds:
            why = self._registry.why_missing(use, self._registry.steps)
            self._fault(("steps", name, "use"), f'no step "{use}". {why}')
            return None
        step, sources = self._step(name), self._sources(name)
        return None if step is None else Node(use, step, sources)

    def _step(self, name: str) -> Step | None:
        kind, place = self._kinds[name], ("steps", name, "with")
        values = dict(self._file.steps[name].parameters)
        if self._swapped(name):
            values = {key: value for key, value in values.items() if key in kind.model_fields}
        typed = {k: typed_value(kind, k, v) for k, v in self._changes[name].items() if k != "use"}
        inputs = [key for key, value in values.items() if value == INPUT and key not in typed]
        given = self._input or self._file.input or []
        if inputs and not given and self._needs_input:
            self._fault((*place, inputs[0]), f"needs an input: imgfw run {self._source.label} INPUT")
        values |= {**typed, **dict.fromkeys(inputs, given if len(given) > 1 else next(iter(given), "."))}
        lists, from_user = file_lists(kind, values), {*typed, *(inputs if self._input else ())}
        try:
            step = kind.model_validate(values | dict.fromkeys(lists, "."))
            step = with_absolute_paths(step, self._source.folder, from_user, lists)
        except ValidationError as error:
            for inner, text in complaints(error, "parameter", list(kind.model_fields)):
                self._fault((*place, *inner), f'step "{name}": {text}')
            return None
        except InputError as error:
            self._path_fault(name, next(iter(lists)), inputs, str(error))
            return None
        for key, value in step:
            for path in (path for path in paths_in(value) if not os.path.exists(path)):
                shown = self._input[0] if key in inputs and len(self._input) == 1 else path
                self._path_fault(name, key, inputs, f"{shown}: no such file or folder.")
        return step

    def _path_fault(self, name: str, key: str, inputs: list[str], text: str) -> None:
        if key in inputs and self._input:
            self._faults.append(text)
        else:
            self._fault(("input",) if key in inputs else ("steps", name, "with", key), text)

    def _link(self, text: str, place: Place, wanted: Port | None = None) -> tuple[Link, Port] | None:
        """The port that STEP.PORT names. STEP alone means its only port, or the only one that fits."""
        name, _, port = text.partition(".")
        if name not in self._file.steps:
            self._fault(place, f'no step "{name}" in this pipeline. {nearest(name, self._file.steps)}')
        if name not in self._kinds:
            return None
        ports = outputs_of(self._kinds[name])
        if not port:
            fitting = [key for key in ports if wanted and wanted.takes(ports[key])] or list(ports)
            if len(fitting) > 1:
                choices = ", ".join(f"{name}.{key}" for key in fitting)
                self._fault(place, f'step "{name}" has several outputs. Choose from: {choices}.')
                return None
            port = fitting[0]
        if port in ports:
            return Link(name, port), ports[port]
        # A swapped-in step need not give the extras that the pipeline's own step gave.
        if not (self._swapped(name) and (wanted is None or wanted.optional)):
            self._fault(place, f'step "{name}" has no output "{port}". {nearest(port, ports)}')
        return None

    def _sources(self, name: str) -> dict[str, Link]:
        ports, written = inputs_of(self._kinds[name]), self._file.steps[name].sources
        links, misspelt = {}, False
        for port, text in written.items():
            place = ("steps", name, "from", port)
            if port not in ports:
                if not self._swapped(name):
                    misspelt = True
                    self._fault(place, f'step "{name}" has no input "{port}". {nearest(port, ports)}')
            elif found := self._link(text, place, ports[port]):
                links[port], given = found
                if not ports[port].takes(given):
                    fault = f'step "{name}" needs {ports[port]} for "{port}", but "{text}" is {given}.'
                    self._fault(place, fault + self._converters(given, ports[port]))
        for port, wanted in ports.items():
            if port not in written and not wanted.optional and not misspelt:
                self._fault(("steps", name, "from"), f'step "{name}" needs {wanted} for "{port}", under "from".')
        return links

    def _converters(self, given: Port, wanted: Port) -> str:
        names = [
            name
            for name, kind in sorted(self._registry.steps.items())
            if any(port.takes(given) for port in inputs_of(kind).values())
            and any(map(wanted.takes, outputs_of(kind).values()))
        ]
        return f"\nSteps that turn {given} into {wanted}: {', '.join(names)}" if names else ""

    def _order(self) -> list[str]:
        needs = {
            name: [text.partition(".")[0] for text in entry.sources.values()]
            for name, entry in self._file.steps.items()
        }
        try:
            return list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            cycle = error.args[1]
            self._fault(("steps", cycle[0], "from"), f"these steps wait for each other: {' -> '.join(cycle)}.")
            return []

    def _targets(self) -> list[Target]:
        if not self._file.save:
            self._fault(("save",), 'the pipeline saves nothing. Add "save:" with FILE: STEP.PORT lines.')
        targets: list[Target] = []
        for name, entry in self._file.save.items():
            if found := self._link(entry.source, ("save", name)):
                try:
                    targets.append(checked_target(Target(name, found[0], entry.options), found[1], targets))
                except InputError as error:
                    self._fault(("save", name), f'cannot save "{name}": {error}')
        return targets
