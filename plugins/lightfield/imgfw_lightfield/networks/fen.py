"""FEN_A, FEN_B×2 and FEN_B×4, as one configurable model.

After Ma and Lumsdaine, "Fast and Efficient Network for Light Field Disparity Estimation": streams
of plain convolutions, one an EPI volume, then inverted residual blocks. The widths are ours, chosen
to meet the published counts of parameters and MAdds.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imgfw_lightfield.grid import FULL_GRID, STAR, Offset
from imgfw_lightfield.networks.coarse import peak
from imgfw_lightfield.networks.volume_net import Stage
from imgfw_lightfield.window import Window
from imgfw_sdk.learning.weights import Network

LABELS = range(-16, 17)  # ±4 px in a 9×9 grid
TAPS = len(LABELS)
VIEWS = 9

VARIANTS: dict[str, dict[str, Any]] = {
    "fen_a": {"stride": 1, "stream": (160, 160, 128), "shared": True, "blocks": 8},
    "fen_b2": {"stride": 2, "stream": (48,), "shared": False, "blocks": 10},
    "fen_b4": {"stride": 4, "stream": (64,), "shared": False, "blocks": 10},
}


def _volumes(dense: bool) -> list[tuple[Offset, list[Offset]]]:
    """Each EPI volume's direction of parallax and its nine views."""
    steps = range(-4, 5)
    if dense:
        return [((1, 0), [(k, row) for k in steps]) for row in steps]
    directions = ((1, 0), (1, 1), (0, 1), (-1, 1))
    return [((x, y), [(k * x, k * y) for k in steps]) for x, y in directions]


def _slope_filters() -> Tensor:
    """Kernels (2·TAPS, VIEWS·TAPS): one for each slope and side of an EPI.

    Each takes the middle view's pixel from the views on its side, along its slope.
    """
    kernels = torch.zeros(2, TAPS, VIEWS, TAPS)
    taps = torch.tensor(LABELS)
    for k in (-4, -3, -2, -1, 1, 2, 3, 4):
        hat = (1 - (taps[None] + taps[:, None] * k / 4).abs()).clamp(min=0)
        kernels[int(k > 0), :, 4 + k] = hat * abs(k) / 10
    kernels[:, :, 4, TAPS // 2] = -1
    return kernels.flatten(2).flatten(0, 1)


class EpiConvolution(nn.Module):
    """A convolution whose kernel is a line along the parallax, then the log of its magnitude.

    It starts as slope filters, which saves most of the training that finding them would take.
    """

    PACE = 0.02  # The filters' small weights would not survive the steps that suit other layers.

    def __init__(self) -> None:
        super().__init__()
        self.slopes: Tensor
        self.register_buffer("slopes", _slope_filters(), persistent=False)
        self.change = nn.Parameter(torch.zeros_like(self.slopes))

    def forward(self, views: Tensor, direction: Offset, window: Window, stride: int) -> Tensor:
        """(B, 2·TAPS + 2, H/stride, W/stride) from a volume's grey views, (VIEWS, B, h, w)."""
        (height, width), row, half = window.size, views.shape[-1], TAPS // 2
        step = direction[1] * row + direction[0]
        shape = (len(views[0]), VIEWS, TAPS, height // stride, width // stride)
        strides = (views.stride(1), views.stride(0), step, stride * row, stride)
        lines = views.as_strided(shape, strides, window.margin * (row + 1) - half * step)
        # Differences from the middle pixel keep their low bits in bfloat16.
        lines = (lines - lines[:, 4:5, half : half + 1]).flatten(1, 2).flatten(2)
        response = F.linear(lines.mT, self.slopes + self.PACE * self.change).abs()
        costs = (response + 0.15).log()
        level, best = costs.detach().mean(-1, keepdim=True), costs.detach().amin(-1, keepdim=True)
        features = torch.cat([costs - level, level / 2, best / 2], -1)
        return features.view(shape[0], *shape[3:], -1).permute(0, 3, 1, 2)


class InvertedResidual(nn.Module):
    """MobileNetV2's block: widen, filter each channel, narrow, add."""

    def __init__(self, width: int) -> None:
        super().__init__()
        wide = 2 * width
        self.widen = nn.Conv2d(width, wide, 1)
        self.filter = nn.Conv2d(wide, wide, 3, padding=1, groups=wide)
        self.narrow = nn.Conv2d(wide, width, 1)
        nn.init.zeros_(self.narrow.weight)

    def forward(self, x: Tensor) -> Tensor:
        """Features of the same shape as `x`."""
        return torch.add(x, self.narrow(F.relu(self.filter(F.relu(self.widen(x), True)), True)))


class Fen(Network):
    """Disparity from four EPI volumes, or from nine if `dense`, at 1/`stride` of the size inside."""

    def __init__(
        self, stride: int, stream: tuple[int, ...], shared: bool, blocks: int, width: int = 160, dense: bool = False
    ) -> None:
        super().__init__(stride=stride, stream=stream, shared=shared, blocks=blocks, width=width, dense=dense)
        self.stride, self.volumes = stride, _volumes(dense)
        self.offsets = FULL_GRID if dense else STAR
        count = 1 if shared else len(self.volumes)
        self.lines = nn.ModuleList(EpiConvolution() for _ in range(count))
        self.streams = nn.ModuleList(self._stream(stream) for _ in range(count))
        self.merge = nn.Conv2d(len(self.volumes) * stream[-1], width, 1)
        self.detail = nn.Conv2d(2, width, stride + 2, stride, 1)
        self.trunk = nn.Sequential(*(InvertedResidual(width) for _ in range(blocks)))
        self.head = nn.Conv2d(width, TAPS + 11 * stride**2, 1)

    def _stream(self, widths: tuple[int, ...]) -> nn.Sequential:
        layers: list[nn.Module] = []
        for before, after in zip((2 * TAPS + 2, *widths), widths, strict=False):
            stride = max(1, self.stride // 2) if not layers else 1
            layers += [nn.Conv2d(before, after, 3, stride, 1), nn.ReLU(True)]
        return nn.Sequential(*layers)

    def _edges(self, window: Window) -> Tensor:
        """The reference view's contrast-free slopes, which place edges between strided samples."""
        grey = F.pad(window.reference.mean(1, keepdim=True), (0, 1, 0, 1), mode="replicate")
        slopes = torch.cat([grey.diff(dim=3)[..., :-1, :], grey.diff(dim=2)[..., :-1]], 1)
        contrast = F.avg_pool2d(slopes.abs().mean(1, keepdim=True), 5, 1, 2)
        return (slopes / (2 * contrast + 1)).contiguous(memory_format=torch.channels_last)

    def forward(self, window: Window) -> list[Stage]:
        """The choice among LABELS at the inner size, and the result at full size."""
        place = {offset: index for index, offset in enumerate(((0, 0), *window.offsets))}
        features = []
        for index, (direction, offsets) in enumerate(self.volumes):
            views, own = window.grey[[place[offset] for offset in offsets]], index % len(self.lines)
            features.append(self.streams[own](self.lines[own](views, direction, window, min(self.stride, 2))))
        x = self.trunk(self.merge(torch.cat(features, 1)) + self.detail(self._edges(window)))
        logits, fine = self.head(x).contiguous().float().tensor_split([TAPS], 1)
        best, share = peak(3 * logits)
        inner = Stage(best + LABELS[0], share, 3 * logits)
        # Each full-size pixel chooses among its nine nearest inner ones, so edges stay sharp.
        choice, offset, sureness = F.pixel_shuffle(fine, self.stride).split([9, 1, 1], 1)
        around = F.unfold(F.pad(inner.labels, (1, 1, 1, 1), mode="replicate"), 3)
        candidates = F.interpolate(around.unflatten(2, best.shape[-2:]), scale_factor=self.stride)
        labels = (choice.softmax(1) * candidates).sum(1, keepdim=True) + 0.2 * offset
        return [inner, Stage(labels, sureness.sigmoid(), choice, candidates.detach())]
