"""The light that reaches each pixel. Shapes are as in `vectors`."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from imgfw_photometric.vectors import dot, unit

DEGREE = 4  # Of the polynomial that describes a lamp's beam.


def beam_terms(places: Tensor) -> Tensor:
    """The terms of a polynomial over the table, (P, K). The first three are 1, y and x."""
    x, y, _ = places
    return torch.cat([x**i * y ** (order - i) for order in range(DEGREE + 1) for i in range(order + 1)], 1)


@dataclass(frozen=True)
class Lamps:
    """The lamps of some `frames`, as `vectors`, (3, 1, L): towards each, and as long as it is strong.

    They are `distance` image widths from the image's middle, or else so far that all pixels see them alike.
    `beams`, (K, L), give the logarithm of the light on the table, as a grey card showed it.
    """

    frames: list[int]
    vectors: Tensor
    distance: float | None = None
    beams: Tensor | None = None

    @property
    def are_near(self) -> bool:
        """Whether their light differs from place to place."""
        return self.distance is not None or self.beams is not None

    def without(self, spoilt: set[int]) -> "Lamps":
        """The lamps of the other frames."""
        kept = [index for index, frame in enumerate(self.frames) if frame not in spoilt]
        beams = None if self.beams is None else self.beams[:, kept]
        frames = [self.frames[index] for index in kept]
        return replace(self, frames=frames, vectors=self.vectors[..., kept], beams=beams)

    def at(self, places: Tensor) -> tuple[Tensor, Tensor]:
        """Directions to the lamps from `places`, and the strength of their light there."""
        lights, strengths = unit(self.vectors), dot(self.vectors, self.vectors).sqrt()
        if not self.are_near:
            return lights, strengths
        towards = lights - places / (self.distance or torch.inf)
        if self.beams is None:
            return unit(towards), strengths / dot(towards, towards)
        # The card's brightness includes the slant at which the light meets it.
        on_card = (beam_terms(places)[..., None] * self.beams).sum(1).exp()
        return unit(towards), strengths * on_card * dot(towards, towards).sqrt()
