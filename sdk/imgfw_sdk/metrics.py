"""Figures of merit. A pixel counts where the truth has a value; a missing estimate there is bad."""

import numpy as np

from imgfw.data import Figures
from imgfw.errors import InputError
from imgfw_sdk.arrays import BoolArray, FloatArray
from imgfw_sdk.transfer import linear_to_srgb

BADPIX_THRESHOLDS = (0.07, 0.03, 0.01)


def _mean_of_finite(values: FloatArray) -> float:
    finite = values[np.isfinite(values)]
    return float(finite.mean(dtype=np.float64)) if finite.size else float("nan")


def _missing(errors: FloatArray) -> Figures:
    share = 100 * float(np.mean(~np.isfinite(errors)))
    return {"missing_percent": share} if share else {}


def inside_border(counted: BoolArray, border: int) -> BoolArray:
    """`counted`, (H, W), less `border` pixels at each edge. Some must be left."""
    inner = np.zeros_like(counted)
    inner[border : -border or None, border : -border or None] = True
    if not (inner & counted).any():
        raise InputError(f"No pixel to score: none inside the mask and the border of {border} px has a true value.")
    return inner & counted


def errors_after_fit(estimate: FloatArray, truth: FloatArray, counted: BoolArray) -> FloatArray:
    """A map less its truth, after the offset and the scale that fit the `counted` pixels best; NaN elsewhere.

    The scale is never negative, so a map that is inside out cannot be made to fit.
    """
    found, true = (each - each.mean() for each in (estimate[counted].astype(float), truth[counted].astype(float)))
    errors = np.full(counted.shape, np.nan)
    errors[counted] = found * max(0, found @ true / (found @ found + 1e-30)) - true
    return errors


def psnr(light: FloatArray, truth: FloatArray, border: int) -> float:
    """Decibels between two images in linear light, measured on their sRGB values; 100 at most."""
    found, true = (linear_to_srgb(each.clip(0, 1)) for each in (light, truth))
    errors = (found - true)[inside_border(np.isfinite(true.sum(2)), border)]
    return float(-10 * np.log10(np.mean(np.square(errors), dtype=np.float64) + 1e-10))


def disparity_figures(errors: FloatArray) -> Figures:
    """The 4D Light Field Benchmark's general scores (Honauer et al., ACCV 2016), from errors in pixels, (N,).

    BadPix is the percentage of errors over a threshold; `mse` and `q25` are multiplied by 100.
    `mse` is over the pixels that have an estimate.
    """
    sizes = np.where(np.isfinite(errors), np.abs(errors), np.inf)
    quarter = len(sizes) // 4
    return {
        **{f"badpix_{limit}": 100 * float(np.mean(sizes > limit)) for limit in BADPIX_THRESHOLDS},
        "mse": 100 * _mean_of_finite(sizes**2),
        "q25": 100 * float(np.partition(sizes, quarter)[quarter]),
        **_missing(errors),
    }


def depth_figures(errors: FloatArray, truth: FloatArray) -> Figures:
    """Mean absolute, root mean square and mean relative error, from errors and truth in metres, (N,)."""
    return {
        "mae_m": _mean_of_finite(np.abs(errors)),
        "rmse_m": _mean_of_finite(errors**2) ** 0.5,
        "relative_error": _mean_of_finite(np.abs(errors) / truth),
        **_missing(errors),
    }


def angles_between(first: FloatArray, second: FloatArray) -> FloatArray:
    """Degrees between unit vectors, (..., 3). It goes by the chord, which stays precise for small angles."""
    return np.asarray(np.degrees(2 * np.arcsin(np.minimum(np.linalg.norm(first - second, axis=-1) / 2, 1))))


def angle_figures(angles: FloatArray) -> Figures:
    """The mean and median of angles in degrees, (N,); a missing one counts as 90°."""
    counted = np.nan_to_num(angles, nan=90)
    return {"mean_angle": float(counted.mean()), "median_angle": float(np.median(counted)), **_missing(angles)}
