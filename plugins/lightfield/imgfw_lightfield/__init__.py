"""Light fields for imgfw: disparity, depth and refocusing."""

from pathlib import Path

import click

from imgfw_lightfield.commands import lightfield
from imgfw_lightfield.steps.captures import ReadLightField, SimulateLightField
from imgfw_lightfield.steps.disparity import FenDisparity, MatchDisparity, NetworkDisparity
from imgfw_lightfield.steps.pictures import EpipolarImage, MakeFocusStack, Refocus
from imgfw_sdk import Step, hookimpl, recipes_in

__all__ = [
    "EpipolarImage",
    "FenDisparity",
    "MakeFocusStack",
    "MatchDisparity",
    "NetworkDisparity",
    "ReadLightField",
    "Refocus",
    "SimulateLightField",
]


@hookimpl
def imgfw_steps() -> dict[str, type[Step]]:
    """The steps by name."""
    return {
        "lightfield.read": ReadLightField,
        "lightfield.simulate": SimulateLightField,
        "lightfield.disparity": NetworkDisparity,
        "lightfield.fen_disparity": FenDisparity,
        "lightfield.match": MatchDisparity,
        "lightfield.refocus": Refocus,
        "lightfield.focus_stack": MakeFocusStack,
        "lightfield.epi": EpipolarImage,
    }


@hookimpl
def imgfw_recipes() -> dict[str, Path]:
    """The files in `recipes/`."""
    return recipes_in(__file__, "lightfield")


@hookimpl
def imgfw_commands() -> dict[str, click.Command]:
    """`imgfw lightfield`."""
    return {"lightfield": lightfield}
