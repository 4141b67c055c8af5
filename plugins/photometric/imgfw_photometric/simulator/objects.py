"""Random surfaces under random lights, with cast shadows and bounced light. Images are (L, H, W)."""

import math
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from imgfw_photometric.simulator.draws import Draws
from imgfw_photometric.simulator.materials import Material, random_materials
from imgfw_photometric.simulator.shadows import shifted, unshadowed
from imgfw_photometric.simulator.shapes import Surface, random_surface, smooth_noise
from imgfw_photometric.vectors import dot

SHADOW_STEPS = 0.025, 0.045, 0.07, 0.1, 0.14, 0.19, 0.25, 0.33, 0.43  # In image widths.
BOUNCE_SAMPLES = 12
BOUNCE_REACH = 0.3  # In image widths.


class Rendered(NamedTuple):
    """`images` under unit `lights`, (3, L), all of one strength; `normals`, (3, H, W); and `mask`, (H, W)."""

    images: Tensor
    lights: Tensor
    normals: Tensor
    mask: Tensor


def _bounced(draw: Draws, surface: Surface, leaving: Tensor) -> Tensor:
    """The light that each point gets from the points that it faces, which send out `leaving`."""
    size, near = len(surface.heights), Draws(BOUNCE_SAMPLES, draw.device)
    radius, turn = near.octaves(1, BOUNCE_REACH * size)[:, 0], torch.arange(BOUNCE_SAMPLES, device=draw.device) * 2.4
    right, up = (radius * turn.cos()).round(), (radius * turn.sin()).round()
    there = shifted(torch.cat([surface.heights[None], surface.normals * surface.mask]), right, up)
    rise = there[0] - surface.heights
    towards = torch.stack([right[:, None, None].expand_as(rise), up[:, None, None].expand_as(rise), rise])
    area = radius[:, None, None] ** 2 * 2 * math.log(BOUNCE_REACH * size) / BOUNCE_SAMPLES / there[3].clamp(min=0.3)
    facing = dot(surface.normals[:, None], towards).clamp(min=0) * (-dot(there[1:], towards)).clamp(min=0)
    shares = (facing * area / dot(towards, towards).square()).clamp(max=0.25)
    # The camera sees only part of what a point faces, and light bounces more than once.
    shares *= draw.octaves(1, 4)
    shares /= shares.sum(0).clamp(min=0.8) / 0.8
    spread = F.avg_pool2d(leaving[None], 3, 1, 1)[0]
    spread = torch.lerp(spread, spread.mean(0), 0.2)
    return (shifted(spread, right, up) * shares).sum(1)


def _painted(rng: np.random.Generator, surface: Surface, device: torch.device) -> Material:
    """One material, one a body, or patches, with stains and stripes in the albedo."""
    size, kind = len(surface.heights), rng.random()
    patches = (smooth_noise(size, int(rng.integers(2, 14)), device) > rng.uniform(0, 1)).long()
    index = (surface.parts + patches) % 4 if kind < 0.3 else patches * (kind < 0.45)
    material = Material(*(each[:, 0][index] for each in random_materials(Draws(4, device))))
    stains = smooth_noise(size, int(rng.integers(3, size // 2)), device) * rng.uniform(0, 0.7) ** 2
    stripes = patches * rng.uniform(0, 0.9) * (rng.random() < 0.4)
    # Highlights narrower than a pixel would be missed, where a camera averages them.
    smooth = material.smooth.clamp(min=2.2 / size)
    return material._replace(diffuse=(material.diffuse * stains.exp() * (1 - stripes)).clamp(max=1), smooth=smooth)


def _recorded(draw: Draws, light: Tensor, lights: Tensor, mask: Tensor) -> Tensor:
    """Room light, lamps that light the near side more and have uneven beams, a soft lens, noise and clipping."""
    size = light.shape[-1]
    light = light + light.mean(0) * draw.octaves(0.002, 0.2)
    ramp = torch.linspace(-1, 1, size, device=draw.device)
    slopes = draw.octaves(0.003, 0.08) * torch.randn(2, len(light), 1, 1, device=draw.device)
    slopes += lights[:2, :, None, None] * draw.octaves(0.02, 0.4)
    light = light * (slopes[0] * ramp - slopes[1] * ramp[:, None]).exp()
    light = torch.lerp(light, F.avg_pool2d(light[None], 3, 1, 1)[0], draw.uniform(0, 0.5))
    light = light * draw.octaves(0.02, 0.4) / (light.sum() / mask.sum().clamp(min=1) / len(light) + 1e-6)
    noise = draw.octaves(3e-4, 0.01) * (light + 0.01).sqrt() * torch.randn_like(light)
    return (light + noise).clamp(0, 1) * mask


def random_object(rng: np.random.Generator, size: int, count: int, device: torch.device) -> Rendered:
    """One surface under `count` lights."""
    draw, surface = Draws(1, device), random_surface(rng, size, device)
    lights, material = draw.lights(count, 0.75 if surface.is_relief else 0.3)[:, 0], _painted(rng, surface, device)
    normals, towards = surface.normals[:, None], lights[..., None, None]
    lit = unshadowed(surface.heights, lights, SHADOW_STEPS, rng.uniform(0.05, 0.4)) * surface.mask
    direct = material.reflected(normals, towards) * lit
    leaving = (material.diffuse + material.broad) * dot(normals, towards).clamp(min=0) * lit
    light = direct + (material.diffuse + material.broad).clamp(max=1) * _bounced(draw, surface, leaving)
    return Rendered(_recorded(draw, light, lights, surface.mask), lights, surface.normals, surface.mask)
