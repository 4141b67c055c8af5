"""What the refining stage is shown: how well the present disparity fits, and what else might.

Maps are (B, n, H, W) float32, disparity is in labels and brightness in 8-bit levels.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from imgfw_lightfield.filters import blurred, gradient, highest_of_nine, local_mean, neighbours, weighted_mean
from imgfw_lightfield.volume import log_cost
from imgfw_lightfield.window import Window
from imgfw_sdk.arrays import Array

CANDIDATES = 17
FEATURES = 64
ROUNDING_VARIANCE = 0.05  # Of a grey value made from 8-bit channels; no fit is trusted beyond it.
DAMPING = 0.7  # Central differences understate the slope of fine texture, so a full step overshoots.


def _squashed(values: Tensor, scale: Tensor | float) -> Tensor:
    return values / values.abs().add_(scale)


def image_features(window: Window) -> list[Tensor]:
    """Seven maps of the reference view's edges, which tell which side a rim pixel belongs to."""
    image = window.reference.expand(-1, 3, -1, -1)
    around = neighbours(image)
    steps = torch.cat([around[5] - image, around[7] - image], 1)
    contrast = blurred(steps.abs().mean(1, keepdim=True)) + 0.5
    return [steps / (2 * contrast), contrast.log() / 2]


def _residuals(window: Window, labels: Tensor) -> Tensor:
    """Each grey view, lined up by `labels`, less the reference, (V, B, H, W)."""
    views, (height, width), margin = window.grey[1:], window.size, window.margin
    scale = labels.new_tensor([2 / views.shape[-1], 2 / views.shape[-2]])
    x, y = (torch.arange(n, device=labels.device) + margin + 0.5 for n in (width, height))
    base = torch.stack(torch.meshgrid(x, y, indexing="xy"), -1) * scale - 1
    moves = labels.new_tensor(window.offsets) * scale / -window.reach
    # Rows of interleaved x and y keep the arithmetic vectorised.
    both, base = labels[:, 0].repeat_interleave(2, -1), base.flatten(1)
    residuals = labels.new_empty((len(views), len(labels), height, width))
    for start in range(0, len(views), 4):
        part = slice(start, start + 4)
        grid = torch.addcmul(base, both, moves[part].repeat(1, width)[:, None, None])
        sources = views[part].flatten(0, 1)[:, None]
        warped = F.grid_sample(sources, grid.view(-1, height, width, 2), align_corners=False)
        reference = window.grey[0, :, margin:-margin, margin:-margin]
        torch.sub(warped.view_as(residuals[part]), reference, out=residuals[part])
    return residuals


def _mixed(weights: Array, maps: Tensor) -> Tensor:
    """Weighted sums of maps: (n, m) with (B, m, H, W) gives (B, n, H, W)."""
    with torch.autocast(maps.device.type, enabled=False):
        sums = maps.new_tensor(weights) @ maps.transpose(0, 1).flatten(1)
    return sums.view(-1, len(maps), *maps.shape[2:]).transpose(0, 1)


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return torch.addcmul(first[:, :1] * second[:, :1], first[:, 1:], second[:, 1:])


def _parallax(window: Window, labels: Tensor) -> tuple[list[Tensor], Tensor, Tensor]:
    """Twenty maps of the misfit, and the least-squares step as (precision × step, precision).

    A view at offset o differs from the reference by about o·((error in labels)·∇image + sheen),
    where sheen, the change of a glossy surface's brightness with the viewpoint, varies slowly.
    """
    residuals = _residuals(window, labels).transpose(0, 1)
    moves = np.array(window.offsets) / window.reach  # (V, 2)
    count = len(moves) + 1
    member = np.array([[index in arm for index in range(len(moves))] for arm in window.arms])
    lengths = member * np.abs(moves).max(1)
    arm_slope = lengths / (lengths**2).sum(1, keepdims=True)
    centred = moves - moves.sum(0) / count
    moments = centred.T @ moves  # (2, 2); singular for a single row
    fit = np.vstack([arm_slope, np.linalg.pinv(moments) @ centred.T, np.full(len(moves), 1 / count)])
    arm_slopes, slope, mean = _mixed(fit, residuals).split([len(member), 2, 1], 1)
    misfit = _mixed(member / member.sum(1, keepdims=True), residuals.abs_()).add_(0.15)
    power = _mixed(fit[-1:], residuals.square_())
    variance = (power - mean**2).clamp_(min=0).add_(ROUNDING_VARIANCE)

    grey = window.reference.mean(1, keepdim=True)
    # The mean of the lined-up views has far less noise than the reference view.
    edges = gradient(grey + mean)
    sheen, shading = weighted_mean(torch.cat([slope, edges], 1), 1 / variance, 2).chunk(2, 1)
    fine_slope, texture = slope - sheen, edges - shading
    explained = _dot(slope, _mixed(moments, slope)) - _dot(fine_slope, _mixed(moments, fine_slope))
    noise = (variance - explained / count).clamp_(min=ROUNDING_VARIANCE)
    leverage = _mixed(moments, texture).div_(noise)
    pull, precision = DAMPING * _dot(fine_slope, leverage), _dot(texture, leverage)
    plain_leverage = _mixed(moments, edges).div_(variance)
    plain_step = _dot(slope, plain_leverage) / (_dot(edges, plain_leverage) + 10)

    arm_edges = _mixed(arm_slope @ moves, gradient(grey))
    arm_steps = (arm_slopes - _mixed(arm_slope @ moves, sheen)).mul_(arm_edges)
    arm_steps.div_(torch.addcmul(misfit**2, arm_edges, arm_edges))
    spread = variance.log() / 2
    features = [arm_steps.mul_(3), misfit.log_().sub_(spread), spread / 2, (precision + 0.1).log() / 3]
    return [*features, mean / variance.sqrt(), 2 * _squashed(plain_step, 0.4)], pull, precision


def _smoothed(labels: Tensor, pull: Tensor, precision: Tensor) -> list[Tensor]:
    """The least-squares disparity over four sizes of window, each following the local slant."""
    weight = precision + 0.01
    target = labels + pull / weight
    trends = {scale: local_mean(labels, scale) for scale in (2, 4, 8)}
    wide = [trend + weighted_mean(target - trend, weight, scale) for scale, trend in trends.items()]
    return [labels + pull / (precision + 3), *wide]


def evidence(window: Window, volume: Tensor, costs: Tensor, labels: Tensor) -> tuple[list[Tensor], Tensor]:
    """56 feature maps, and the CANDIDATES steps that a pixel may take from `labels`, (B, 1, H, W)."""
    features, pull, precision = _parallax(window, labels)
    within_two = highest_of_nine(highest_of_nine(torch.cat([labels, -labels], 1), 1), 1)
    signs = labels.new_tensor([1, -1, 1, -1]).view(1, 4, 1, 1)
    extremes = torch.cat([within_two, highest_of_nine(within_two, 5)], 1) * signs
    index = (extremes.round() - window.first).clamp_(0, window.count - 1).long().transpose(0, 1)
    level = 2 * features[2]
    at_extremes = (
        log_cost(volume.gather(1, index[:2].expand(len(volume), -1, -1, -1, -1))),
        costs[:2].gather(1, index[2:].expand(2, -1, -1, -1, -1)),
    )
    features += [each.flatten(0, 1).transpose(0, 1).sub_(level).mul_(0.7) for each in at_extremes]
    around = neighbours(labels)
    others = [*around[:4], *around[5:], *_smoothed(labels, pull, precision)]
    steps = torch.cat([labels, *others, extremes], 1).sub_(labels)
    features += [_squashed(steps[:, 1:-4], 0.4).mul_(2), _squashed(steps[:, -4:], 2).mul_(2)]
    return features, steps
