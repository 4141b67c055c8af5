"""The default network: one pixel's normal from its samples under any set of lights."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imgfw_photometric.lambertian import levelled, robust_fit, trust, weighted_fit
from imgfw_photometric.networks.layers import maximum_over_sets, mean_over_sets
from imgfw_photometric.vectors import cross, dot, halfway, unit
from imgfw_sdk.learning.weights import Network

FEATURES = 12
EARLY_LIGHTS = 24, 48  # The first stages need only come near, so they see no more lights than this.


def _tangents(normals: Tensor) -> tuple[Tensor, Tensor]:
    """Towards the camera along the surface, and across that. In this frame, turning the image changes nothing."""
    x, y, z = normals
    across = unit(torch.stack([y, -x - 1e-4, 0 * z]))
    return cross(across, normals), across


def _pooled(features: Tensor) -> Tensor:
    """The mean and the maximum over the lights, (P, 2C), of (P, L, C)."""
    return torch.cat([mean_over_sets(features), maximum_over_sets(features)], -1)


def _some_lights(lights: Tensor, most: int) -> Tensor | slice:
    """The indices of up to `most` lights from all round the camera, whatever their order."""
    if (count := lights.shape[2]) <= most:
        return slice(None)
    return torch.atan2(lights[1, 0], lights[0, 0]).argsort()[torch.arange(most) * count // most]


class Stage(nn.Module):
    """A set network over the lights. It weights them for a new least-squares fit, and corrects that fit."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.enter = nn.Linear(FEATURES, width)
        self.first = nn.Linear(width, width)
        self.second = nn.Linear(width, width)
        self.summary = nn.Sequential(nn.Linear(2 * width, 3 * width), nn.ReLU(), nn.Linear(3 * width, width))
        self.weigh = nn.Linear(width, 1)
        self.decide = nn.Sequential(
            nn.Linear(3 * width, 4 * width),
            nn.ReLU(),
            nn.Linear(4 * width, 3 * width),
            nn.ReLU(),
            nn.Linear(3 * width, 3),
        )

    def forward(self, relative: Tensor, lights: Tensor, normals: Tensor, albedo: Tensor) -> tuple[Tensor, Tensor]:
        """Better normals, (3, P, 1), and albedo, (P, 1), from `levelled` brightness and the present ones."""
        (along, across), half = _tangents(normals), halfway(lights)
        facing, value = dot(normals, lights), relative / albedo
        misfit = value - facing.clamp(min=0)
        planes = [
            *(dot(along, lights), dot(across, lights), facing, lights[2], normals[2]),
            *(2 * dot(along, half), 2 * dot(across, half), (1.002 - dot(normals, half)).log() / 2 + 1),
            *((relative + 0.02).log() / 1.5, value.clamp(max=3), 2 * misfit / (misfit.abs() + 0.15)),
            (value + 0.03).log() - (facing.clamp(min=0) + 0.03).log(),
        ]
        stack = torch.stack([each.expand_as(relative) for each in planes])
        x = self.first(self.enter(stack.flatten(1).T).relu_()).relu_().view(*relative.shape, -1)
        summary = self.summary(_pooled(x))
        x = self.second(x).add_(summary[:, None]).relu_()
        weights = trust(relative) * F.softplus(3 * self.weigh(x)[..., 0].float()) + 1e-4
        forward, sideways, keep = self.decide(torch.cat([_pooled(x), summary], -1)).float().T[..., None]
        fit = weighted_fit(relative, lights, weights)
        better = unit(torch.lerp(unit(fit), normals, keep.sigmoid()) + 0.3 * (forward * along + sideways * across))
        return better, (dot(fit, fit) + 1e-4).sqrt()


class PixelNet(Network):
    """Robust least squares, then `stages` set networks that each improve on the last."""

    def __init__(self, width: int = 32, stages: int = 3) -> None:
        super().__init__(width=width, stages=stages)
        self.stages = nn.ModuleList(Stage(width) for _ in range(stages))

    def forward(self, brightness: Tensor, lights: Tensor) -> list[Tensor]:
        """The unit normals of least squares and of each stage. Shapes are as in `vectors`."""
        relative, _ = levelled(brightness)
        fit = robust_fit(relative, lights)
        normals, albedo = unit(fit), (dot(fit, fit) + 1e-4).sqrt()
        results = [normals]
        for index, stage in enumerate(self.stages):
            some = _some_lights(lights, EARLY_LIGHTS[index]) if index < len(EARLY_LIGHTS) else slice(None)
            normals, albedo = stage(relative[:, some], lights[..., some], normals.detach(), albedo.detach())
            results.append(normals)
        return results
