"""The default network for one decision."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imgfw_autofocus.lens import PATCH
from imgfw_autofocus.networks.bands import BANDS, FEATURES, Bands
from imgfw_sdk.learning.weights import Network

CELLS = PATCH >> BANDS  # Along one side.


def cell_features(bands: Bands, pair: Tensor) -> Tensor:
    """(B, 1 + CELLS², BANDS · FEATURES): those of the whole patch, and of each cell."""
    energies = bands.energies(bands.balanced(pair))
    cells = torch.cat([F.avg_pool2d(each, each.shape[-1] // CELLS) for each in energies], 1).flatten(2).mT
    return bands.features(torch.cat([cells.mean(1, keepdim=True), cells], 1))


class RegionNet(Network):
    """Looks at each of 4×4 cells beside the whole patch, and weighs what they say."""

    def __init__(self, width: int = 96) -> None:
        super().__init__(width=width)
        self.bands = Bands()
        self.enter, self.places = nn.Linear(BANDS * FEATURES, width), nn.Parameter(torch.zeros(CELLS**2 + 1, width))
        self.first, self.context = nn.Linear(width, width), nn.Linear(2 * width, width)
        self.second = nn.Linear(width, 2 * width)
        self.decide = nn.Sequential(
            nn.Linear(3 * width, 2 * width),
            nn.SiLU(),
            nn.Linear(2 * width, 2 * width),
            nn.SiLU(),
            nn.Linear(2 * width, 4),
        )

    def forward(self, pair: Tensor) -> Tensor:
        """The answer, (B, 4), for patches, (B, 2, PATCH, PATCH). It is too small to gain by less than float32."""
        return self.answer(cell_features(self.bands, pair))

    def answer(self, features: Tensor) -> Tensor:
        """The part that is learnt."""
        x = F.silu(self.first(F.silu(self.enter(features) + self.places)))
        summary = torch.cat([x[:, 0], x.mean(1)], 1)
        values, weights = self.second(F.silu(x + self.context(summary)[:, None])).chunk(2, -1)
        answer: Tensor = self.decide(torch.cat([summary, (values * weights.softmax(1)).sum(1)], 1))
        return answer
