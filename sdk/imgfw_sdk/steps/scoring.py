"""Steps that compare a map with its truth."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from imgfw.data import Figures
from imgfw.errors import InputError
from imgfw.steps import Evaluator
from imgfw_sdk.arrays import BoolArray, FloatArray
from imgfw_sdk.metrics import (
    BADPIX_THRESHOLDS,
    angle_figures,
    angles_between,
    depth_figures,
    disparity_figures,
    errors_after_fit,
    inside_border,
    psnr,
)
from imgfw_sdk.transfer import linear_to_srgb
from imgfw_sdk.types.image import Image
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
    if estimate.unit != truth.unit:
        raise InputError(f"The estimate is in {estimate.unit}, but the truth is in {truth.unit}.")
    counted = np.isfinite(truth.values) & (mask.values if mask else True)
    if isinstance(truth, Depth):
        counted &= truth.values > 0  # Depth sensors write zero where they saw nothing.
    counted = inside_border(counted, border)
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


class ScoreRelativeDisparity(Evaluator):
    """Score disparity after the one positive scale and offset that fit best: the root mean square error."""

    border: int = Field(15, ge=0, description="Pixels left out at each edge.")

    def evaluate(self, estimate: Disparity, truth: Disparity) -> Score:
        """The figure, in the truth's unit, and a map of the errors."""
        require_same_size(estimate=estimate.values, truth=truth.values)
        counted = inside_border(np.isfinite(estimate.values + truth.values), self.border)
        errors = errors_after_fit(estimate.values, truth.values, counted)
        rmse = float(np.nanmean(errors**2) ** 0.5)
        return Score({"rmse": rmse}, ErrorMap(errors, truth.unit, float(f"{3 * rmse:.1g}") or 1))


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


class ScoreImage(Evaluator):
    """Score an image by PSNR in decibels and by SSIM, both on sRGB values. Higher is better."""

    border: int = Field(15, ge=0, description="Pixels left out at each edge.")

    def evaluate(self, estimate: Image, truth: Image) -> Score:
        """The figures, and a map of the errors."""
        from skimage.metrics import structural_similarity

        require_same_size(estimate=estimate.pixels, truth=truth.pixels)
        lights = np.broadcast_arrays(estimate.linear(), truth.linear())
        figures, (found, true) = (
            {"psnr": psnr(lights[0], lights[1], self.border)},
            (linear_to_srgb(each.clip(0, 1)) for each in lights),
        )
        inner = np.s_[self.border : -self.border or None, self.border : -self.border or None]
        if min(true[inner].shape[:2]) >= 7:  # The side of SSIM's window.
            figures["ssim"] = float(structural_similarity(found[inner], true[inner], data_range=1, channel_axis=2))
        return Score(figures, ErrorMap(255 * np.abs(found - true).mean(2), "255ths of white", 16, signed=False))
