"""Normals of a matte surface by least squares (Woodham, 1980). Shapes are as in `vectors`."""

import torch
from torch import Tensor

from imgfw_photometric.vectors import cross, dot, summed

ROBUST_ROUNDS, ALBEDO_ROUNDS = 4, 3
TYPICAL_MISFIT = 0.06  # Of the albedo. Highlights and shadows lie far beyond it.


def weighted_fit(brightness: Tensor, lights: Tensor, weights: Tensor, caution: float = 1e-4) -> Tensor:
    """The normal times the albedo, (3, P, 1), that best explains `brightness` under `weights`, (P, L).

    `caution` draws it towards zero along any axis on which the lights hardly spread.
    """
    xx, yy, zz, xy, yz, zx = summed(weights, torch.cat([lights * lights, lights * lights.roll(-1, 0)]))
    ridge = caution * (xx + yy + zz) + 1e-6
    rows = torch.stack([xx + ridge, xy, zx, xy, yy + ridge, yz, zx, yz, zz + ridge]).unflatten(0, (3, 3))
    # Cramer's rule, since a library solver is many times slower on millions of 3×3 systems.
    minors = cross(rows.roll(-1, 1), rows.roll(-2, 1))
    return dot(minors, summed(weights * brightness, lights)[:, None]) / dot(rows[:, 0], minors[:, 0])


def levelled(brightness: Tensor) -> tuple[Tensor, Tensor]:
    """Each pixel's brightness over its typical value, and that value, (P, 1). Highlights hardly move it."""
    level = brightness.mean(1, keepdim=True) + 1e-12
    for _ in range(2):
        level = brightness.minimum(2 * level).mean(1, keepdim=True) + 1e-12
    return brightness / level, level


def trust(relative: Tensor) -> Tensor:
    """Weights that fade out the dark samples, which may be shadows, and the bright, which may be highlights."""
    squared = relative * relative
    return (squared + 0.002) / (squared + 0.15) / (1 + (squared / 4) ** 2)


def _fitting(weights: Tensor, misfit: Tensor, typical: Tensor) -> Tensor:
    """`weights`, lowered where the `misfit` is beyond what is `typical` of its pixel (Cauchy's loss)."""
    squared = typical * typical
    return weights / torch.addcmul(squared, misfit, misfit).div_(squared)


def robust_fit(brightness: Tensor, lights: Tensor) -> Tensor:
    """The normal times the albedo, (3, P, 1), reweighted so that samples that do not fit lose their say."""
    relative, level = levelled(brightness)
    first = trust(relative)
    scaled = weighted_fit(relative, lights, first)
    for _ in range(ROBUST_ROUNDS):
        typical = TYPICAL_MISFIT * (dot(scaled, scaled) + 1e-9).sqrt()
        scaled = weighted_fit(relative, lights, _fitting(first, dot(scaled, lights).sub_(relative), typical))
    return scaled * level


def matte_fit(brightness: Tensor, lights: Tensor) -> Tensor:
    """The brightness of the matte surface that best explains `brightness`."""
    return dot(robust_fit(brightness, lights), lights).clamp(min=0)


def albedo_for(normals: Tensor, brightness: Tensor, lights: Tensor) -> Tensor:
    """The diffuse albedo, (P, 1), that goes with given unit normals."""
    (relative, level), shading = levelled(brightness), dot(normals, lights).clamp(min=0)
    weights = first = trust(relative) * shading
    for done in range(1, ALBEDO_ROUNDS + 1):
        albedo = (weights * relative).sum(1, keepdim=True) / ((weights * shading).sum(1, keepdim=True) + 1e-9)
        if done < ALBEDO_ROUNDS:
            weights = _fitting(first, relative.addcmul(albedo, shading, value=-1), 2 * TYPICAL_MISFIT * albedo + 1e-9)
    return albedo * level
