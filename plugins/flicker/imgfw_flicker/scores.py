"""Figures of merit against a simulated truth."""

from itertools import permutations

import numpy as np

from imgfw_flicker.decomposition.highlights import unit
from imgfw_sdk import InputError
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.metrics import angles_between

LIT = 0.05  # Of the mean light. Colours are not scored in darker pixels.


def matched(lights: FloatArray, truth: FloatArray) -> list[int]:
    """For each true lamp's image, the index of the found one that belongs to it. Both are (N, ...)."""
    if lights.shape != truth.shape:
        raise InputError(f"The lights found are {lights.shape}, but the true ones are {truth.shape}.")
    errors = np.array([[np.square(found - true).mean() for found in lights] for true in truth])
    return list(min(permutations(range(len(truth))), key=lambda order: np.trace(errors[:, order])))


def psnr(estimate: FloatArray, truth: FloatArray) -> float:
    """The mean over (N, ...) images of their peak signal-to-noise ratio in decibels, with white at 1."""
    with np.errstate(divide="ignore"):
        return float(-10 * np.log10(np.square(estimate - truth, dtype=float).reshape(len(truth), -1).mean(1)).mean())


def colour_error(estimate: FloatArray, truth: FloatArray) -> float:
    """The mean angle in degrees between (..., 3) colours, but for the darkest."""
    brightness = truth.sum(-1)
    return float(angles_between(unit(estimate), unit(truth))[brightness > LIT * brightness.mean()].mean())


def relative_error(estimate: FloatArray, truth: FloatArray) -> float:
    """The root mean square error over that of an estimate of zero; NaN if the truth is zero."""
    size = float(np.linalg.norm(truth))
    return float(np.linalg.norm(estimate - truth)) / size if size else float("nan")


def scaled_to(estimate: FloatArray, truth: FloatArray) -> FloatArray:
    """`estimate` times the one factor that brings it nearest to `truth`."""
    return estimate * float(np.vdot(estimate, truth) / np.vdot(estimate, estimate))


def best_single_balance(image: FloatArray, truth: FloatArray) -> FloatArray:
    """`image`, (H, W, 3), under the one gain a channel that brings its colours nearest to those of `truth`."""
    lit = truth.sum(2) > LIT * truth.sum(2).mean()
    colours, wanted, gains = image[lit].astype(float), unit(truth[lit]), np.ones(3)
    for _ in range(20):  # Reweighted least squares on the sines of the angles.
        lengths = np.linalg.norm(colours * gains, axis=1, keepdims=True) + 1e-12
        sines = np.linalg.norm(np.cross(colours * gains / lengths, wanted), axis=1, keepdims=True)
        rows = colours / lengths / np.sqrt(sines + 1e-3)
        misfit = np.diag(np.square(rows).sum(0)) - (rows * wanted).T @ (rows * wanted)
        gains = np.abs(np.linalg.eigh(misfit)[1][:, 0])
    return image * gains
