"""Photometric stereo for imgfw: shape from photographs under changing light."""

from pathlib import Path

import click

from imgfw_photometric.commands import photometric
from imgfw_photometric.steps.captures import ReadCamera, ReadPhotographs, SimulateRelief
from imgfw_photometric.steps.normals import CellNormals, LeastSquaresNormals, NetworkNormals
from imgfw_photometric.steps.scores import ScoreHeight, ScoreLights
from imgfw_photometric.steps.shapes import IntegrateNormals, Relight
from imgfw_sdk import Step, hookimpl, recipes_in

__all__ = [
    "CellNormals",
    "IntegrateNormals",
    "LeastSquaresNormals",
    "NetworkNormals",
    "ReadCamera",
    "ReadPhotographs",
    "Relight",
    "ScoreHeight",
    "ScoreLights",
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
        "photometric.cell_network": CellNormals,
        "photometric.integrate": IntegrateNormals,
        "photometric.relight": Relight,
        "photometric.score_lights": ScoreLights,
        "photometric.score_height": ScoreHeight,
    }


@hookimpl
def imgfw_recipes() -> dict[str, Path]:
    """The files in `recipes/`."""
    return recipes_in(__file__, "photometric")


@hookimpl
def imgfw_commands() -> dict[str, click.Command]:
    """`imgfw photometric`."""
    return {"photometric": photometric}
