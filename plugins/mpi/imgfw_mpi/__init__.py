"""Multi-plane images for imgfw: from a focus stack to a sharp picture, its depth, and a scene that can be refocused."""

from pathlib import Path

import click

from imgfw_mpi.commands import mpi
from imgfw_mpi.steps.captures import ReadPlanes, ReadStack, SimulateStack
from imgfw_mpi.steps.planes import FitPlanes, FlattenPlanes, MakePlanes, RenderPlanes
from imgfw_mpi.steps.scores import LeaveOut, ScoreFrames, ScorePlanes
from imgfw_mpi.steps.stacking import AlignStack, FuseByNetwork, FuseByPyramid
from imgfw_mpi.types.alignment import Alignment
from imgfw_mpi.types.planes import Planes
from imgfw_sdk import Step, hookimpl, recipes_in

__all__ = [
    "AlignStack",
    "Alignment",
    "FitPlanes",
    "FlattenPlanes",
    "FuseByNetwork",
    "FuseByPyramid",
    "LeaveOut",
    "MakePlanes",
    "Planes",
    "ReadPlanes",
    "ReadStack",
    "RenderPlanes",
    "ScoreFrames",
    "ScorePlanes",
    "SimulateStack",
]


@hookimpl
def imgfw_steps() -> dict[str, type[Step]]:
    """The steps by name."""
    return {
        "mpi.read": ReadStack,
        "mpi.read_planes": ReadPlanes,
        "mpi.simulate": SimulateStack,
        "mpi.align": AlignStack,
        "mpi.pyramid": FuseByPyramid,
        "mpi.network": FuseByNetwork,
        "mpi.planes": MakePlanes,
        "mpi.fit": FitPlanes,
        "mpi.render": RenderPlanes,
        "mpi.flatten": FlattenPlanes,
        "mpi.leave_out": LeaveOut,
        "mpi.score_planes": ScorePlanes,
        "mpi.score_frames": ScoreFrames,
    }


@hookimpl
def imgfw_recipes() -> dict[str, Path]:
    """The files in `recipes/`."""
    return recipes_in(__file__, "mpi")


@hookimpl
def imgfw_commands() -> dict[str, click.Command]:
    """`imgfw mpi`."""
    return {"mpi": mpi}
