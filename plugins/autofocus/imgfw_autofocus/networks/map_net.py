"""The default network for a dense map."""

import itertools

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imgfw_autofocus.networks.bands import BANDS, FEATURES, Bands
from imgfw_sdk.learning.devices import full_precision
from imgfw_sdk.learning.weights import Network

CELL = 8  # Pixels along the side of one answer.
MULTIPLE = 32
FINE_BANDS = 3  # Those that are no coarser than a cell.
DOUBLINGS = 6  # So an average reaches 2⁶ cells.


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Conv2d(width, width, 3, padding=1), nn.Conv2d(width, width, 3, padding=1)
        self.second.weight.data *= 0.1

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.second(F.relu(self.first(x), True)).add_(x), True)


def _spread_down(values: Tensor, passing: Tensor, doublings: int) -> Tensor:
    """Sums of `values`, (B, C, H, W), along columns. `passing`, (B, 1, H, W), is the share let in from above."""
    sums = torch.cat([values, values.flip(2)])
    shares = torch.cat([passing, F.pad(passing[:, :, 1:].flip(2), (0, 0, 1, 0))])
    for step in (2**each for each in range(doublings)):
        sums = sums.addcmul(shares, F.pad(sums, (0, 0, step, 0))[:, :, :-step])
        shares = shares * F.pad(shares, (0, 0, step, 0))[:, :, :-step]
    down, up = sums.chunk(2)
    return down + up.flip(2) - values


def _averaged_within_edges(values: Tensor, weights: Tensor, across: Tensor, down: Tensor, doublings: int) -> Tensor:
    """Weighted means along rows and then columns, which carry what is known into blank areas."""
    sums = torch.cat([values * weights, weights], 1)
    sums = _spread_down(_spread_down(sums.mT, across.mT, doublings).mT, down, doublings)
    return sums[:, :-1] / sums[:, -1:]


class MapNet(Network):
    """A U-Net over cells. Each level gets features made anew from the pooled energies, which have less noise."""

    def __init__(self, widths: tuple[int, ...] = (32, 48, 64, 80, 96)) -> None:
        super().__init__(widths=widths)
        self.bands = Bands()
        counts = (FEATURES * min(BANDS, FINE_BANDS + level) + 1 for level in range(len(widths)))
        self.enter = nn.ModuleList(nn.Conv2d(count, width, 1) for count, width in zip(counts, widths, strict=True))
        self.down = nn.ModuleList(nn.Conv2d(fine, coarse, 1) for fine, coarse in itertools.pairwise(widths))
        self.up = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in itertools.pairwise(widths))
        self.encode, self.decode = (nn.ModuleList(map(_Block, widths)) for _ in range(2))
        self.leave = nn.Conv2d(widths[0], 7, 1)

    def _features(self, pair: Tensor) -> list[Tensor]:
        """Those of each level, with the local brightness last, by which edges are told."""
        bands, levels = self.bands.energies(self.bands.balanced(pair)), []
        cells = torch.cat([F.avg_pool2d(next(bands), CELL >> (band + 1)) for band in range(FINE_BANDS)], 1)
        for level in range(len(self.enter)):
            if level:
                cells = torch.cat([F.avg_pool2d(cells, 2, ceil_mode=True), *itertools.islice(bands, 1)], 1)
            brightness = (cells[:, 12:13] + 1e-8).log()
            brightness = brightness - F.avg_pool2d(brightness, 3, 1, 1, count_include_pad=False)
            levels.append(
                torch.cat([self.bands.features(cells.movedim(1, -1)), brightness.movedim(1, -1)], -1).movedim(-1, 1)
            )
        return levels

    def forward(self, pair: Tensor) -> Tensor:
        """(B, 6, H / CELL, W / CELL): the answer, and then its two values before averaging.

        `pair` is (B, 2, H, W), with sides that are multiples of MULTIPLE.
        """
        with full_precision(pair.device):
            features = self._features(pair)
        skips: list[Tensor] = []
        for level, each in enumerate(features):
            x = self.enter[level](each)
            if level:
                x = x + self.down[level - 1](F.avg_pool2d(skips[-1], 2, ceil_mode=True))
            skips.append(self.encode[level](F.relu(x)))
        x = self.decode[-1](skips[-1])
        for level in reversed(range(len(self.up))):
            coarse = F.interpolate(self.up[level](x), scale_factor=2, mode="bilinear").to(x.dtype)
            x = self.decode[level](skips[level] + coarse[..., : skips[level].shape[2], : skips[level].shape[3]])
        with full_precision(pair.device):
            values, errors, weights, edges = self.leave(x.float()).contiguous().split([2, 2, 1, 2], 1)
            # The sigmoid, written out: ONNX Runtime's own is too rough near zero, where an edge must hold.
            across, down = (-F.softplus(-2 * edges)).exp().split(1, 1)
            averaged = _averaged_within_edges(values, F.softplus(weights) ** 2 + 1e-4, across, down, DOUBLINGS)
            if not self.training:  # Shorter means take out the columns' streaks, as in Gastal and Oliveira (2011).
                ones = torch.ones_like(weights)
                averaged = _averaged_within_edges(averaged, ones, across**3, down**9, DOUBLINGS - 2)
        return torch.cat([averaged, errors, values], 1)
