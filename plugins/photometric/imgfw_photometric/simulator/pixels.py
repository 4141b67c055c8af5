"""Random single pixels under random lights. Shapes are as in `vectors`."""

import math

import numpy as np
import torch
from torch import Tensor

from imgfw_photometric.simulator.materials import gloss, matte
from imgfw_photometric.vectors import dot, unit


class Draws:
    """Random numbers, one a pixel, (P, 1), from torch's generator."""

    def __init__(self, pixels: int, device: torch.device) -> None:
        self.pixels, self.device = pixels, device

    def uniform(self, low: float = 0, high: float = 1, columns: int = 1) -> Tensor:
        """Evenly from `low` to `high`."""
        return torch.empty(self.pixels, columns, device=self.device).uniform_(low, high)

    def octaves(self, low: float, high: float) -> Tensor:
        """From `low` to `high`, each octave equally likely."""
        return self.uniform(math.log(low), math.log(high)).exp_()

    def chance(self, share: float) -> Tensor:
        """True for about that share of the pixels."""
        return self.uniform() < share

    def direction(self, z: Tensor) -> Tensor:
        """Unit vectors of the given heights, at any azimuth."""
        azimuth, radius = self.uniform(0, 2 * math.pi, z.shape[1]), (1 - z * z).sqrt()
        return torch.stack([radius * azimuth.cos(), radius * azimuth.sin(), z])

    def jitter(self, vectors: Tensor, spread: Tensor) -> Tensor:
        """Unit vectors, each turned by about `spread` radians."""
        return unit(vectors + spread * torch.randn_like(vectors))


def _lights(draw: Draws, count: int) -> Tensor:
    """Within a cone about the camera, as on a laboratory's board, or down to grazing, as in a dome."""
    lowest = torch.where(draw.chance(0.6), draw.uniform(0.65, 0.85), draw.uniform(0.08, 0.65))
    return draw.direction(lowest + (1 - lowest) * draw.uniform(0, 0.999, count))


def _reflected(draw: Draws, normals: list[Tensor], lights: Tensor) -> list[Tensor]:
    """The light from each of `normals`, all of one random material, from matte to metal."""
    metal = draw.chance(0.15)
    diffuse = torch.where(metal, draw.octaves(0.02, 0.4), draw.uniform(0.1, 1))
    broad = torch.where(metal, draw.uniform(0.3, 1), draw.octaves(0.005, 0.15) * draw.chance(0.85))
    sharp = draw.octaves(0.004, 0.08) * draw.chance(0.6)
    rough, smooth = draw.uniform(0.1, 0.6), draw.octaves(0.015, 0.2)
    backscatter, dimming = draw.uniform(0, 0.5) * draw.chance(0.4), draw.uniform(-0.2, 0.8) * draw.chance(0.6)
    return [
        diffuse * matte(each, lights, backscatter, dimming)
        + broad * gloss(each, lights, rough)
        + sharp * gloss(each, lights, smooth)
        for each in normals
    ]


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
    """Lamps of uneven strength, a few spoilt samples, noise, clipping and rounding."""
    light = light * (1 + draw.octaves(0.004, 0.06) * torch.randn_like(light))
    spoilt = torch.rand_like(light) < draw.uniform(0, 0.2) * draw.chance(0.12)
    light = torch.where(spoilt, light * torch.randn_like(light).exp(), light)
    light = light * draw.octaves(0.03, 0.6) / (light.clamp(max=1).mean(1, keepdim=True) + 1e-4)
    light = (light + draw.octaves(3e-4, 0.015) * (light.clamp(min=0) + 0.01).sqrt() * torch.randn_like(light)).clamp(
        0, 1
    )
    return torch.where(draw.chance(0.15), (light * 255).round() / 255, light)


def random_pixels(rng: np.random.Generator, samples: int, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    """Brightness, the lights as a calibration would give them, and the true normals; about `samples` in all."""
    count = int(
        rng.choice((3, 4, 6, 8, 10, 12, 16, 24, 32, 48, 64, 96), p=np.array((1, 1, 2, 2, 3, 2, 2, 3, 4, 4, 3, 3)) / 30)
    )
    draw = Draws(16 * max(1, min(samples // count, samples // 16) // 16), device)
    # The square root gives each normal the share of the image that it has on a sphere.
    normals, lights = draw.direction(draw.uniform(0.005, 1).sqrt()), _lights(draw, count)
    # At an edge or on a fine texture, one pixel holds two slopes.
    other = draw.jitter(normals, draw.octaves(0.02, 0.5) * draw.chance(0.3))
    own, mixed = _reflected(draw, [normals, other], lights)
    share = draw.uniform(0, 0.5)
    light = _among_walls(draw, torch.lerp(own, mixed, share), normals, lights)
    return (
        _recorded(draw, light),
        draw.jitter(lights, draw.octaves(0.002, 0.025)),
        unit(torch.lerp(normals, other, share)),
    )
