"""Random single pixels under random lights. Shapes are as in `vectors`."""

import numpy as np
import torch
from torch import Tensor

from imgfw_photometric.simulator.draws import Draws
from imgfw_photometric.simulator.materials import random_materials
from imgfw_photometric.vectors import dot, unit

LIGHT_COUNTS = 3, 4, 6, 8, 10, 12, 16, 24, 32, 48, 64, 96
COUNT_ODDS = 1, 1, 2, 2, 3, 2, 2, 3, 4, 4, 3, 3


def _among_walls(draw: Draws, light: Tensor, normals: Tensor, lights: Tensor) -> Tensor:
    """Nearby surfaces cast soft shadows on the pixel, and bounce light on to it."""
    level, hollow, bounced = light.mean(1, keepdim=True).clamp(max=0.6), draw.chance(0.55), torch.zeros_like(light)
    for share in (1, 0.5, 0.3):
        present, towards = hollow & draw.chance(share), draw.direction(draw.uniform(-0.75, 0.05))
        light = light * (1 - present * torch.sigmoid(dot(towards, lights) / draw.octaves(0.005, 0.08)))
        wall = unit(draw.jitter(-towards, draw.uniform(0, 0.6)) - draw.uniform(0, 0.7) * normals)
        facing = dot(wall, lights).clamp(min=0)
        glint = facing ** draw.octaves(4, 200) * draw.octaves(0.03, 1.5) * draw.chance(0.25)
        bounced += present * level * (draw.octaves(0.02, 0.7) * facing + glint)
    return light + bounced + level * draw.octaves(0.002, 0.12)


def _recorded(draw: Draws, light: Tensor) -> Tensor:
    """Lamps of uneven strength, a few spoilt samples, noise, clipping, a curve not quite undone, and rounding."""
    light = light * (1 + draw.octaves(0.004, 0.06) * torch.randn_like(light))
    spoilt = torch.rand_like(light) < draw.uniform(0, 0.2) * draw.chance(0.12)
    light = torch.where(spoilt, light * torch.randn_like(light).exp(), light)
    light = light * draw.octaves(0.03, 0.6) / (light.clamp(max=1).mean(1, keepdim=True) + 1e-4)
    noise = draw.octaves(3e-4, 0.015) * (light.clamp(min=0) + 0.01).sqrt() * torch.randn_like(light)
    light = (light + noise).clamp(0, 1)
    light = light ** (1 + draw.uniform(-0.15, 0.1) * draw.chance(0.25))
    return torch.where(draw.chance(0.15), (light * 255).round() / 255, light)


def random_pixels(rng: np.random.Generator, samples: int, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """Brightness, the lights as a calibration would give them, and the true normals; about `samples` in all."""
    count = int(rng.choice(LIGHT_COUNTS, p=np.divide(COUNT_ODDS, sum(COUNT_ODDS))))
    draw = Draws(16 * max(1, min(samples // count, samples // 16) // 16), device)
    # The square root gives each normal the share of the image that it has on a sphere.
    normals, lights = draw.direction(draw.uniform(0.005, 1).sqrt()), draw.lights(count)
    # At an edge or on a fine texture, one pixel holds two slopes.
    other = draw.jitter(normals, draw.octaves(0.02, 0.5) * draw.chance(0.3))
    material, share = random_materials(draw), draw.uniform(0, 0.5)
    light = torch.lerp(material.reflected(normals, lights), material.reflected(other, lights), share)
    light = _among_walls(draw, light, normals, lights)
    brightness, calibrated = _recorded(draw, light), draw.jitter(lights, draw.octaves(0.002, 0.025))
    return brightness, calibrated, unit(torch.lerp(normals, other, share))
