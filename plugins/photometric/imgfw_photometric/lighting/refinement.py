"""Lamps made to agree with the images. Shapes are as in `vectors`; a lamp's vector is as long as it is strong."""

from dataclasses import replace

from torch import Tensor

from imgfw_photometric.lambertian import levelled, matte_fit, robust_fit, weighted_fit
from imgfw_photometric.lighting.lamps import Lamps
from imgfw_photometric.vectors import dot

ROUNDS = 6
TYPICAL_MISFIT = 0.04  # Of the albedo.
CAUTION = 0.01  # Holds a lamp's direction where the normals vary by less than the root of this, as on a plate.


def _trust(values: Tensor, shading: Tensor, typical: float) -> Tensor:
    """Samples count if they face the lamp and fit."""
    return (5 * shading - 0.5).clamp(1e-4, 1) / (1 + ((values - shading) / typical) ** 2)


def misfit(brightness: Tensor, places: Tensor, lamps: Lamps) -> float:
    """How far the typical pixel is from a matte surface under `lamps`, as a share of its brightness."""
    lights, strengths = lamps.at(places)
    relative = levelled(brightness / strengths)[0]
    return float((relative - matte_fit(relative, lights)).abs().mean(1).median())


def consistent(brightness: Tensor, places: Tensor, lamps: Lamps) -> Lamps:
    """The nearest lamps under which a matte surface explains the pixels at `places`.

    Normals and lamps are fitted in turn. That cannot tell the lamps from any linear map of them: see `ambiguity`.
    """
    relative = levelled(brightness)[0]
    for done in range(ROUNDS):
        lights, strengths = lamps.at(places)
        scaled = robust_fit(relative / strengths, lights)
        albedo = (dot(scaled, scaled) + 1e-6).sqrt()
        values, normals = relative / strengths / albedo, scaled / albedo
        shading = dot(normals, lights)
        weights = _trust(values, shading, TYPICAL_MISFIT * max(1, 4 - done))
        gains = ((weights * values * shading).sum(0) + 0.1) / ((weights * shading**2).sum(0) + 0.1)
        vectors = lamps.vectors * gains.clamp(0.5, 2)
        change = weighted_fit((values / gains - shading).T, normals.mT, weights.T, CAUTION).mT
        vectors = vectors + change * dot(vectors, vectors).sqrt()
        lamps = replace(lamps, vectors=vectors / dot(vectors, vectors).sqrt().mean())
    return lamps
