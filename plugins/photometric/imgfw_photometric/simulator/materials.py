"""How surfaces reflect light towards a camera on the z axis. Shapes are as in `vectors`."""

import torch
from torch import Tensor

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
