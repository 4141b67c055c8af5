"""The general steps and commands, registered as any plugin's are."""

from typing import BinaryIO

import click

from imgfw.hooks import hookimpl
from imgfw.reference import step_reference
from imgfw.registry import installed_plugins
from imgfw.steps import Step
from imgfw_sdk.new_plugin import new_plugin
from imgfw_sdk.steps.geometry import DepthFromDisparity, PointsFromDepth
from imgfw_sdk.steps.reading import ReadDepth, ReadDisparity, ReadImage, ReadMask, ReadNormals
from imgfw_sdk.steps.scoring import ScoreDepth, ScoreDisparity, ScoreImage, ScoreNormals, ScoreRelativeDisparity

__all__ = [
    "DepthFromDisparity",
    "PointsFromDepth",
    "ReadDepth",
    "ReadDisparity",
    "ReadImage",
    "ReadMask",
    "ReadNormals",
    "ScoreDepth",
    "ScoreDisparity",
    "ScoreImage",
    "ScoreNormals",
    "ScoreRelativeDisparity",
]


@hookimpl
def imgfw_steps() -> dict[str, type[Step]]:
    """The steps by name."""
    return {
        "image.read": ReadImage,
        "image.score": ScoreImage,
        "mask.read": ReadMask,
        "disparity.read": ReadDisparity,
        "disparity.depth": DepthFromDisparity,
        "disparity.score": ScoreDisparity,
        "disparity.score_relative": ScoreRelativeDisparity,
        "depth.read": ReadDepth,
        "depth.points": PointsFromDepth,
        "depth.score": ScoreDepth,
        "normals.read": ReadNormals,
        "normals.score": ScoreNormals,
    }


@click.command()
@click.argument("file", type=click.File("wb"), default="-")
def reference(file: BinaryIO) -> None:
    """Write the reference of all installed steps as Markdown, to FILE or the screen."""
    file.write(step_reference(installed_plugins()).encode())


@hookimpl
def imgfw_commands() -> dict[str, click.Command]:
    """The commands for those who write plugins."""
    return {"new-plugin": new_plugin, "reference": reference}
