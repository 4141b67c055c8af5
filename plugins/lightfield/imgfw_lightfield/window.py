"""The part of a light field that an estimator works on at one time, as tensors.

Inside a window, disparity is counted in *labels*: pixels of shift in the outermost ring of views,
from an origin near the middle of the range. So the code after this point is the same for every
grid and range.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from imgfw_lightfield.grid import ARMS, Offset, arm_of, ring
from imgfw_sdk.arrays import Array, white_level

CUBIC_SUPPORT = 2  # Pixels that cubic interpolation reads beyond a sample.


@dataclass(frozen=True)
class Window:
    """A batch of equal crops, each seen from the reference view and from `offsets`.

    `pixels` is (1 + V, B, C, H + 2·margin, W + 2·margin), reference view first, with white at
    `white`. The labels to search are the `count` whole numbers from `first`.
    """

    pixels: Tensor
    white: float
    offsets: tuple[Offset, ...]
    first: int
    count: int
    margin: int

    @cached_property
    def reach(self) -> int:
        """The outermost ring: labels a pixel of disparity."""
        return max(map(ring, self.offsets))

    @property
    def size(self) -> tuple[int, int]:
        """Height and width without the margin."""
        return self.pixels.shape[-2] - 2 * self.margin, self.pixels.shape[-1] - 2 * self.margin

    @cached_property
    def arms(self) -> list[list[int]]:
        """For each arm, its indices into `offsets`. An empty arm repeats the nearest other."""
        own = [[i for i, o in enumerate(self.offsets) if arm_of(o) == a] for a in range(len(ARMS))]
        turns = (0, 1, -1, 2, -2, 3, -3, 4)
        return [next(filter(None, (own[(a + t) % len(own)] for t in turns))) for a in range(len(own))]

    @cached_property
    def reference(self) -> Tensor:
        """The reference view in 8-bit levels, (B, C, H, W) float32."""
        inner = slice(self.margin, -self.margin)
        return self.pixels[0, ..., inner, inner].float() * (255 / self.white)

    @cached_property
    def grey(self) -> Tensor:
        """All views' mean over channels in 8-bit levels, (1 + V, B, h, w) float32, with margin."""
        grey = self.pixels[:, :, 0].to(torch.float32, copy=True)
        for channel in range(1, self.pixels.shape[2]):
            for total, view in zip(grey, self.pixels, strict=True):
                total.add_(view[:, channel].float())
        return grey.mul_(255 / self.white / self.pixels.shape[2])


def _copy_with_edges(target: Array, image: Array, top: int, left: int) -> None:
    """Fill `target`, (C, h, w), from `image` at (top, left), repeating the edge beyond it."""
    (_, height, width), (_, rows, columns) = target.shape, image.shape
    y0, x0 = min(max(-top, 0), height - 1), min(max(-left, 0), width - 1)
    y1, x1 = max(min(rows - top, height), y0 + 1), max(min(columns - left, width), x0 + 1)
    y, x = min(max(top, 0), rows - 1), min(max(left, 0), columns - 1)
    target[:, y0:y1, x0:x1] = image[:, y : y + y1 - y0, x : x + x1 - x0]
    target[:, y0:y1, :x0] = target[:, y0:y1, x0 : x0 + 1]
    target[:, y0:y1, x1:] = target[:, y0:y1, x1 - 1 : x1]
    target[:, :y0] = target[:, y0 : y0 + 1]
    target[:, y1:] = target[:, y1 - 1 : y1]


@dataclass(frozen=True)
class Crop:
    """A place in a light field: views (C, H, W) by offset, a corner, and the disparity of label 0."""

    views: Mapping[Offset, Array]
    top: int
    left: int
    origin: int


def cut_window(
    crops: Sequence[Crop],
    offsets: Sequence[Offset],
    size: tuple[int, int],
    labels: range,
    device: torch.device,
) -> Window:
    """Cut `size` pixels from each crop, each view shifted so that the crop's origin is in focus."""
    margin = max(-labels[0], labels[-1], 0) + CUBIC_SUPPORT + 1
    sample = crops[0].views[0, 0]
    shape = (1 + len(offsets), len(crops), len(sample), size[0] + 2 * margin, size[1] + 2 * margin)
    pixels = np.empty(shape, sample.dtype)
    for targets, (right, down) in zip(pixels, ((0, 0), *offsets), strict=True):
        for target, crop in zip(targets, crops, strict=True):
            top, left = crop.top - crop.origin * down, crop.left - crop.origin * right
            _copy_with_edges(target, crop.views[right, down], top - margin, left - margin)
    tensor = torch.from_numpy(pixels).to(device)
    return Window(tensor, white_level(sample), tuple(offsets), labels[0], len(labels), margin)
