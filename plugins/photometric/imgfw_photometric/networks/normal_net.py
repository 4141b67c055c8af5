"""The normal network of Sarno et al. (WACV 2022): a normal map from images and their lights."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imgfw_photometric.cell_files import Wiring
from imgfw_photometric.lambertian import levelled, robust_fit
from imgfw_photometric.networks.cells import CellNetwork, CellStack
from imgfw_photometric.networks.layers import convolution, deconvolution, maximum_over_images
from imgfw_photometric.networks.light_net import GROUP
from imgfw_photometric.vectors import dot, unit

MULTIPLE = 4  # Of the images' height and width.


def _inputs(images: Tensor, lights: Tensor) -> tuple[Tensor, Tensor]:
    """The paper's brightness and tiled light, with the least-squares normal and its misfit; and that normal."""
    scenes, count, height, width = images.shape
    relative = levelled(images.flatten(2).transpose(1, 2).flatten(0, 1))[0]
    # One scene's pixels all share their lights, which makes the fit several times as fast.
    towards = lights.transpose(0, 1).repeat_interleave(height * width if scenes > 1 else 1, 1)
    fit = robust_fit(relative, towards)
    normals, value = unit(fit), relative * (dot(fit, fit) + 1e-4).rsqrt()
    misfit = value - dot(normals, towards).clamp(min=0)
    planes = torch.broadcast_tensors((value + 0.05).log(), *(2 * towards), *normals, 2 * misfit / (misfit.abs() + 0.15))
    stack = torch.stack(planes, -1).view(scenes, height, width, count, -1).permute(0, 3, 1, 2, 4)
    # Of one scene, flattening alone would give a view, in an order that convolves half as fast.
    inputs = stack.flatten(0, 1).contiguous().permute(0, 3, 1, 2)
    return inputs, normals.view(3, scenes, height, width).transpose(0, 1)


class NormalNet(CellNetwork):
    """Features of each image, their maximum over the images, and a regressor that corrects least squares."""

    def __init__(self, cells: dict[str, Wiring] | None) -> None:
        super().__init__("normals", cells)
        normal, reduction = "normal_features", "normal_features_reduction"
        self.features = nn.Sequential(
            convolution(8, 32, 1),
            convolution(32, 32, 1),
            CellStack(self.plans, 32, (normal, 8), (reduction, 16), (normal, 16), (reduction, 32), (normal, 32)),
            deconvolution(128, 64),
            convolution(64, 96, 1),
        )
        self.regressor = nn.Sequential(
            convolution(96, 96, 1),
            convolution(96, 96),
            CellStack(self.plans, 96, *[("normal_regressor", 32)] * 3),
            deconvolution(128, 32),
            nn.Conv2d(32, 3, 3, padding=1),
        )
        self.tower = nn.Sequential(convolution(96, 32), deconvolution(32, 16), nn.Conv2d(16, 3, 3, padding=1))

    def forward(self, images: Tensor, lights: Tensor) -> list[Tensor]:
        """Unit normals, (B, 3, H, W), from `images`, (B, L, H, W), over their lamps' strength, and `lights`, (B, 3, L).

        In training, those of the tower without cells come first.
        """
        inputs, start = _inputs(images, lights)
        # A maximum grows with the count, so more images than in training are taken in groups.
        groups = math.ceil(images.shape[1] / GROUP)
        features = self.features(inputs).unflatten(0, images.shape[:2])
        maxima = [maximum_over_images(features[:, i::groups].flatten(0, 1), len(images)) for i in range(groups)]
        pooled = sum(maxima[1:], maxima[0]) / groups
        heads = [self.tower, self.regressor] if self.training else [self.regressor]
        return [F.normalize(start + 0.2 * head(pooled).float()) for head in heads]
