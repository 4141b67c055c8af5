"""The folder that each run of a batch gets. Letter case is ignored, as some disks ignore it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

Parts: TypeAlias = tuple[str, ...]

LONGEST_VARIANT_NAME = 80


def _folded(parts: Parts) -> Parts:
    return tuple(part.casefold() for part in parts)


def _parents(names: Iterable[Parts]) -> set[Parts]:
    return {_folded(name[:length]) for name in names for length in range(1, len(name))}


def _numbered(names: list[Parts], reserved: Iterable[str]) -> list[str]:
    """`names` with "-2", "-3", ... after each that is taken."""
    own = {_folded((name,)) for name in reserved}
    names = [(f"{name[0]}-2", *name[1:]) if _folded(name[:1]) in own else name for name in names]
    taken, numbers, unique = _parents(names), Counter[Parts](), []
    for name in names:
        free = name
        while _folded(free) in taken:
            numbers[name] += 1
            free = (*name[:-1], f"{name[-1]}-{numbers[name] + 1}")
        taken.add(_folded(free))
        unique.append("/".join(free))
    return unique


def input_names(paths: list[Path], reserved: Iterable[str]) -> list[str]:
    """Each absolute path's last part, less a file's extension, under as many parent folders as tell it from others."""
    stems = [path.stem if path.is_file() else path.name for path in paths]
    twins = Counter((path.parent, stem.casefold()) for path, stem in zip(paths, stems, strict=True))
    wholes = [
        (*path.parent.parts[1:], (stem if twins[path.parent, stem.casefold()] == 1 else path.name) or "root")
        for path, stem in zip(paths, stems, strict=True)
    ]
    names: list[Parts] = []
    longer = [whole[-1:] for whole in wholes]
    while longer != names:
        names, parents, holders = longer, _parents(longer), defaultdict(set)
        for name, whole in zip(names, wholes, strict=True):
            holders[_folded(name)].add(_folded(whole))
        clashes = (len(holders[_folded(name)]) > 1 or _folded(name) in parents for name in names)
        longer = [whole[-len(name) - clash :] for name, whole, clash in zip(names, wholes, clashes, strict=True)]
    return _numbered(names, reserved)


def variant_label(variant: Mapping[str, object]) -> str:
    """A variant as it would be typed."""
    return ", ".join(f"{key}={value}" for key, value in variant.items())


def variant_names(variants: list[dict[str, object]]) -> list[str]:
    """A folder's name for each variant that any system takes."""
    labels = (re.sub(r"[^\w=.,+-]+", "_", variant_label(each).replace(", ", ",")) for each in variants)
    return _numbered([(label[:LONGEST_VARIANT_NAME].strip("._"),) for label in labels], ())
