"""The light network of Sarno et al. (WACV 2022): each image's light, from all the images and the mask."""

import math

import torch
from torch import Tensor, nn

from imgfw_photometric.cell_files import Wiring
from imgfw_photometric.networks.cells import CellNetwork, CellStack
from imgfw_photometric.networks.layers import convolution, maximum_over_images

SIDE = 64
GROUP = 16  # The most images that the paper's networks see together in training.
# Azimuth, elevation, and the image's mean under a lamp of unit strength, over that of all the images.
BINS = (36, -math.pi / 2, math.pi / 2), (36, -math.pi / 2, math.pi / 2), (20, 0.0, 2.2)


def _centres(device: torch.device) -> list[Tensor]:
    return [low + (torch.arange(count, device=device) + 0.5) * (high - low) / count for count, low, high in BINS]


def soft_labels(lights: Tensor, shading: Tensor) -> list[Tensor]:
    """Each head's right answer, spread over the nearest bins. `lights` is (3, B, L) and `shading` (B, L)."""
    x, y, z = lights
    values = torch.atan2(x, z), y.clamp(-1, 1).asin(), shading
    return [
        (-(((value[..., None] - centres) / (centres[1] - centres[0])) ** 2)).softmax(-1)
        for value, centres in zip(values, _centres(lights.device), strict=True)
    ]


def expected_lights(logits: list[Tensor], reach: float = math.inf) -> tuple[Tensor, Tensor]:
    """Unit lights, (3, B, L), and shading, (B, L): the means over the bins within `reach` of the likeliest."""

    def mean(each: Tensor, centres: Tensor) -> Tensor:
        is_far = (centres - centres[each.argmax(-1, keepdim=True)]).abs() > reach
        return (each.masked_fill(is_far, -math.inf).softmax(-1) * centres).sum(-1)

    azimuth, elevation, shading = map(mean, logits, _centres(logits[0].device))
    return torch.stack([elevation.cos() * azimuth.sin(), elevation.sin(), elevation.cos() * azimuth.cos()]), shading


def _inputs(images: Tensor, mask: Tensor) -> Tensor:
    """Each image over its own mean, which hides the lamp's strength, and over the mean image, which hides albedo."""
    mask = mask[:, None].float()
    own = images * (mask.mean((2, 3), keepdim=True) / (images.mean((2, 3), keepdim=True) + 1e-9))
    usual = own.clamp(max=4).mean(1, keepdim=True)
    ratio = (own + 0.01) / (usual + 0.01)
    # Flat things vary little with the light, so each scene's variation is brought to one size.
    change = ratio.log() * mask
    change = change / (change.abs().mean((1, 2, 3), keepdim=True) / (mask.mean((2, 3), keepdim=True) + 1e-6) + 0.01)
    planes = (own + 0.1).log(), ratio.clamp(max=3) - 1, change.clamp(-4, 4) / 2, mask.expand_as(own)
    return torch.stack(planes, -1).flatten(0, 1).permute(0, 3, 1, 2)


class LightNet(CellNetwork):
    """Features of each image, their maximum over the images, and a classifier of both."""

    def __init__(self, cells: dict[str, Wiring] | None) -> None:
        super().__init__("lights", cells)
        normal, reduction = "light_features", "light_features_reduction"
        self.features = nn.Sequential(
            convolution(4, 64, 4, 4),
            convolution(64, 48),
            CellStack(self.plans, 48, (normal, 16), (reduction, 32), (normal, 32), (reduction, 48), (normal, 48)),
        )
        self.classifier = nn.Sequential(
            convolution(384, 128, 1),
            convolution(128, 128),
            CellStack(self.plans, 128, ("light_classifier", 32), ("light_classifier_reduction", 48)),
            convolution(192, 128, 1),
            convolution(128, 256, 2),
            nn.Flatten(),
            nn.Linear(256, 256),
            nn.ReLU(),
            nn.Linear(256, sum(count for count, _, _ in BINS)),
        )

    def forward(self, images: Tensor, mask: Tensor) -> list[Tensor]:
        """Each head's logits, (B, L, bins), from linear `images`, (B, L, SIDE, SIDE), that are 0 outside `mask`."""
        scenes, count = images.shape[:2]
        own = self.features(_inputs(images, mask))
        shared = maximum_over_images(own, scenes).repeat_interleave(count, 0)
        logits = self.classifier(torch.cat([own, shared.contiguous(memory_format=torch.channels_last)], 1))
        return list(logits.float().view(scenes, count, -1).split([bins for bins, _, _ in BINS], -1))
