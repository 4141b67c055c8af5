"""Random surfaces: whole objects, and reliefs that fill the frame. Lengths are in pixels."""

import math
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from imgfw_photometric.simulator.draws import Draws
from imgfw_photometric.vectors import unit

RELIEF_SHARE = 0.36
FAR_BELOW = -1e4


class Surface(NamedTuple):
    """`heights` and `mask` are (H, W), and `normals` (3, H, W). `parts` numbers the body that each pixel shows."""

    heights: Tensor
    normals: Tensor
    mask: Tensor
    parts: Tensor
    is_relief: bool


def smooth_noise(size: int, cells: int, device: torch.device) -> Tensor:
    """Values of about ±1, (size, size), that vary over `cells` waves across."""
    return F.interpolate(torch.randn(1, 1, cells + 1, cells + 1, device=device), size, mode="bicubic")[0, 0]


def _bodies(draw: Draws, size: int, reach: float) -> tuple[Tensor, Tensor]:
    """Heights, (N, H, W), and slopes, (2, N, H, W), of tilted super-ellipsoids. The first is the largest."""
    x = (torch.arange(size, device=draw.device) + 0.5) / size - 0.5
    radius = draw.octaves(0.05, 0.3)[..., None]
    radius[0] = draw.uniform(0.3, 0.49)[0] if draw.count > 1 else 0.48
    places = (0.5 - radius) * draw.uniform(-1, 1, 2).T[..., None, None]
    right, up = x / reach - places[0], -x[:, None] / reach - places[1]
    turn, usual = draw.uniform(0, math.pi)[..., None], draw.chance(0.4)[..., None]
    cos, sin, other = turn.cos(), turn.sin(), radius * torch.where(usual, 1, draw.uniform(0.3, 1)[..., None])
    u, v = (cos * right + sin * up) / radius, (cos * up - sin * right) / other
    power = torch.where(draw.chance(0.7), 2, draw.uniform(1.5, 5))[..., None]
    profile = torch.where(draw.chance(0.7), 0.5, draw.uniform(0.2, 1))[..., None]
    along, across = (each.sign() * (each.abs() + 1e-6).log().mul(power - 1).exp() for each in (u, v))
    within = 1 - along * u - across * v
    depth = other * torch.where(usual, 1, draw.octaves(0.4, 1.6)[..., None])
    bulge = depth * (within.clamp(min=1e-3).log() * profile).exp()
    steepness = -bulge * profile * power / within.clamp(min=1e-3)
    along, across = steepness * along / radius, steepness * across / other
    tilt = (draw.uniform(-0.6, 0.6, 2).T * draw.chance(0.5).T)[..., None, None] * ~usual
    heights = bulge + tilt[0] * right + tilt[1] * up + draw.uniform(0, 1)[..., None] * (radius[0] - radius)
    slopes = torch.stack([cos * along - sin * across, sin * along + cos * across]) + tilt
    return torch.where(within > 0, heights * size * reach, FAR_BELOW), slopes


def _texture(rng: np.random.Generator, size: int, roughness: float, device: torch.device) -> Tensor:
    """Heights of dents and folds at several scales."""
    heights = torch.zeros(size, size, device=device)
    for cells in (3, 7, 15, 30):
        if rng.random() < 0.55:
            noise = smooth_noise(size, cells, device)
            heights += (noise.abs() if rng.random() < 0.3 else noise) * rng.uniform(0, 0.22 * roughness) * size / cells
    return heights


def _raised(rng: np.random.Generator, size: int, device: torch.device) -> Tensor:
    """Heights of lettering and of veins."""
    letters = torch.sigmoid(8 * (smooth_noise(size, int(rng.integers(4, 28)), device) - rng.uniform(0.6, 1.3)))
    cells = int(rng.integers(2, 8))
    veins = (-((smooth_noise(size, cells, device) * size / cells / rng.uniform(0.7, 2.5)) ** 2)).exp()
    return letters * rng.uniform(0.1, 1.5) * (rng.random() < 0.7) + veins * rng.uniform(0.1, 1.2) * (rng.random() < 0.5)


def _normals(slopes: Tensor) -> Tensor:
    return unit(torch.stack([-slopes[0], -slopes[1], torch.ones_like(slopes[0])]))


def random_surface(rng: np.random.Generator, size: int, device: torch.device) -> Surface:
    """Up to ten blended bodies, alone or pressed into a ground, under a texture."""
    count = 1 if rng.random() < 0.08 else int(rng.integers(2, 11))
    heights, slopes = _bodies(Draws(count, device), size, 1.0 if rng.random() < 0.7 else rng.uniform(1, 2.2))
    roughness = min(1, rng.uniform(0, 1.5))
    if is_relief := rng.random() < RELIEF_SHARE:
        flatness = math.exp(rng.uniform(math.log(0.04), 0))
        heights, slopes = (F.pad(each * flatness, (0, 0, 0, 0, 0, 1)) for each in (heights, slopes))
        roughness *= 0.8 * flatness**0.7
    top, parts = heights.max(0)
    # Bodies merge over a fillet; a body fades out where it turns away, so that no crease is left at its rim.
    normals = _normals(slopes)
    shares = ((heights - top).clamp(min=-100) / rng.uniform(0.1, 0.04 * size)).clamp(min=-30).exp() * normals[2]
    blend = unit((shares * normals).sum(1))
    texture = _texture(rng, size, roughness, device)
    if is_relief or rng.random() < 0.3:
        texture += _raised(rng, size, device)
    down, right = torch.gradient(texture)
    mask = top > FAR_BELOW / 100
    if is_relief and rng.random() < 0.3:  # A coin or a sherd, cut out from its ground.
        x = torch.linspace(-1, 1, size, device=device)
        edge = rng.uniform(0.8, 1) + smooth_noise(size, 3, device) * rng.uniform(0, 0.3) * (rng.random() < 0.5)
        mask = x.hypot(x[:, None]) < edge
    steepened = _normals(-blend[:2] / blend[2] + torch.stack([right, -down]))
    return Surface(torch.where(mask, top + texture, -size), steepened, mask, parts, is_relief)
