"""Steps that score lights and heights."""

from dataclasses import dataclass

import numpy as np

from imgfw_photometric.types import Height, Lights
from imgfw_sdk import Depth, ErrorMap, Evaluator, Figures, InputError, LitImages
from imgfw_sdk.metrics import angles_between, errors_after_fit
from imgfw_sdk.steps.scoring import Score
from imgfw_sdk.types.maps import require_same_size


@dataclass(frozen=True)
class LightScore:
    """There are no figures if the true lights are not known."""

    figures: Figures | None


class ScoreLights(Evaluator):
    """Score lights: the mean angle in degrees, and the mean relative error of the intensities after one scale."""

    def evaluate(self, estimate: Lights, truth: LitImages) -> LightScore:
        """The figures, over the images that were used."""
        if truth.directions is None:
            return LightScore(None)
        if estimate.names != truth.frames.names:
            raise InputError("The lights are not those of these images.")
        used = estimate.intensities > 0
        figures = {"light_angle": float(angles_between(estimate.directions, truth.directions)[used].mean())}
        if truth.intensities is not None:
            found, true = estimate.intensities[used], truth.intensities.mean(1)[used]
            figures["intensity_error"] = float(np.abs(found * (found @ true) / (found @ found) / true - 1).mean())
        return LightScore(figures)


class ScoreHeight(Evaluator):
    """Score heights against true depth, after the one scale and offset that fit best. Errors are in depth's unit."""

    def evaluate(self, estimate: Height, truth: Depth) -> Score:
        """The mean absolute and root mean square error, and a map of the errors."""
        require_same_size(estimate=estimate.values, truth=truth.values)
        counted = np.isfinite(estimate.values) & np.isfinite(truth.values) & (truth.values > 0)
        if not counted.any():
            raise InputError("No pixel to score: none has both a height and a true depth.")
        errors = errors_after_fit(-estimate.values, truth.values, counted)  # Nearer is higher.
        figures = {"mae": float(np.nanmean(np.abs(errors))), "rmse": float(np.nanmean(errors**2) ** 0.5)}
        return Score(figures, ErrorMap(errors, truth.unit, float(f"{3 * figures['rmse']:.1g}") or 1))
