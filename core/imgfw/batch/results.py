"""What a batch gives: a row for each run, and for variants, how they compare."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from imgfw.errors import InputError


@dataclass(frozen=True)
class Row:
    """One run, whose files are in `folder`.

    `figures` are by "STEP.NAME", and None where undefined. `message` has the notes, or the cause of a failure.
    """

    name: str
    input: list[str | Path]
    variant: dict[str, object]
    folder: Path
    status: Literal["done", "unchanged", "failed"] = "failed"
    seconds: float | None = None
    figures: dict[str, float | None] = field(default_factory=dict)
    message: str = ""

    def stopped_by(self, error: Exception) -> "Row":
        """This run, failed for that cause."""
        kind = "" if isinstance(error, InputError | OSError) else f"{type(error).__name__}: "
        return replace(self, status="failed", message=kind + str(error))


@dataclass(frozen=True)
class Standing:
    """A variant's mean seconds and figures over a number of `scenes`."""

    variant: dict[str, object]
    scenes: int
    seconds: float | None
    figures: dict[str, float]


@dataclass(frozen=True)
class Batch:
    """The runs in the order given. With variants, `comparison` has one standing for each."""

    rows: list[Row]
    comparison: list[Standing] = field(default_factory=list)

    @property
    def failed(self) -> list[Row]:
        """The runs that gave no result."""
        return [row for row in self.rows if row.status == "failed"]


def compared(rows: list[Row], keys: list[str]) -> list[Standing]:
    """The standing of each setting of `keys`. Runs that differ only otherwise are its scenes.

    No variant may gain by failing on a hard scene, so a mean covers only the scenes where every variant that has
    that value at all has it.
    """
    variants: dict[str, dict[str, object]] = {}
    values: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)  # By figure ("" is the time), variant and scene.
    for row in rows:
        variant = {key: row.variant[key] for key in keys}
        scene = repr([row.input, *(value for key, value in row.variant.items() if key not in keys)])
        variants[repr(variant)] = variant
        for figure, value in {"": row.seconds, **row.figures}.items():
            if value is not None:
                values[figure].setdefault(repr(variant), {})[scene] = value
    means: dict[str, dict[str, float]] = {label: {} for label in variants}
    counts = {}
    for figure, table in values.items():
        if shared := set.intersection(*map(set, table.values())):
            counts[figure] = len(shared)
            for label, scenes in table.items():
                means[label][figure] = statistics.fmean(scenes[scene] for scene in shared)
    return [
        Standing(variant, counts[""] if "" in means[label] else 0, means[label].pop("", None), means[label])
        for label, variant in variants.items()
    ]
