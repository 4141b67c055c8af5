"""A step's inputs and outputs, read from the annotations of its one method."""

import dataclasses
import re
import types
import typing
from collections.abc import Callable
from typing import Any

from imgfw.data import Data, Figures


@dataclasses.dataclass(frozen=True)
class Port:
    """Carries one of `kinds`, or a list of them if `many`, or None if `optional`."""

    kinds: tuple[type, ...]
    many: bool = False
    optional: bool = False

    def __str__(self) -> str:
        name = " or ".join("figures" if kind is dict else kind.__name__ for kind in self.kinds)
        return f"list[{name}]" if self.many else name

    def takes(self, source: "Port") -> bool:
        """Whether all that `source` may give can go into this port."""
        return self.many == source.many and all(issubclass(k, self.kinds) for k in source.kinds)

    def holds(self, value: object) -> bool:
        """Whether `value` is what the port declares."""
        if value is None:
            return self.optional
        if self.many:
            return isinstance(value, list) and all(isinstance(each, self.kinds) for each in value)
        return isinstance(value, self.kinds)


def _choices(annotation: Any) -> tuple[Any, ...]:
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return typing.get_args(annotation) if is_union else (annotation,)


def _port(annotation: Any) -> Port:
    kinds = tuple(kind for kind in _choices(annotation) if kind is not types.NoneType)
    optional = len(kinds) < len(_choices(annotation))
    many = len(kinds) == 1 and typing.get_origin(kinds[0]) is list
    if many:
        kinds = _choices(typing.get_args(kinds[0])[0])
    if kinds == (Figures,):
        return Port((dict,), many, optional)
    if not kinds or not all(isinstance(kind, type) and issubclass(kind, Data) for kind in kinds):
        raise TypeError(f"a port must be a Data type, a list of one, or dict[str, float], not {annotation}")
    return Port(kinds, many, optional)


def input_ports(method: Callable[..., Any]) -> dict[str, Port]:
    """The ports of a method's arguments."""
    hints = typing.get_type_hints(method)
    return {name: _port(hint) for name, hint in hints.items() if name != "return"}


def returns_several(method: Callable[..., Any]) -> bool:
    """Whether a method returns a dataclass of results, not one result."""
    result = typing.get_type_hints(method).get("return")
    return isinstance(result, type) and dataclasses.is_dataclass(result) and not issubclass(result, Data)


def output_ports(method: Callable[..., Any]) -> dict[str, Port]:
    """The fields of a dataclass of results, or one port named after its type: `light_field`."""
    result = typing.get_type_hints(method).get("return")
    if returns_several(method):
        return {name: _port(hint) for name, hint in typing.get_type_hints(result).items()}
    port = _port(result)
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(Port(port.kinds[:1])))
    return {words.lower() + "s" * port.many: port}
