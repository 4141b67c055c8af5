"""The light that reaches each pixel. Shapes are as in `vectors`."""

from dataclasses import dataclass

import torch
from torch import Tensor

from imgfw_photometric.vectors import dot


@dataclass(frozen=True)
class Lamps:
    """Lamps in `directions`, (3, 1, L), from the middle of an image of `size`, (H, W).

    They are `distance` pixel widths away, or else so far that all pixels see them alike.
    """

    directions: Tensor
    size: tuple[int, int]
    distance: float | None = None

    def at(self, pixels: Tensor) -> tuple[Tensor, Tensor | float]:
        """Directions to the lamps from pixels given by flat index, and the light's strength relative to the middle."""
        directions = self.directions.to(pixels.device)
        if self.distance is None:
            return directions, 1.0
        height, width = self.size
        x, y = pixels % width - (width - 1) / 2, (height - 1) / 2 - pixels // width
        towards = directions - torch.stack([x, y, 0 * x])[..., None] / self.distance
        falloff = 1 / dot(towards, towards)
        return towards * falloff.sqrt(), falloff
