"""The runs that a batch consists of. All that is wrong with the batch as a whole is refused here."""

import itertools
import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from imgfw.batch.naming import input_names, variant_names
from imgfw.batch.results import Row
from imgfw.batch.summary import COMPARISON, PLOT, SUMMARY
from imgfw.errors import InputError
from imgfw.fingerprints import BATCH_INDEX, BATCH_RECORD, RECORD, is_result_folder
from imgfw.pipeline.checker import Checker, find_pipeline
from imgfw.pipeline.plan import Plan
from imgfw.registry import installed_plugins
from imgfw.runner import Input, paths_of
from imgfw.steps import Capture, Estimator

MOST_RUNS = 1_000_000
MOST_VARIANTS = 1_000
OWN_FILES = (SUMMARY, COMPARISON, PLOT, BATCH_INDEX)


def _variants(vary: Mapping[str, Iterable[object]], changes: Mapping[str, object]) -> list[dict[str, object]]:
    choices = {key: list({str(each): each for each in values}.values()) for key, values in vary.items()}
    for key, values in choices.items():
        if key in changes:
            raise InputError(f"{key} is both set and varied. Leave one out.")
        if not values or isinstance(vary[key], str):
            raise InputError(f"--vary {key}: needs a list of values.")
    if math.prod(map(len, choices.values())) > MOST_VARIANTS:
        raise InputError(f"--vary: over {MOST_VARIANTS:,} combinations.")
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


def _place(input: list[str | Path]) -> Path:
    """The absolute path that an input is named after: its own, or the folder of a capture's images."""
    first = Path(os.path.abspath(os.path.expanduser(input[0])))
    return first.parent if len(input) > 1 else first


def _named(inputs: Iterable[Input], output: Path) -> dict[str, list[str | Path]]:
    given = {(_place(each), *each[1:]): each for each in map(paths_of, inputs) if each}
    # On a second run, `*` takes in the output folder too.
    home, is_result = Path(os.path.abspath(output)), is_result_folder(output)
    given = {key: each for key, each in given.items() if not (is_result and key[0] == home)}
    names = input_names(list(map(_place, given.values())), (*OWN_FILES, BATCH_RECORD))
    return dict(zip(names, given.values(), strict=True))


def _check_unclaimed(row: Row) -> None:
    """The user did not choose a run's folder, so it must not hold what an earlier batch made of a namesake."""
    others = []
    with suppress(OSError, ValueError, LookupError, TypeError):
        earlier = [Path(each).resolve(True) for each in json.loads((row.folder / RECORD).read_bytes())["inputs"]]
        others = [] if any(each.is_relative_to(_place(row.input).resolve()) for each in earlier) else earlier
    if others:
        raise InputError(f"{row.folder}: holds the result of {others[0]}. Give both inputs, or another output folder.")


class Schedule:
    """Every variant on every input, as `rows` that are still to be run.

    `compared` has the varied keys that tell methods apart; the other ones, which are captures', make further scenes.
    `timed` has the steps whose seconds count: the estimators that those keys can affect.
    """

    def __init__(
        self,
        pipeline: str | Path,
        inputs: Sequence[Input],
        output: Path,
        changes: Mapping[str, object],
        vary: Mapping[str, Iterable[object]],
    ) -> None:
        self._document, self._changes, self._vary = find_pipeline(pipeline, installed_plugins()), changes, vary
        variants = _variants(vary, changes)
        if len(inputs) * len(variants) > MOST_RUNS:
            raise InputError(f"A batch holds at most {MOST_RUNS:,} runs.")
        named = _named(inputs, output) if inputs or not vary else {"": []}
        if not named:
            raise InputError("A batch needs at least one input besides its output folder.")
        # The working directory stands in for the inputs, whose own faults cost only their runs.
        plans = [self.plan(Row("", ["."] if inputs else [], each, output)) for each in variants]
        labelled = list(zip(variant_names(variants), variants, strict=True))
        self.rows = [
            Row(f"{name}/{label}".strip("/"), input, variant, output / name / label)
            for name, input in named.items()
            for label, variant in labelled
        ]
        self.inputs = [_place(each) for each in named.values() if each]
        self._check_apart(output)
        nodes = plans[0].nodes
        self.compared = [key for key in vary if not isinstance(nodes[key.partition(".")[0]].step, Capture)] or [*vary]
        self.timed = list(dict.fromkeys(name for plan in plans for name in self._affected(plan)))

    def plan(self, row: Row) -> Plan:
        """The plan of one run."""
        changes = {**self._changes, **row.variant}
        return Checker(self._document, row.input, changes, installed_plugins(), varied=self._vary).plan()

    def _check_apart(self, output: Path) -> None:
        root = output.resolve()
        inputs = {each for each in map(Path.resolve, self.inputs) if each.is_relative_to(root)}
        for row in self.rows:
            _check_unclaimed(row)
            if clash := inputs.intersection((root / row.name, *(root / row.name).parents)):
                raise InputError(f"{clash.pop()}: is input, which is never changed. Choose another output folder.")

    def _affected(self, plan: Plan) -> list[str]:
        reached = {key.partition(".")[0] for key in self.compared}
        for name, node in plan.nodes.items():
            if any(link.step in reached for link in node.sources.values()):
                reached.add(name)
        return [name for name, node in plan.nodes.items() if name in reached and isinstance(node.step, Estimator)]
