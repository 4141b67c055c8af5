"""The default networks' front end: how the views' difference goes with their mean's slope, band by band.

A small shift δ makes left − right equal δ times the slope along x, and a wide blur makes that ratio change from band to
band. So local products of the two hold both the disparity and the blur's radius. Every product is got from squares, as
2ab = (a + b)² − a² − b², which makes a band one convolution, one square and one pooling.
"""

from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

BANDS = 5
ENERGIES = 14  # Of one band: six signals at two places in each 2×2 pixels, then the two smoothed views.
FEATURES = 7  # Of one band.
GAIN_CELL, GAIN_REACH = 16, 4
FLOOR = 1e-9  # Of the squared brightness: contrast under this is rounding.

# Farid and Simoncelli's matched five taps (IEEE TIP 2004): smoothing, and its first and second derivatives.
_SMOOTH = np.array([0.030320, 0.249724, 0.439912, 0.249724, 0.030320])
_FIRST = np.array([-0.104550, -0.292315, 0, 0.292315, 0.104550])
_SECOND = np.array([0.232905, 0.002668, -0.471146, 0.002668, 0.232905])
_HALVE = np.array([1, 5, 10, 10, 5, 1]) / 32


def _filters() -> Tensor:
    """(ENERGIES, 2, 6, 6). The signals are differentiated once more along x, which rids them of shading."""
    mean, difference = np.array([0.5, 0.5])[:, None, None], np.array([1, -1])[:, None, None]
    apart, level = difference * np.outer(_SMOOTH, _FIRST), mean * np.outer(_SMOOTH, _FIRST)
    slope, upward = mean * np.outer(_SMOOTH, _SECOND), mean * np.outer(_FIRST, _SMOOTH)
    signals = np.array([apart, slope, level, upward, apart + slope, apart + level])
    places = [np.pad(signals, ((0, 0), (0, 0), pad, pad)) for pad in ((0, 1), (1, 0))]
    return torch.tensor(np.concatenate([*places, np.eye(2)[..., None, None] * np.outer(_HALVE, _HALVE)])).float()


def _mixing() -> Tensor:
    """From one band's energies to: apart², slope², level², upward², brightness², apart·slope twice, and apart·level."""
    matrix = np.zeros((8, 7))
    matrix[:4, :4], matrix[:5, 6] = np.eye(4), (FLOOR, FLOOR, FLOOR, FLOOR, 1)
    matrix[5:7, [0, 1, 4]], matrix[7, [0, 2, 5]] = (-0.5, -0.5, 0.5), (-0.5, -0.5, 0.5)
    return torch.tensor(matrix[:, [*range(6), *range(6), 6, 6]].T / 2).float()


class Bands(nn.Module):
    """It has no learnt weights, and works in float32 whatever the network does."""

    filters: Tensor
    mixing: Tensor
    scales: Tensor
    ratios: Tensor
    window: Tensor

    def __init__(self) -> None:
        super().__init__()
        gaussian = torch.exp(-(torch.arange(-GAIN_REACH, GAIN_REACH + 1) ** 2) / 8)
        # From the logs of the five energies to those of the products' scales, and to the ratios that are features.
        scales = [[0, -1, 0, 0, 0], [-0.5, -0.5, 0, 0, 0], [-0.5, 0, -0.5, 0, 0]]
        ratios = [[0.5, -0.5, 0, 0, 0], [0, 0.25, 0, 0, -0.25], [0, -0.7, 0.7, 0, 0], [0, -0.4, 0, 0.4, 0]]
        constants = {
            "filters": _filters().contiguous(memory_format=torch.channels_last),
            "mixing": _mixing(),
            "scales": torch.tensor(scales).T,
            "ratios": torch.tensor(ratios).T,
            "window": torch.outer(gaussian, gaussian).expand(2, 1, -1, -1).contiguous(),
        }
        for name, value in constants.items():
            self.register_buffer(name, value, persistent=False)

    def balanced(self, pair: Tensor) -> Tensor:
        """A pair, (B, 2, H, W), with the right view's gain matched to the left's over 32 pixels or so."""
        means = F.conv2d(
            F.avg_pool2d(pair[..., ::2, :], (GAIN_CELL // 2, GAIN_CELL)), self.window, None, 1, GAIN_REACH, 1, 2
        )
        left, right = (means.clamp(min=0) + 1e-6).split(1, 1)
        gain = F.interpolate(left / right, scale_factor=GAIN_CELL, mode="bilinear")
        return torch.stack([pair[:, 0], pair[:, 1] * gain[:, 0]], -1).permute(0, 3, 1, 2)

    def energies(self, pair: Tensor) -> Iterator[Tensor]:
        """Each band's squares, finest first: (B, ENERGIES, H / 2, W / 2), and then half as large each time."""
        for _ in range(BANDS):
            # TensorFloat-32 would leak brightness into the bands.
            with torch.backends.cudnn.flags(enabled=True, allow_tf32=False) if pair.is_cuda else torch.no_grad():
                signals = F.conv2d(F.pad(pair, (2, 2, 2, 2), "replicate"), self.filters, None, 2)
            pair = signals[:, -2:].contiguous(memory_format=torch.channels_last)
            yield signals.square_()

    def features(self, energies: Tensor) -> Tensor:
        """(..., N · FEATURES) from pooled energies of N bands, (..., N · ENERGIES). No exposure changes them."""
        squares, products = (energies.unflatten(-1, (-1, ENERGIES)) @ self.mixing).split([5, 3], -1)
        logs = (squares + 1e-16).log()
        ratios = 4 * products * (logs @ self.scales).exp()
        return torch.cat([ratios.abs().log1p() * ratios.sign(), logs @ self.ratios + 1], -1).flatten(-2)
