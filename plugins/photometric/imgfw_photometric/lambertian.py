"""Normals of a matte surface by least squares (Woodham, 1980). Shapes are as in `vectors`."""

import torch
from torch import Tensor

from imgfw_photometric.vectors import cross, dot

ROBUST_ROUNDS = 4
TYPICAL_MISFIT = 0.06  # Of the albedo. Highlights and shadows lie far beyond it.


def weighted_fit(brightness: Tensor, lights: Tensor, weights: Tensor, caution: float = 1e-4) -> Tensor:
    """The normal times the albedo, (3, P, 1), that best explains `brightness` under `weights`, (P, L).

    `caution` draws it towards zero along any axis on which the lights hardly spread.
    """
    weighted = weights * lights
    products = {(i, j): (weighted[i] * lights[j]).sum(1, keepdim=True) for i in range(3) for j in range(i, 3)}
    ridge = caution * (products[0, 0] + products[1, 1] + products[2, 2]) + 1e-6
    a, b, c = (torch.stack([products[min(i, j), max(i, j)] + ridge * (i == j) for j in range(3)]) for i in range(3))
    right = (weighted * brightness).sum(2, keepdim=True)
    # Cramer's rule, since a library solver is many times slower on millions of 3×3 systems.
    minors = cross(b, c), cross(c, a), cross(a, b)
    return torch.stack([dot(minor, right) for minor in minors]) / dot(a, minors[0])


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


def robust_fit(brightness: Tensor, lights: Tensor) -> Tensor:
    """The normal times the albedo, (3, P, 1), reweighted so that samples that do not fit lose their say."""
    relative, level = levelled(brightness)
    first = trust(relative)
    scaled = weighted_fit(relative, lights, first)
    for _ in range(ROBUST_ROUNDS):
        misfit = (relative - dot(scaled, lights)) * (dot(scaled, scaled) + 1e-9).rsqrt() / TYPICAL_MISFIT
        scaled = weighted_fit(relative, lights, first / (1 + misfit * misfit))
    return scaled * level


def albedo_for(normals: Tensor, brightness: Tensor, lights: Tensor) -> Tensor:
    """The diffuse albedo, (P, 1), that goes with given unit normals."""
    shading, first = dot(normals, lights).clamp(min=0), trust(levelled(brightness)[0])
    weights = first
    for _ in range(3):
        albedo = (weights * shading * brightness).sum(1, keepdim=True) / (
            (weights * shading**2).sum(1, keepdim=True) + 1e-9
        )
        weights = first / (1 + ((brightness / (albedo + 1e-12) - shading) / (2 * TYPICAL_MISFIT)) ** 2)
    return albedo
