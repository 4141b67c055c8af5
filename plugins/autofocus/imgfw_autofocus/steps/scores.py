"""Steps that score a map, or methods on a rig that knows the truth. Errors of focus are in the 49 lens positions."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field, PositiveFloat

from imgfw_autofocus.lens import STEP, position_for
from imgfw_autofocus.simulator.rig import SimulatedRig
from imgfw_autofocus.steps.focusing import Comparison
from imgfw_autofocus.steps.parameters import ComparesMethods, Methods, RegionOption
from imgfw_autofocus.types.defocus import Defocus
from imgfw_autofocus.types.rigs import Rig
from imgfw_sdk import Chart, ErrorMap, Evaluator, Figures, InputError, note, progress
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.trial import as_list
from imgfw_sdk.types.maps import require_same_size

RINGS = 4


def _simulated(rig: Rig) -> SimulatedRig:
    if not isinstance(rig, SimulatedRig):
        raise InputError("Only a simulated camera's light, subject and lens can be changed at will.")
    return rig


@dataclass(frozen=True)
class MapScore:
    """The errors, and their mean and median size in pixels."""

    errors: ErrorMap
    figures: Figures


class ScoreDefocus(Evaluator):
    """Score a map of defocus against the true one."""

    def evaluate(self, estimate: Defocus, truth: Defocus) -> MapScore:
        """Over the pixels that have both."""
        require_same_size(estimate=estimate.values, truth=truth.values)
        errors = estimate.values - truth.values
        figures = {"mae_px": float(np.nanmean(np.abs(errors))), "median_px": float(np.nanmedian(np.abs(errors)))}
        return MapScore(ErrorMap(errors, "px"), figures)


class ScoreSweeps(ComparesMethods, Evaluator):
    """The paper's scores: one look at a random patch from a random lens position, and one move.

    Shares exactly right and within 1, 2 and 4 positions; MAE and RMSE; and MAE by distance from the frame's centre.
    """

    methods: Methods = Field(("network", "zncc", "mobilenet", "mcunet"), description="The methods to compare.")
    patches: int = Field(400, ge=1, le=1_000_000, description="How many to try.")
    seed: int = Field(0, ge=0, description="Picks the patches and the lens's positions.")

    def evaluate(self, rig: Rig) -> Comparison:
        """Each method sees the same patches."""
        from imgfw_autofocus.focusing.studies import one_look_errors, papers_scores

        methods = {name: each for name, each in self.chosen().items() if not isinstance(each, str)}
        if "contrast" in self.methods:
            raise InputError('"contrast" needs many looks, and cannot be scored on one.')
        if isinstance(rig, SimulatedRig):
            note("These figures are from simulation, and cannot be compared with those on real sweeps.")
        errors = one_look_errors(rig, methods, self.patches, self.seed)
        rings = np.minimum(errors.pop("distance") * RINGS, RINGS - 1).astype(int)
        figures = {
            f"{name}_{key}": value for name, each in errors.items() for key, value in papers_scores(each).items()
        }
        counts = np.bincount(rings, minlength=RINGS)
        lines = {
            name: np.bincount(rings, each, RINGS) / np.where(counts, counts, np.nan) for name, each in errors.items()
        }
        places = (np.arange(RINGS) + 0.5) / RINGS
        return Comparison(Chart(places, lines, "from the centre, 0, to a corner, 1", "MAE in lens positions."), figures)


class ScoreByLight(ComparesMethods, Evaluator):
    """Each method's mean error where its closed loop ends, from dim light to bright, on a simulated camera."""

    electrons: Annotated[tuple[PositiveFloat, ...], BeforeValidator(as_list), Field(min_length=1)] = Field(
        (4, 32, 256, 2048), description="The light levels, in a half-pixel at mid-grey."
    )
    regions: int = Field(12, ge=1, le=100_000, description="How many to try at each level; always the same ones.")

    def evaluate(self, rig: Rig) -> Comparison:
        """The figures are the means over the levels."""
        from imgfw_autofocus.focusing.studies import settled_errors

        levels, methods = sorted(set(self.electrons)), self.chosen()
        rigs = [replace(_simulated(rig), electrons=each) for each in levels]
        rows = [settled_errors(each, methods, self.regions, 0) for each in progress(rigs, "Light levels")]
        lines = {name: np.array([row[name] for row in rows]) for name in methods}
        chart = Chart(
            np.array(levels), lines, "electrons", "The mean error in lens positions, by light; simulated.", True
        )
        return Comparison(chart, {f"{name}_error": float(each.mean()) for name, each in lines.items()})


class ScoreHunting(ComparesMethods, Evaluator):
    """How each method follows a subject that comes and goes, through a lens that lags, on a simulated camera.

    "error" is the mean in positions. "reversals" counts the lens's changes of direction beyond the subject's own.
    """

    region: RegionOption = None
    frames: int = Field(90, ge=2, le=100_000, description="How long to follow. The subject comes and goes in 60.")
    sway: float = Field(8, ge=0, le=24, description="How many lens positions the subject moves each way.")
    lag: float = Field(0.4, ge=0, lt=1, description="The share of its way that the lens has still to go after a frame.")

    def evaluate(self, rig: Rig) -> Comparison:
        """Each method starts halfway along the lens's travel, on the first scene that has a subject in the region."""
        from imgfw_autofocus.focusing.loop import Loop
        from imgfw_autofocus.focusing.studies import followed, reversals, take_with_subject

        moving = replace(_simulated(rig), lag=self.lag, sway=STEP * self.sway)
        lines, figures = dict[str, FloatArray](), Figures()
        take = take_with_subject(rig, self.region)
        for name, method in self.chosen().items():
            camera = moving.open(take)
            sent, truth = followed(moving, Loop(camera, 24, self.region, method), camera, self.frames)
            lines = {"truth": position_for(truth)} | lines | {name: position_for(sent)}
            figures[f"{name}_error"] = float(np.abs(lines[name] - position_for(truth)).mean())
            figures[f"{name}_reversals"] = float(max(0, reversals(sent) - reversals(truth[::3])))
        chart = Chart(np.arange(1.0, self.frames + 1), lines, "frame", "Following a moving subject; simulated.")
        return Comparison(chart, figures)
