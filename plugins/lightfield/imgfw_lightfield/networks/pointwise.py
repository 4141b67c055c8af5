"""1×1 convolutions at the border between planar maps and channels-last features.

Written as matrix products, they change the memory order on the way, which saves a slow transposing copy.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def from_planes(layer: nn.Conv2d | nn.Conv3d, planes: Sequence[Tensor]) -> Tensor:
    """`layer` on the concatenation of planar maps, each (B, n, ...), as channels-last features."""
    first, kind = planes[0], planes[0].device.type
    dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else first.dtype
    stack = first.new_empty((layer.in_channels, len(first), *first.shape[2:]), dtype=dtype)
    for target, plane in zip(stack.split([each.shape[1] for each in planes]), planes, strict=True):
        target.copy_(plane.transpose(0, 1))
    features = F.linear(stack.flatten(1).T, layer.weight.flatten(1), layer.bias)
    return features.view(*stack.shape[1:], -1).movedim(-1, 1)


def to_planes(layer: nn.Conv2d, features: Tensor) -> Tensor:
    """`layer` on channels-last features, as planar float32 maps (B, n, H, W)."""
    assert layer.bias is not None
    pixels = features.movedim(1, -1)
    planes = torch.addmm(layer.bias[:, None], layer.weight.flatten(1), pixels.flatten(0, -2).T)
    return planes.view(-1, *pixels.shape[:-1]).transpose(0, 1).float()
