"""The three interfaces. A step's fields are its parameters; its method's annotations are its ports."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from imgfw.ports import Port, input_ports, output_ports, returns_several


class Step(BaseModel):
    """What Capture, Estimator and Evaluator share."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    method_name: ClassVar[str]
    cacheable: ClassVar[bool] = True
    """False for a step whose result is not decided by its parameters and inputs, as with hardware."""

    def further_files(self) -> list[Path]:
        """Files that the step reads outside its parameters' paths, so that the cache sees them change."""
        return []


class Capture(Step):
    """Files or a simulator → data. Define `read`."""

    method_name = "read"


class Estimator(Step):
    """Data → data. Define `estimate`."""

    method_name = "estimate"


class Evaluator(Step):
    """Data and truth → named figures. Define `evaluate`."""

    method_name = "evaluate"


def _method(kind: type[Step]) -> Callable[..., Any]:
    method: Callable[..., Any] = getattr(kind, kind.method_name)
    return method


@functools.cache
def inputs_of(kind: type[Step]) -> dict[str, Port]:
    """A step's input ports by name."""
    return input_ports(_method(kind))


@functools.cache
def outputs_of(kind: type[Step]) -> dict[str, Port]:
    """A step's output ports by name."""
    return output_ports(_method(kind))


def takes_several_images(kind: type[Step]) -> bool:
    """Whether a step reads a folder of images, which is so if it gives data that is saved as a folder."""
    return any("/" in getattr(each, "formats", ()) for port in outputs_of(kind).values() for each in port.kinds)


def check_definition(kind: type[Step]) -> None:
    """Raise TypeError unless `kind` is a step whose ports can be read."""
    if not (isinstance(kind, type) and issubclass(kind, (Capture, Estimator, Evaluator))):
        raise TypeError("it is not a subclass of Capture, Estimator or Evaluator")
    if not hasattr(kind, kind.method_name):
        raise TypeError(f"it has no method {kind.method_name}")
    arguments = list(inspect.signature(_method(kind)).parameters)[1:]
    if bare := [name for name in arguments if name not in inputs_of(kind)]:
        raise TypeError(f"its argument {bare[0]} has no type annotation")
    outputs_of(kind)


def call(step: Step, inputs: dict[str, Any]) -> dict[str, Any]:
    """Run a step, and give its results by port."""
    method, ports = _method(type(step)), outputs_of(type(step))
    result = method(step, **inputs)
    outputs = {name: getattr(result, name, result) if returns_several(method) else result for name in ports}
    for name, port in ports.items():
        if not port.holds(outputs[name]):
            given = type(outputs[name]).__name__
            raise TypeError(f'{type(step).__name__} declares {port} for "{name}", but gave {given}.')
    return outputs
