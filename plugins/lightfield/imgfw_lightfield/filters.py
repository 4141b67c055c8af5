"""Small filters on maps (..., H, W), built from slices, which outrun torch's pooling on the CPU."""

import torch
import torch.nn.functional as F
from torch import Tensor


def _padded(values: Tensor, width: int) -> Tensor:
    return F.pad(values, (width,) * 4, mode="replicate")


def neighbours(values: Tensor) -> list[Tensor]:
    """The 3×3 neighbours of each pixel in reading order; the fifth is the pixel itself."""
    padded, (height, width) = _padded(values, 1), values.shape[-2:]
    return [padded[..., y : y + height, x : x + width] for y in range(3) for x in range(3)]


def gradient(values: Tensor) -> Tensor:
    """Central differences in x and y, (B, 2, H, W) from (B, 1, H, W)."""
    around = neighbours(values)
    return torch.cat([around[5] - around[3], around[7] - around[1]], 1).div_(2)


def highest_of_nine(values: Tensor, spacing: int) -> Tensor:
    """The maximum over a 3×3 pattern of pixels that lie `spacing` apart."""
    padded, s = _padded(values, spacing), spacing
    rows = padded[..., : -2 * s, :].maximum(padded[..., s:-s, :]).maximum(padded[..., 2 * s :, :])
    return rows[..., : -2 * s].maximum(rows[..., s:-s]).maximum(rows[..., 2 * s :])


def blurred(values: Tensor) -> Tensor:
    """The 3×3 binomial blur."""
    padded = _padded(values, 1)
    rows = (padded[..., :-2, :] + padded[..., 2:, :]).add_(padded[..., 1:-1, :], alpha=2)
    return (rows[..., :-2] + rows[..., 2:]).add_(rows[..., 1:-1], alpha=2).div_(16)


def block_sums(values: Tensor) -> Tensor:
    """Sums over 2×2 pixels, at half the size."""
    rows = values[..., ::2, :] + values[..., 1::2, :]
    return rows[..., ::2] + rows[..., 1::2]


def local_mean(values: Tensor, scale: int) -> Tensor:
    """A blur with a deviation of about `scale` pixels, a power of two that divides H and W."""
    for _ in range(scale.bit_length() - 1):
        values = block_sums(values)
    return F.interpolate(blurred(values).div_(scale**2), scale_factor=scale, mode="bilinear")


def weighted_mean(values: Tensor, weight: Tensor, scale: int) -> Tensor:
    """`local_mean` of (B, n, H, W) under a positive `weight`, (B, 1, H, W)."""
    sums = local_mean(torch.cat([values * weight, weight], 1), scale)
    return sums[:, :-1] / sums[:, -1:]


def valley_offset(before: Tensor, least: Tensor, after: Tensor) -> Tensor:
    """Where the lowest point lies, from −1 to 1, among three costs at even steps.

    Absolute differences make a V-shaped valley, so two lines fit it better than a parabola.
    """
    return ((before - after) / (2 * (torch.maximum(before, after) - least)).clamp_(min=1e-6)).clamp_(-1, 1)
