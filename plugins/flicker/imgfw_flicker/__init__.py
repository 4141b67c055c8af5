"""Mains flicker for imgfw: separate the lamps in a high-speed clip, or steady it."""

from pathlib import Path

from imgfw_flicker.steps.captures import ReadClip, SimulateClip
from imgfw_flicker.steps.lights import MeasureFlicker, SeparateLights, SteadyClip
from imgfw_flicker.steps.pictures import DecomposeGlossy, DecomposeMatte, GatherLitImages, Relight
from imgfw_flicker.steps.scores import ScoreLights, ScoreSteadiness
from imgfw_sdk import Step, hookimpl, recipes_in

__all__ = [
    "DecomposeGlossy",
    "DecomposeMatte",
    "GatherLitImages",
    "MeasureFlicker",
    "ReadClip",
    "Relight",
    "ScoreLights",
    "ScoreSteadiness",
    "SeparateLights",
    "SimulateClip",
    "SteadyClip",
]


@hookimpl
def imgfw_steps() -> dict[str, type[Step]]:
    """The steps by name."""
    return {
        "flicker.read": ReadClip,
        "flicker.simulate": SimulateClip,
        "flicker.lights": SeparateLights,
        "flicker.measure": MeasureFlicker,
        "flicker.dichromatic": DecomposeGlossy,
        "flicker.diffuse": DecomposeMatte,
        "flicker.relight": Relight,
        "flicker.lit_images": GatherLitImages,
        "flicker.remove": SteadyClip,
        "flicker.score": ScoreLights,
        "flicker.score_steadiness": ScoreSteadiness,
    }


@hookimpl
def imgfw_recipes() -> dict[str, Path]:
    """The files in `recipes/`."""
    return recipes_in(__file__, "flicker")
