"""Photometric stereo for imgfw: shape from photographs under changing light."""

from pathlib import Path

import click

from imgfw_photometric.commands import photometric
from imgfw_photometric.steps.captures import ReadCamera, ReadPhotographs, SimulateRelief
from imgfw_photometric.steps.normals import LeastSquaresNormals, NetworkNormals
from imgfw_photometric.steps.shapes import IntegrateNormals, Relight
from imgfw_sdk import Step, hookimpl

__all__ = [
    "IntegrateNormals",
    "LeastSquaresNormals",
    "NetworkNormals",
    "ReadCamera",
    "ReadPhotographs",
    "Relight",
    "SimulateRelief",
]


@hookimpl
def imgfw_steps() -> dict[str, type[Step]]:
    """The steps by name."""
    return {
        "photometric.read": ReadPhotographs,
        "photometric.camera": ReadCamera,
        "photometric.simulate": SimulateRelief,
        "photometric.network": NetworkNormals,
        "photometric.least_squares": LeastSquaresNormals,
        "photometric.integrate": IntegrateNormals,
        "photometric.relight": Relight,
    }


@hookimpl
def imgfw_recipes() -> dict[str, Path]:
    """The files in `recipes/`."""
    return {f"photometric.{file.stem}": file for file in (Path(__file__).parent / "recipes").glob("*.yaml")}


@hookimpl
def imgfw_commands() -> dict[str, click.Command]:
    """`imgfw photometric`."""
    return {"photometric": photometric}
