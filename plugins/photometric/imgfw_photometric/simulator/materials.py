"""How surfaces reflect light towards a camera on the z axis. Shapes are as in `vectors`."""

from typing import NamedTuple

import torch
from torch import Tensor

from imgfw_photometric.simulator.draws import Draws
from imgfw_photometric.vectors import dot, halfway


def _unmasked(cosine: Tensor, roughness: Tensor) -> Tensor:
    """Smith's share of visible facets, over twice the cosine."""
    return 1 / (cosine + (roughness**2 + (1 - roughness**2) * cosine**2).sqrt())


def gloss(normals: Tensor, lights: Tensor, roughness: Tensor) -> Tensor:
    """A GGX highlight (Walter et al., 2007), in units where a white matte surface facing the light gives 1."""
    facing, seen = dot(normals, lights).clamp(min=0), normals[2].clamp(min=0.02)
    facets = roughness**2 / (dot(normals, halfway(lights)).square() * (roughness**2 - 1) + 1).square()
    return facets * _unmasked(facing, roughness) * _unmasked(seen, roughness) * facing


def matte(normals: Tensor, lights: Tensor, backscatter: Tensor, dimming: Tensor) -> Tensor:
    """Diffuse light. Rough surfaces add `backscatter` towards the lamp; smooth ones dim under grazing light."""
    facing = dot(normals, lights).clamp(min=0)
    towards_lamp = lights[2] - facing * normals[2]
    spread = torch.where(towards_lamp > 0, facing.maximum(normals[2]).clamp(min=0.1), 1)
    return facing * (1 + backscatter * towards_lamp / spread) * (1 - dimming * (1 - facing) ** 3)


class Material(NamedTuple):
    """A diffuse term, a `broad` highlight of roughness `rough`, and a `sharp` one of roughness `smooth`."""

    diffuse: Tensor
    backscatter: Tensor
    dimming: Tensor
    broad: Tensor
    rough: Tensor
    sharp: Tensor
    smooth: Tensor

    def reflected(self, normals: Tensor, lights: Tensor) -> Tensor:
        """The light that the camera sees."""
        return (
            self.diffuse * matte(normals, lights, self.backscatter, self.dimming)
            + self.broad * gloss(normals, lights, self.rough)
            + self.sharp * gloss(normals, lights, self.smooth)
        )


def random_materials(draw: Draws) -> Material:
    """From matte to metal."""
    metal = draw.chance(0.15)
    return Material(
        diffuse=torch.where(metal, draw.octaves(0.02, 0.4), draw.uniform(0.1, 1)),
        backscatter=draw.uniform(0, 0.5) * draw.chance(0.4),
        dimming=draw.uniform(-0.2, 0.8) * draw.chance(0.6),
        broad=torch.where(metal, draw.uniform(0.3, 1), draw.octaves(0.005, 0.15) * draw.chance(0.85)),
        rough=draw.uniform(0.1, 0.6),
        sharp=draw.octaves(0.004, 0.08) * draw.chance(0.6),
        smooth=draw.octaves(0.015, 0.2),
    )
