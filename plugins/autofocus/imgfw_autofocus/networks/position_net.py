"""The five-channel model of Choi et al. (ICCV 2023): from one patch to the odds of each lens position."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imgfw_autofocus.lens import LAST, POSITIONS
from imgfw_sdk.learning.devices import full_precision
from imgfw_sdk.learning.weights import Network

# Expansion, channels, repeats and stride (Sandler et al., CVPR 2018).
_MOBILENET = (1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)
# fmt: off
# Expansion, kernel, channels and stride, after Lin et al. (NeurIPS 2020).
_MCUNET = (
    (1, 3, 8, 1), (4, 3, 16, 2), (3, 3, 16, 1), (3, 7, 24, 2), (5, 3, 24, 1), (5, 3, 40, 2), (4, 7, 40, 1),
    (4, 5, 48, 1), (3, 3, 48, 1), (4, 3, 48, 1), (5, 7, 96, 2), (4, 5, 96, 1), (4, 5, 96, 1), (6, 3, 160, 1),
)
# fmt: on
# The stem's width, the blocks, and the width of a last 1×1 layer if there is one.
BACKBONES = {
    "mobilenet": (32, [(e, 3, c, s if i == 0 else 1) for e, c, n, s in _MOBILENET for i in range(n)], 1280),
    "mcunet": (16, _MCUNET, None),
}
DIFFERENCE_GAIN = 2
FAINTEST = 0.004  # Less contrast than this is not brought up to the rest.


def _local_mean(values: Tensor) -> Tensor:
    """Over 28 pixels or so."""
    means = F.avg_pool2d(F.avg_pool2d(values, 4), 7, 1, 3, count_include_pad=False)
    return F.interpolate(means, scale_factor=4, mode="bilinear")


class _Strided(nn.Conv2d):
    """On a CPU, the gradient of a strided depthwise convolution takes twenty times as long in bfloat16."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and x.is_cpu):
            return super().forward(x)
        with full_precision(x.device):
            return super().forward(x.float()).to(x.dtype)


def _layer(given: int, made: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> list[nn.Module]:
    kind = _Strided if stride > 1 and groups > 1 else nn.Conv2d
    convolution = kind(given, made, kernel, stride, kernel // 2, groups=groups, bias=False)
    return [convolution, nn.BatchNorm2d(made), nn.ReLU6(True)]


class _InvertedResidual(nn.Sequential):
    def __init__(self, given: int, expansion: int, kernel: int, made: int, stride: int) -> None:
        wide = given * expansion
        widen = _layer(given, wide) if expansion > 1 else []
        super().__init__(*widen, *_layer(wide, wide, kernel, stride, wide), *_layer(wide, made)[:2])
        self._has_shortcut = stride == 1 and given == made
        if self._has_shortcut:
            nn.init.constant_(self.get_parameter(f"{len(self) - 1}.weight"), 0.2)

    def forward(self, x: Tensor) -> Tensor:
        made: Tensor = super().forward(x)  # type: ignore[no-untyped-call]
        return made + x if self._has_shortcut else made


class PositionNet(Network):
    """Without `uses_field`, the x and y channels are zero, as in the paper's comparison."""

    def __init__(self, backbone: str = "mobilenet", uses_field: bool = True) -> None:
        super().__init__(backbone=backbone, uses_field=uses_field)
        width, blocks, last = BACKBONES[backbone]
        layers = _layer(5, width, 3, 2)
        for expansion, kernel, made, stride in blocks:
            layers.append(_InvertedResidual(width, expansion, kernel, made, stride))
            width = made
        self.body = nn.Sequential(*layers, *(_layer(width, last) if last else []))
        self.leave = nn.Linear(last or width, POSITIONS)
        # Neighbouring positions begin alike, so that what is learnt of one serves the next.
        waves = torch.cos(torch.pi / LAST * torch.outer(torch.arange(POSITIONS), torch.arange(1, 9)))
        self.leave.weight.data = waves @ self.leave.weight.data[:8] / 2

    def forward(self, pair: Tensor, field: Tensor, position: Tensor) -> Tensor:
        """Logits, (B, 49), from patches and their pixels' x and y, each (B, 2, H, W), and the lens's positions, (B,).

        The views enter as their mean and difference, over their local brightness and contrast, which speeds learning.
        """
        left, right = (pair / _local_mean(pair).clamp(min=1e-5) - 1).split(1, 1)
        mean = (left + right) / 2
        contrast = _local_mean(F.avg_pool2d(mean, 3, 1, 1).square()).sqrt() + FAINTEST
        views = torch.cat([mean, DIFFERENCE_GAIN * (left - right)], 1) / contrast
        lens = (position / LAST).view(-1, 1, 1, 1).expand_as(mean)
        channels = torch.cat([views, field * float(self.config["uses_field"]), lens], 1)
        logits: Tensor = self.leave(self.body(channels.contiguous(memory_format=torch.channels_last)).mean((2, 3)))
        return logits.float()


def likeliest(logits: Tensor) -> tuple[Tensor, Tensor]:
    """The median position, which has the least expected error, and its usual error, which the far tails do not sway."""
    below = logits.softmax(1).cumsum(1)
    lower, median, upper = ((below < share).sum(1) for share in (0.25, 0.5, 0.75))
    # As for Laplace's distribution, less the one position that the soft label itself spans.
    return median, (upper - lower - 1).clamp(min=0.5) / (2 * math.log(2))
