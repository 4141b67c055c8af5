"""The checks on one step, one piece of data and one import."""

import functools
import pickle
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from imgfw.data import Data, Panel
from imgfw.errors import InputError
from imgfw.runtime import use_device
from imgfw.steps import Step, call, check_definition, inputs_of
from imgfw_sdk.testing.contents import contents, difference

HEAVY = frozenset({"torch", "cv2", "scipy", "skimage", "numba", "av", "PIL", "tifffile", "trimesh", "onnxruntime"})
ROUNDING = 1e-5  # Threads may add up in another order, and a text file may keep six digits.


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)


def _copy(value: Any) -> Any:
    try:
        return pickle.loads(pickle.dumps(value))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise AssertionError(f"{type(value).__name__} does not pickle, as the cache needs: {error}") from error


@functools.cache
def check_import(module: str) -> None:
    """Importing `module` loads no heavy library, since every imgfw command imports every plugin."""
    code = f"import sys; sys.path = {sys.path!r}; import {module}; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    _require(not done.returncode, f"{module} cannot be imported alone: {done.stderr}")
    heavy = sorted(HEAVY.intersection(done.stdout.split()))
    _require(not heavy, f"Importing {module} loads {', '.join(heavy)}. Import such libraries inside the method.")


def saved(data: Data, folder: Path, extension: str) -> Path:
    """The file or folder that `data` writes in one of its formats."""
    path = Path(tempfile.mkdtemp(dir=folder), "data" + extension.strip("/"))
    if extension == "/":
        path.mkdir()
    data.save(path)
    return path


def _check_files(data: Data, folder: Path) -> None:
    kind, losses = type(data), []
    for extension in data.formats:
        path = saved(data, folder, extension)
        is_written = any(path.iterdir()) if path.is_dir() else path.exists() and path.stat().st_size
        _require(is_written, f'{kind.__name__} has the format "{extension}", but saving in it wrote nothing.')
        # The SDK's own types are left out: their files cannot hold a unit, or a curve for floats.
        if hasattr(kind, "read") and not kind.read.__module__.startswith("imgfw_sdk."):
            with suppress(InputError):  # A format may be only a picture of the data.
                losses.append(difference(contents(data), contents(kind.read(path)), ROUNDING))
    if losses and all(losses):
        raise AssertionError(f'{kind.__name__}.read gives back another "{losses[0]}" than was saved, in every format.')


def check_data(data: Data) -> None:
    """It comes through the cache unchanged, shows itself, and saves in each format; if it has `read`, one loads."""
    name, before = type(data).__name__, contents(data)
    lost = difference(before, contents(_copy(data)))
    _require(lost is None, f'{name} has another "{lost}" after pickling.')
    _require(all(isinstance(each, Panel) and each.picture for each in data.view()), f"{name}.view must give Panels.")
    with tempfile.TemporaryDirectory() as folder:
        _check_files(data, Path(folder))
    changed = difference(before, contents(data))
    _require(changed is None, f'Showing or saving {name} changed its "{changed}".')


def _check_parameters(step: Step) -> None:
    kind, values = type(step), step.model_dump(mode="json")
    _require(kind.__doc__, f"{kind.__name__} has no docstring for `imgfw list` to show.")
    bare = [name for name, field in kind.model_json_schema()["properties"].items() if not field.get("description")]
    _require(not bare, f"{kind.__name__} has no description of {', '.join(bare)}. Use Field(description=...).")
    _require(kind(**values) == step, f"{kind.__name__}'s parameters change on their way through run.json.")
    with suppress(ValidationError):
        kind.model_validate(values | {"no_such_parameter": 1})
        raise AssertionError(f"{kind.__name__} takes unknown parameters, so a misspelt one would go unnoticed.")


def outputs_for(step: Step, inputs: dict[str, Any]) -> dict[str, Any]:
    """A step's results by port, on the CPU. A TypeError says if one is not of the declared type."""
    with use_device("cpu"):
        return call(step, dict.fromkeys(inputs_of(type(step))) | inputs)


def check_step(step: Step, **inputs: Any) -> None:
    """Run a step twice on copies of `inputs`, and check its parameters, its inputs and its results."""
    name = type(step).__name__
    check_definition(type(step))
    _check_parameters(step)
    inputs = {port: _copy(each) for port, each in inputs.items()}
    before = contents(inputs)
    outputs = outputs_for(step, inputs)
    first, changed = contents(outputs), difference(before, contents(inputs))
    _require(changed is None, f'{name} changed its input "{changed}". Work on a copy.')
    if step.cacheable:
        other = difference(first, contents(outputs_for(step, inputs)), ROUNDING)
        _require(other is None, f'{name} gave another "{other}" the second time. Draw random numbers from a seed.')
    for value in outputs.values():
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, Data):
                check_data(each)
