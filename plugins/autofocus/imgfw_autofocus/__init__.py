"""Dual-pixel autofocus for imgfw: from one left and right pair to a lens move, or to a map of defocus."""

from pathlib import Path

import click

from imgfw_autofocus.commands import autofocus
from imgfw_autofocus.steps.captures import CameraBeforePicture, ReadPair, ReadSweeps, SimulateCamera, TakePair
from imgfw_autofocus.steps.focusing import DecideFocus, RunLoop
from imgfw_autofocus.steps.maps import DefocusByMatching, DefocusByNetwork, DepthFromDefocus, DisparityFromDefocus
from imgfw_autofocus.steps.scores import ScoreByLight, ScoreDefocus, ScoreHunting, ScoreSweeps
from imgfw_autofocus.types.defocus import Defocus
from imgfw_autofocus.types.focus import Focus
from imgfw_autofocus.types.profile import DeviceProfile
from imgfw_autofocus.types.rigs import FocusCamera, Region, Rig
from imgfw_sdk import Step, hookimpl, recipes_in

__all__ = [
    "CameraBeforePicture",
    "DecideFocus",
    "Defocus",
    "DefocusByMatching",
    "DefocusByNetwork",
    "DepthFromDefocus",
    "DeviceProfile",
    "DisparityFromDefocus",
    "Focus",
    "FocusCamera",
    "ReadPair",
    "ReadSweeps",
    "Region",
    "Rig",
    "RunLoop",
    "ScoreByLight",
    "ScoreDefocus",
    "ScoreHunting",
    "ScoreSweeps",
    "SimulateCamera",
    "TakePair",
]


@hookimpl
def imgfw_steps() -> dict[str, type[Step]]:
    """The steps by name."""
    return {
        "autofocus.read": ReadPair,
        "autofocus.read_sweeps": ReadSweeps,
        "autofocus.camera": SimulateCamera,
        "autofocus.camera_before": CameraBeforePicture,
        "autofocus.take": TakePair,
        "autofocus.network": DefocusByNetwork,
        "autofocus.zncc": DefocusByMatching,
        "autofocus.depth": DepthFromDefocus,
        "autofocus.disparity": DisparityFromDefocus,
        "autofocus.decide": DecideFocus,
        "autofocus.loop": RunLoop,
        "autofocus.score": ScoreDefocus,
        "autofocus.score_sweeps": ScoreSweeps,
        "autofocus.score_light": ScoreByLight,
        "autofocus.score_hunting": ScoreHunting,
    }


@hookimpl
def imgfw_recipes() -> dict[str, Path]:
    """The files in `recipes/`."""
    return recipes_in(__file__, "autofocus")


@hookimpl
def imgfw_commands() -> dict[str, click.Command]:
    """`imgfw autofocus`."""
    return {"autofocus": autofocus}
