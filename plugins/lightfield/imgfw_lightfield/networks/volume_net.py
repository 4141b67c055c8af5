"""The default network: a coarse choice from the cost volume, then passes that refine it."""

import itertools
from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor, nn

from imgfw_lightfield.networks.coarse import CoarseStage, peak
from imgfw_lightfield.networks.evidence import CANDIDATES, FEATURES, evidence, image_features
from imgfw_lightfield.networks.pointwise import from_planes, to_planes
from imgfw_lightfield.volume import arm_costs, summary_costs
from imgfw_lightfield.window import Window
from imgfw_sdk.learning.weights import Network


@dataclass(frozen=True)
class Stage:
    """One stage's `labels` and `confidence`, (B, 1, H, W), and what training needs besides.

    The stage chose among `candidates` by `logits`, (B, n, H, W); None means the window's labels.
    """

    labels: Tensor
    confidence: Tensor
    logits: Tensor
    candidates: Tensor | None = None


class UNet(nn.Module):
    """Residual 3×3 convolutions at each level; little work at full size, where it is dearest."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        steps = list(itertools.pairwise(widths))
        self.before = nn.ModuleList(nn.Conv2d(c, c, 3, padding=1) for c in widths)
        self.down = nn.ModuleList(nn.Conv2d(fine, coarse, 2, 2) for fine, coarse in steps)
        self.up = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in steps)
        self.after = nn.ModuleList(nn.Conv2d(c, c, 3, padding=1) for c in widths)

    def forward(self, x: Tensor, level: int = 0) -> Tensor:
        """Features of the same shape as `x`."""
        x = F.relu(self.before[level](x).add_(x), True)
        if level < len(self.down):
            below = self.up[level](self.forward(self.down[level](x), level + 1))
            x = F.interpolate(below, scale_factor=2).add_(x)
        return F.relu(self.after[level](x).add_(x), True)


class VolumeNet(Network):
    """Disparity from the cost volume. Choosing among candidates, not regressing, keeps edges sharp."""

    def __init__(self, coarse_width: int = 16, widths: tuple[int, ...] = (32, 48, 64, 64)) -> None:
        super().__init__(coarse_width=coarse_width, widths=widths)
        self.coarse = CoarseStage(coarse_width)
        self.enter = nn.Conv2d(FEATURES, widths[0], 1)
        self.body = UNet(widths)
        self.leave = nn.Conv2d(widths[0], CANDIDATES + 2, 1)
        nn.init.zeros_(self.leave.weight)

    def _refine(self, features: list[Tensor], steps: Tensor, labels: Tensor) -> Stage:
        out = to_planes(self.leave, self.body(F.relu(from_planes(self.enter, features), True)))
        logits, offset, sureness = out.split([CANDIDATES, 1, 1], 1)
        step = (logits.softmax(1) * steps).sum(1, keepdim=True) + 0.2 * offset
        return Stage(labels + step, sureness.sigmoid(), logits, labels + steps if self.training else None)

    def forward(self, window: Window, passes: int) -> list[Stage]:
        """The coarse stage and each refining pass."""
        volume = arm_costs(window)
        costs = summary_costs(window, volume)
        logits = self.coarse(volume, costs)
        index, share = peak(logits)
        stages = [Stage(index + window.first, share, logits)]
        image = image_features(window) if passes else []
        for _ in range(passes):
            labels, confidence = stages[-1].labels.detach(), stages[-1].confidence.detach()
            features, steps = evidence(window, volume, costs, labels)
            stages.append(self._refine([*features, *image, 2 * confidence - 1], steps, labels))
        return stages
