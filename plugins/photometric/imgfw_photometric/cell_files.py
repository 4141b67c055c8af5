"""Cell files: JSON that says how the cells of the paper's networks are wired. This module does not load torch."""

import random
import re
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from pydantic import field_validator

from imgfw_sdk import InputError
from imgfw_sdk.files.stored import Stored, read_stored

PAPER_CELLS = Path(__file__).with_name("paper_cells.json")

Operation: TypeAlias = Literal["skip", "s1", "s3", "s5"]
Source: TypeAlias = Literal["A", "B", "0", "1", "2"]
Edge: TypeAlias = tuple[Source, Operation]
Node: TypeAlias = tuple[Edge, Edge]
Wiring: TypeAlias = tuple[Node, Node, Node, Node]
Searchable: TypeAlias = Literal["lights", "normals"]

OPERATIONS: tuple[Operation, ...] = get_args(Operation)
SOURCES: tuple[Source, ...] = get_args(Source)
CELLS_OF: dict[Searchable, tuple[str, ...]] = {
    "lights": ("light_features", "light_features_reduction", "light_classifier", "light_classifier_reduction"),
    "normals": ("normal_features", "normal_features_reduction", "normal_regressor"),
}


class _File(Stored):
    origin: str = ""
    cells: dict[str, Wiring]

    @field_validator("cells")
    @classmethod
    def _without_loops(cls, cells: dict[str, Wiring]) -> dict[str, Wiring]:
        for name, wiring in cells.items():
            for index, node in enumerate(wiring):
                if any(source not in SOURCES[: 2 + index] for source, _ in node):
                    raise ValueError(f"node {index} of {name} can only read {', '.join(SOURCES[: 2 + index])}")
        return cells


def read_cells(path: Path, network: Searchable) -> dict[str, Wiring]:
    """The cells that `network` needs."""
    cells = read_stored(_File, path).cells
    if missing := [name for name in CELLS_OF[network] if name not in cells]:
        raise InputError(f"{path}: has no cell {missing[0]}, which the network for {network} needs.")
    return {name: cells[name] for name in CELLS_OF[network]}


def write_cells(path: Path, cells: dict[str, Wiring], origin: str) -> None:
    """Write a cell file with one node a line. `origin` says where the cells came from."""
    text = _File(origin=origin, cells=cells).model_dump_json(indent=2)
    node = r'\[\s+\[\s+("\w+"),\s+("\w+")\s+\],\s+\[\s+("\w+"),\s+("\w+")\s+\]\s+\]'
    path.write_text(re.sub(node, r"[[\1, \2], [\3, \4]]", text) + "\n", "utf-8")


def random_cells(network: Searchable, seed: int) -> dict[str, Wiring]:
    """Cells drawn evenly from all that the search could find: the yardstick of a search."""
    draw = random.Random(seed)

    def node(index: int) -> Node:
        first, second = ((source, draw.choice(OPERATIONS)) for source in draw.sample(SOURCES[: 2 + index], 2))
        return first, second

    return {name: (node(0), node(1), node(2), node(3)) for name in CELLS_OF[network]}
