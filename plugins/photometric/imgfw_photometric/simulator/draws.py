"""Random numbers for the training simulators, from torch's generator."""

import math

import torch
from torch import Tensor

from imgfw_photometric.vectors import unit


class Draws:
    """Each call gives one number for each of `count` things, (count, 1)."""

    def __init__(self, count: int, device: torch.device) -> None:
        self.count, self.device = count, device

    def uniform(self, low: float = 0, high: float = 1, columns: int = 1) -> Tensor:
        """Evenly from `low` to `high`."""
        return torch.empty(self.count, columns, device=self.device).uniform_(low, high)

    def octaves(self, low: float, high: float) -> Tensor:
        """From `low` to `high`, each octave equally likely."""
        return self.uniform(math.log(low), math.log(high)).exp_()

    def chance(self, share: float) -> Tensor:
        """True for about that share."""
        return self.uniform() < share

    def direction(self, z: Tensor) -> Tensor:
        """Unit vectors of the given heights, at any azimuth."""
        azimuth, radius = self.uniform(0, 2 * math.pi, z.shape[1]), (1 - z * z).sqrt()
        return torch.stack([radius * azimuth.cos(), radius * azimuth.sin(), z])

    def jitter(self, vectors: Tensor, spread: Tensor) -> Tensor:
        """Unit vectors, each turned by about `spread` radians."""
        return unit(vectors + spread * torch.randn_like(vectors))

    def lights(self, count: int, domes: float = 0.4) -> Tensor:
        """Within a cone about the camera, as on a laboratory's board, or down to grazing, as in a dome.

        Hand-held lamps are seldom centred on the camera, so some cones lean.
        """
        lowest = torch.where(self.chance(1 - domes), self.uniform(0.65, 0.85), self.uniform(0.08, 0.65))
        lean = self.direction(0 * lowest) * self.uniform(0, 0.45) * self.chance(0.3)
        lowest = torch.where(self.chance(0.1), self.uniform(0.85, 0.94), lowest)
        return unit(self.direction(lowest + (1 - lowest) * self.uniform(0, 0.999, count)) + lean)
