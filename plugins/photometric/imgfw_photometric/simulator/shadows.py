"""Cast shadows on a square field of heights, in pixels."""

from collections.abc import Iterable

import torch
import torch.nn.functional as F
from torch import Tensor


def shifted(values: Tensor, right: Tensor, up: Tensor, fill: float = 0) -> Tensor:
    """What each pixel of (C, H, W) finds at each of N whole offsets, (C, N, H, W)."""
    size = values.shape[-1]
    windows = F.pad(values, (size // 2,) * 4, value=fill).unfold(1, size, 1).unfold(2, size, 1)
    return windows[:, size // 2 - up.long(), size // 2 + right.long()]


def unshadowed(heights: Tensor, lights: Tensor, steps: Iterable[float], softness: float) -> Tensor:
    """For each of `lights`, (3, L), 1 where nothing stands between a point and the lamp, and 0 in full shadow.

    It looks towards the lamp by `steps`, up to half an image width. A penumbra spans slopes of `softness`.
    """
    size, run = len(heights), lights[:2].norm(dim=0) + 1e-6
    blocked = torch.full((lights.shape[1], size, size), -1.0, device=heights.device)
    for step in steps:
        right, up = (lights[:2] / run * step * size).round()
        reach = (right * lights[0] + up * lights[1]).div(run).clamp(min=0.7)[:, None, None]
        rise = (shifted(heights[None], right, up, -size)[0] - heights - 0.4) / reach
        blocked = blocked.maximum(rise - (lights[2] / run)[:, None, None])
    return (0.5 - blocked / softness).clamp(0, 1)
