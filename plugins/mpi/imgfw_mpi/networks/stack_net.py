"""The network that corrects the pyramid at occlusions, and finds depth. Tensors here are (B, channels, H, W).

It only chooses among what the frames showed: amounts of each level's `changes`, and weights for each level's `peaks`.
So it has no colours of its own to make up, and its depths are as fine as the stack is deep.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imgfw_mpi.networks.evidence import Evidence
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.learning.weights import Network

FINEST_FEATURES, FEATURES = 15, 22
NEIGHBOURS = 9
# A level's head: amounts of four changes and of the coarser correction; trust in its peak; then where to look.
AMOUNTS, TRUST, LOOK = slice(0, 5), 5, slice(6, 7 + NEIGHBOURS)
HEAD = LOOK.stop


class Tensors(NamedTuple):
    """`evidence.Evidence`, in a batch."""

    features: Tensor
    changes: Tensor
    peaks: Tensor


class Findings(NamedTuple):
    """A `correction` to the sharp image's light; and at half its size the `place` of focus and its `log_error`.

    The mean of `order` is the log odds that the later frames are the nearer, which only outlines can show.
    """

    correction: Tensor
    place: Tensor
    log_error: Tensor
    order: Tensor


class _Residual(nn.Conv2d):
    def __init__(self, width: int) -> None:
        super().__init__(width, width, 3, padding=1)

    def forward(self, input: Tensor) -> Tensor:
        return input + F.relu(super().forward(input), True)


def _larger(values: Tensor) -> Tensor:
    return F.interpolate(values, scale_factor=2, mode="bilinear")


def _mixed(changes: Tensor, amounts: Tensor) -> Tensor:
    (change, amount), *others = zip(changes.split(3, 1), amounts.split(1, 1), strict=False)
    total: Tensor = change * amount
    for change, amount in others:
        total.addcmul_(change, amount)
    return total


def _correction(levels: Sequence[Tensors], heads: list[Tensor], finest: Tensor) -> Tensor:
    total = None
    for level, head in zip(levels[:0:-1], heads[::-1], strict=True):
        own = _mixed(level.changes, head[:, AMOUNTS])
        total = own if total is None else own + _larger(total) * (1 + head[:, AMOUNTS][:, -1:])
    assert total is not None
    return _larger(total) + _mixed(levels[0].changes, _larger(finest))


def _place(levels: Sequence[Tensors], heads: list[Tensor], finest_trust: Tensor) -> Tensor:
    """Trusted peaks are pooled upwards; on the way down, each pixel picks among its own and its coarse neighbours."""
    weight = (2 * finest_trust.clamp(-4, 4)).exp()
    total, pooled = weight * levels[0].peaks[:, :1], []
    for level, head in zip(levels[1:], heads, strict=True):
        own = (2 * head[:, TRUST, None].clamp(-4, 4)).exp()
        total, weight = total + own * level.peaks[:, :1], weight + own
        pooled.append(total / weight)
        total, weight = (F.avg_pool2d(each, 2) for each in (total, weight))
    place = total / weight
    for own, head in zip(pooled[::-1], heads[::-1], strict=True):
        padded, (height, width) = F.pad(place, (1, 1, 1, 1), mode="replicate"), place.shape[2:]
        around = torch.cat([padded[..., y : y + height, x : x + width] for y in range(3) for x in range(3)], 1)
        choices = torch.cat([own, F.interpolate(around, scale_factor=2)], 1)
        place = (choices * (3 * head[:, LOOK]).softmax(1)).sum(1, keepdim=True)
    return place


class StackNet(Network):
    """A U-Net from the pyramid's second level up, which takes in each level's features on the way."""

    def __init__(self, widths: Sequence[int] = (32, 48, 64, 64)) -> None:
        super().__init__(widths=list(widths))
        inputs = FINEST_FEATURES + FEATURES, *[FEATURES] * (len(widths) - 1)
        self.enter = nn.ModuleList(map(nn.Conv2d, inputs, widths, itertools.repeat(1)))
        self.down = nn.ModuleList(nn.Conv2d(a, b, 2, 2) for a, b in itertools.pairwise(widths))
        self.up = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, 2) for a, b in itertools.pairwise(widths))
        self.before = nn.ModuleList(map(_Residual, widths))
        self.after = nn.ModuleList(
            nn.Sequential(*(_Residual(width) for _ in range(1 + (index > 0)))) for index, width in enumerate(widths)
        )
        self.heads = nn.ModuleList(nn.Conv2d(width, HEAD + 5 * (index == 0), 1) for index, width in enumerate(widths))
        self.order = nn.Sequential(nn.Conv2d(widths[1], 32, 3, padding=1), nn.ReLU(), nn.Conv2d(32, 1, 1))
        for each in self.heads.parameters():
            nn.init.zeros_(each)

    def _states(self, levels: Sequence[Tensors]) -> list[Tensor]:
        given = [torch.cat([levels[0].features, levels[1].features], 1), *(each.features for each in levels[2:])]
        states: list[Tensor] = []
        for index, features in enumerate(given):
            x = self.enter[index](features)
            states.append(self.before[index](F.relu(x + self.down[index - 1](states[-1]) if index else x)))
        for index in reversed(range(len(states))):
            x = states[index] + self.up[index](states[index + 1]) if index < len(self.up) else states[index]
            states[index] = self.after[index](x)
        return states

    def forward(self, levels: Sequence[Tensors]) -> Findings:
        """What the levels, from the finest, show."""
        states = self._states(levels)
        heads = [0.3 * head(state).float() for head, state in zip(self.heads, states, strict=True)]
        amounts, trust, lean, log_error = heads[0][:, HEAD:].split([2, 1, 1, 1], 1)
        place = _place(levels, heads, trust)
        # The mean of a peak that the stack's end cuts short lies too far in.
        place = place + lean.tanh() * (place - 0.5) * 2 * levels[1].peaks[:, 1:]
        order = 10 * F.interpolate(self.order(states[1]).float(), scale_factor=2)
        return Findings(_correction(levels, heads, amounts), place, 3 * log_error - 3, order)


def as_tensors(tiles: Sequence[Sequence[Evidence]], device: torch.device) -> list[Tensors]:
    """The evidence of several tiles as one batch on `device`."""

    def batch(arrays: Sequence[FloatArray]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(device).float().permute(0, 3, 1, 2)

    return [Tensors(*map(batch, zip(*level, strict=True))) for level in zip(*tiles, strict=True)]
