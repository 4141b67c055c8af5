"""Layers that the networks share."""

import torch.nn.functional as F
from torch import Tensor, nn


def maximum_over_sets(features: Tensor) -> Tensor:
    """`features.amax(1)` of (N, L, C). Pooling is ten times as fast on a CPU, and so is its gradient."""
    return F.max_pool2d(features[:, :, None].permute(0, 3, 1, 2), (features.shape[1], 1)).flatten(1)


def mean_over_sets(features: Tensor) -> Tensor:
    """`features.mean(1)` of (N, L, C). Pooling is three times as fast on a CPU in bfloat16."""
    return F.avg_pool2d(features[:, :, None].permute(0, 3, 1, 2), (features.shape[1], 1)).flatten(1)


def maximum_over_images(features: Tensor, scenes: int) -> Tensor:
    """Each scene's maximum, (scenes, C, H, W), of (scenes × L, C, H, W)."""
    last = features.permute(0, 2, 3, 1)
    pooled = maximum_over_sets(last.reshape(scenes, len(features) // scenes, -1))
    return pooled.view(scenes, *last.shape[1:]).permute(0, 3, 1, 2)


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    """A convolution, batch normalisation and ReLU. Even kernels are not padded."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2 if kernel % 2 else 0, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def deconvolution(inputs: int, outputs: int) -> nn.Sequential:
    """Doubles the height and the width."""
    return nn.Sequential(
        nn.ConvTranspose2d(inputs, outputs, 2, 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )
