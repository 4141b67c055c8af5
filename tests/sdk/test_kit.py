"""Every installed step passes the test kit, and the kit finds each fault that it is meant to."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from pydantic import ConfigDict, Field

from imgfw.registry import installed_plugins
from imgfw_sdk import Data, Depth, Estimator, Image
from imgfw_sdk.testing import Examples, check_data, check_import, check_plugin, check_step

PARAMETERS = {
    "autofocus.camera": {"size": (256, 128)},
    "autofocus.decide": {"region": None},
    "autofocus.loop": {"methods": ["network"], "region": None},
    "autofocus.score_hunting": {"methods": ["network"], "frames": 4},
    "autofocus.score_light": {"methods": ["network"], "regions": 1, "electrons": [100]},
    "autofocus.score_sweeps": {"patches": 4},
    "flicker.simulate": {"height": 64, "width": 80},
    "lightfield.simulate": {"size": 48},
    "mpi.simulate": {"size": 96, "steps": 4},
    "mpi.fit": {"steps": 2},
    "photometric.simulate": {"size": 48, "lights": 12},
}
IMAGE = Image(np.full((4, 4), 0.5), "linear")


@pytest.fixture(scope="module")
def examples(tmp_path_factory, sweeps):
    matrix = tmp_path_factory.mktemp("camera") / "K.txt"
    matrix.write_text("50 0 24\n0 50 24\n0 0 1\n")
    paths = {"photometric.camera": {"path": matrix}, "autofocus.read_sweeps": {"path": sweeps}}
    return Examples(PARAMETERS | paths)


@pytest.mark.parametrize("name", sorted(installed_plugins().steps))
def test_an_installed_step_passes_the_kit(examples, name):
    examples.check(name)


class Overwrites(Estimator):
    """Works in place."""

    def estimate(self, image: Image) -> Image:
        image.pixels[0, 0] = 0
        return image


class Unseeded(Estimator):
    """Adds new noise each time."""

    def estimate(self, image: Image) -> Image:
        return Image(image.pixels + np.random.default_rng().random((4, 4, 1)))


class Mislabelled(Estimator):
    """Gives another type than it declares."""

    def estimate(self, image: Image) -> Depth:
        return image


class Undescribed(Unseeded):
    """Has a parameter with no help."""

    gain: float = 1


class Lenient(Unseeded):
    """Takes any parameter."""

    model_config = ConfigDict(extra="ignore")


class Forgetful(Unseeded):
    """Leaves a parameter out of its record."""

    gain: float = Field(1, description="The gain.", exclude=True)


@pytest.mark.parametrize(
    ("step", "fault"),
    [
        (Overwrites(), 'changed its input "image.pixels"'),
        (Unseeded(), 'another "image.pixels" the second time'),
        (Mislabelled(), "declares Depth"),
        (Undescribed(), "no description of gain"),
        (Lenient(), "takes unknown parameters"),
        (Forgetful(gain=2), "parameters change"),
    ],
)
def test_the_kit_names_a_steps_fault(step, fault):
    with pytest.raises((AssertionError, TypeError), match=fault):
        check_step(step, image=IMAGE)
    assert IMAGE.pixels.min() == 0.5


@dataclass
class Rounded(Data):
    value: object

    formats = (".txt",)

    def save(self, path):
        Path(path).write_text(f"{self.value:.0f}" if self.value else "")

    @classmethod
    def read(cls, path):
        return cls(float(Path(path).read_text()))


@pytest.mark.parametrize(("value", "fault"), [(1.4, 'another "value"'), (0, "wrote nothing"), (lambda: 0, "pickle")])
def test_the_kit_names_a_types_fault(value, fault):
    check_data(Rounded(2.0))
    with pytest.raises(AssertionError, match=fault):
        check_data(Rounded(value))


def test_the_kit_names_a_heavy_import(tmp_path, monkeypatch):
    Path("eager.py").write_text("import PIL")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(AssertionError, match="eager loads PIL"):
        check_import("eager")


def test_a_plugin_that_is_not_installed_does_not_pass():
    with pytest.raises(AssertionError, match="No installed step"):
        check_plugin("absent")
