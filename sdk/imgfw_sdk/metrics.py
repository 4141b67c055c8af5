"""Figures of merit. A pixel counts where the truth has a value; a missing estimate there is bad."""

import numpy as np

from imgfw.data import Figures
from imgfw_sdk.arrays import FloatArray

BADPIX_THRESHOLDS = (0.07, 0.03, 0.01)


def _mean_of_finite(values: FloatArray) -> float:
    finite = values[np.isfinite(values)]
    return float(finite.mean(dtype=np.float64)) if finite.size else float("nan")


def _missing(errors: FloatArray) -> Figures:
    share = 100 * float(np.mean(~np.isfinite(errors)))
    return {"missing_percent": share} if share else {}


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
