"""Steps that compare a map with its truth."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from imgfw.data import Figures
from imgfw.errors import InputError
from imgfw.steps import Evaluator
from imgfw_sdk.arrays import BoolArray, FloatArray
from imgfw_sdk.metrics import BADPIX_THRESHOLDS, angle_figures, angles_between, depth_figures, disparity_figures
from imgfw_sdk.types.maps import Depth, Disparity, ErrorMap, Mask, Normals, require_same_size


@dataclass(frozen=True)
class Score:
    """Figures, and where the errors are."""

    figures: Figures
    error: ErrorMap


def _compared(
    estimate: Disparity | Depth, truth: Disparity | Depth, mask: Mask | None, border: int
) -> tuple[FloatArray, BoolArray]:
    """The errors, NaN where they do not count, and the pixels that count."""
    require_same_size(estimate=estimate.values, truth=truth.values, **({"mask": mask.values} if mask else {}))
    if "relative" in (estimate.unit, truth.unit):
        raise InputError("Scores need real units, but the estimate or the truth is relative.")
    counted = np.zeros(truth.values.shape, bool)
    counted[border : -border or None, border : -border or None] = True
    counted &= np.isfinite(truth.values) & (mask.values if mask else True)
    if isinstance(truth, Depth):
        counted &= truth.values > 0  # Depth sensors write zero where they saw nothing.
    if not counted.any():
        raise InputError(f"No pixel to score: none inside the mask and the border of {border} px has a true value.")
    return np.subtract(estimate.values, truth.values, np.full_like(truth.values, np.nan), where=counted), counted


class ScoreDisparity(Evaluator):
    """Score disparity as the 4D Light Field Benchmark does: BadPix, MSE and Q25.

    BadPix is the percentage of pixels with an error over that many px. MSE, in px², and Q25, the
    first quartile of the error in px, are multiplied by 100. Lower is better.
    """

    border: int = Field(15, ge=0, description="Pixels left out at each edge.")

    def evaluate(self, estimate: Disparity, truth: Disparity, mask: Mask | None = None) -> Score:
        """The figures and the error map."""
        errors, counted = _compared(estimate, truth, mask, self.border)
        return Score(disparity_figures(errors[counted]), ErrorMap(errors, "px", 2 * max(BADPIX_THRESHOLDS)))


class ScoreDepth(Evaluator):
    """Score metric depth: mean absolute, root mean square and relative error."""

    border: int = Field(0, ge=0, description="Pixels left out at each edge.")

    def evaluate(self, estimate: Depth, truth: Depth, mask: Mask | None = None) -> Score:
        """The figures, and an error map that spans 2% of the median depth."""
        errors, counted = _compared(estimate, truth, mask, self.border)
        limit = float(f"{0.02 * np.median(truth.values[counted]):.1g}")
        return Score(depth_figures(errors[counted], truth.values[counted]), ErrorMap(errors, "m", limit))


class ScoreNormals(Evaluator):
    """Score normals as DiLiGenT does.

    Angles to the true normals, in degrees. A pixel with no estimate counts as 90°.
    """

    def evaluate(self, estimate: Normals, truth: Normals, mask: Mask | None = None) -> Score:
        """The figures, and a map of the angles."""
        require_same_size(estimate=estimate.values, truth=truth.values, **({"mask": mask.values} if mask else {}))
        counted = np.isfinite(truth.values[..., 0]) & (mask.values if mask else True)
        if not counted.any():
            raise InputError("No pixel to score: none inside the mask has a true normal.")
        angles = np.where(counted, angles_between(estimate.values, truth.values), np.nan)
        return Score(angle_figures(angles[counted]), ErrorMap(angles, "degrees", 20, signed=False))
