"""Disparity from the cost volume with no network."""

import torch
from torch import Tensor

from imgfw_lightfield.filters import blurred, local_mean, neighbours, valley_offset
from imgfw_lightfield.volume import arm_costs, summary_costs
from imgfw_lightfield.window import Window

# Fewer arms are believed only if their log cost is this much lower; noise alone makes it a little lower.
THREE_ARMS, ONE_ARM = 0.3, 0.9
TEXTURE_SHARE = 0.25
TEXTURE_CAP = 0.4  # The texture cost knows no occlusion, so it may tip a choice but not force one.
AGREEMENT = 0.5  # Labels. Neighbours this close are taken to lie on one surface.
EDGE_VARIANCE = 4.0  # In squared 8-bit levels. The filter stops at edges stronger than this.
SCALES = (2, 4)
SHARPNESS = 25  # Turns differences of log cost into odds.


def _guided_filter(values: Tensor, guide: Tensor, scale: int) -> Tensor:
    """Smooth (B, D, H, W) within the regions of `guide`, (B, 1, H, W). He, Sun and Tang, ECCV 2010."""
    guide_mean, mean = local_mean(guide, scale), local_mean(values, scale)
    variance = local_mean(guide**2, scale) - guide_mean**2
    slope = local_mean(values * guide, scale).sub_(mean * guide_mean).div_(variance + EDGE_VARIANCE)
    return local_mean(mean.sub_(slope * guide_mean), scale).addcmul_(local_mean(slope, scale), guide)


def _denoised(labels: Tensor) -> Tensor:
    """Twice the mean over those neighbours that lie on the same surface."""
    for _ in range(2):
        steps = torch.cat(neighbours(labels), 1).sub_(labels)
        agree = steps.abs() < AGREEMENT
        labels = labels + (steps * agree).sum(1, keepdim=True) / agree.sum(1, keepdim=True)
    return labels


def match(window: Window) -> tuple[Tensor, Tensor]:
    """Sub-pixel labels and confidence, each (B, 1, H, W)."""
    everyone, three, one, texture = summary_costs(window, arm_costs(window))
    seen = torch.minimum(everyone, torch.minimum(three + THREE_ARMS, one + ONE_ARM))
    texture = texture.sub_(texture.amin(0)).clamp_(max=TEXTURE_CAP)
    cost = torch.lerp(seen, texture, TEXTURE_SHARE).transpose(0, 1).contiguous()
    guide = window.reference.mean(1, keepdim=True)
    smooth = blurred(cost).mul_(0.3)
    for scale in SCALES:
        smooth.add_(_guided_filter(cost, guide, scale), alpha=0.7 / len(SCALES))
    best = smooth.min(1, keepdim=True).indices.clamp_(1, window.count - 2)
    near = best + torch.arange(-1, 2, device=best.device).view(1, 3, 1, 1)
    step = valley_offset(*smooth.gather(1, near).split(1, 1))
    confidence = smooth.mul_(-SHARPNESS).softmax(1).gather(1, near).sum(1, keepdim=True)
    return window.first + _denoised(best + step), confidence.clamp_(0, 1)
