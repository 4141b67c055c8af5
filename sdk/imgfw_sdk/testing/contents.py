"""Compares data of any type by the arrays and plain values in it."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from imgfw.data import Data
from imgfw_sdk.arrays import Array
from imgfw_sdk.frames import Frames


def _leaves(value: object, place: str) -> Iterator[tuple[str, Array]]:
    if isinstance(value, Frames):  # What they show counts, and not how they come by it.
        value = {"encoding": value.encoding, "pixels": np.stack(list(value))}
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, Data):
        value = vars(value)
    if isinstance(value, dict | list | tuple):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(each, f"{place}.{key}".lstrip("."))
    elif hasattr(value, "__array__") or isinstance(value, int | float | str | bytes | None):
        yield place, np.array(value)


def contents(value: object) -> dict[str, Array]:
    """A copy of each array and plain value, by its place, such as "image.pixels". Other objects are left out."""
    return dict(_leaves(value, ""))


def _agree(first: Array, second: Array, tolerance: float) -> bool:
    if first.shape != second.shape or not first.dtype.kind == second.dtype.kind == "f":
        return np.array_equal(first, second)
    return np.allclose(first, second, tolerance, tolerance, equal_nan=True)


def difference(first: dict[str, Array], second: dict[str, Array], tolerance: float = 0) -> str | None:
    """The first place at which two `contents` differ, floats by more than `tolerance`; None if there is none."""
    for place in first | second:
        if place not in first or place not in second or not _agree(first[place], second[place], tolerance):
            return place
    return None
