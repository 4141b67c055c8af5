"""Scenes as layers that can be looked up at any points, so that a crop, a zoom and a whole frame are all one call."""

from typing import NamedTuple, Protocol

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import ArrayLike
from torch import Tensor

from imgfw_autofocus.simulator.devices import Values, octaves
from imgfw_autofocus.simulator.patterns import Patterns
from imgfw_sdk.arrays import FloatArray

MID_GREY = 0.18
PICTURE_SLICES = 5


class Layers(NamedTuple):
    """Each is (B, K, H, W), with the farthest of the K layers first."""

    light: Tensor
    alpha: Tensor
    dioptres: Tensor

    def in_sight(self) -> "Layers":
        """Without the layers that are nowhere, or that a nearer one hides everywhere."""
        alpha = self.alpha.transpose(0, 1).flatten(1)
        hidden = max((alpha.amin(1) == 1).nonzero().flatten().tolist(), default=0)
        kept = [index for index in range(hidden, len(alpha)) if alpha[index].any()]
        return Layers(*(each[:, kept] for each in self))

    def seen(self, values: Tensor) -> Tensor:
        """Those of `values`, (B, K, H, W), that belong to the nearest layer at each point, (B, H, W)."""
        front = values[:, 0]
        for layer in range(1, values.shape[1]):
            front = torch.where(self.alpha[:, layer] > 0.5, values[:, layer], front)
        return front


class Scenery(Protocol):
    """Whatever stands before the camera."""

    def at(self, points: Tensor) -> Layers:
        """The layers at (B, H, W, 2) points, which are x and y in pixels from the scene's middle."""


def tensor_like(other: Tensor, values: ArrayLike) -> Tensor:
    """`values` as float32 on the device of `other`."""
    return torch.from_numpy(np.array(values, np.float32)).to(other.device, non_blocking=other.is_cuda)


class _Sheets:
    """One of a bank's pictures for each of (B, K) layers, turned, moved and enlarged by `zoom`.

    The share `streaked` of them are drawn out into lines along the split.
    """

    def __init__(self, rng: np.random.Generator, bank: Tensor, zoom: FloatArray, streaked: float = 0) -> None:
        shape = zoom.shape
        # Built things mostly stand upright.
        angle = np.pi / 2 * rng.integers(4, size=shape) + rng.normal(0, np.where(rng.random(shape) < 0.55, 0.03, 2))
        squeeze = np.exp(rng.normal(0, 0.25, shape)) * np.where(
            rng.random(shape) < streaked, rng.random(shape) ** 4 / 30, 1
        )
        matrix = np.array([[np.cos(angle) * squeeze, np.sin(angle)], [-np.sin(angle) * squeeze, np.cos(angle)]])
        self._matrix = tensor_like(bank, matrix * 2 / (bank.shape[-1] * zoom))[..., None, None, None]
        self._shift = tensor_like(bank, rng.uniform(-0.7, 0.7, (*shape, 1, 1, 2)))
        self._pictures = bank[torch.from_numpy(rng.integers(len(bank), size=shape)).to(bank.device)]

    def at(self, points: Tensor) -> Tensor:
        """(B, K, H, W)."""
        along_x, along_y = self._matrix.transpose(0, -1)[0].unbind(0)
        grid = torch.addcmul(self._shift, along_x, points[:, None, ..., :1]).addcmul(along_y, points[:, None, ..., 1:])
        pictures = self._pictures.expand(len(grid), -1, -1, -1, -1).flatten(0, 1)
        return F.grid_sample(pictures, grid.flatten(0, 1), "bilinear", "reflection", False).view(grid.shape[:-1])


class RandomScenes:
    """Slanted and rounded things that hide one another, from bold print to nearly blank.

    Scene b has `counts[b]` layers, between 0 and 1 in nearness, which `far` and `near` turn into dioptres. The steepest
    cross that range in `extent` pixels. Outlines are enlarged `smallest` times or more.
    """

    def __init__(
        self,
        rng: np.random.Generator,
        patterns: Patterns,
        counts: ArrayLike,
        extent: float,
        far: Values,
        near: Values,
        smallest: float = 0.8,
    ) -> None:
        counts = np.asarray(counts)[:, None]
        present = np.arange(counts.max()) < counts
        shape, bank = present.shape, patterns.surfaces

        def each(values: ArrayLike) -> Tensor:
            return tensor_like(bank, values)[..., None, None]

        size = octaves(rng, smallest, 6, shape)
        self._surfaces = _Sheets(rng, bank, 0.75 + octaves(rng, 0.05, 3, shape), 0.04)
        self._outlines, self._size = _Sheets(rng, patterns.outlines, size), each(size)
        self._inset = each(np.where(present, 0.5, -1e6) + 1e6 * (np.arange(shape[1]) == 0))
        self._contrast = each(
            np.where(rng.random(shape) < 0.13, 0.4 * rng.random(shape) ** 4, rng.uniform(0.5, 1.5, shape))
        )
        self._brightness = each(np.log(MID_GREY) + rng.normal(0, 0.65, shape))
        self._falloff = each(rng.normal(0, 0.3 / 400, (2, *shape)))
        self._nearness = each(np.sort(np.where(present, rng.random(shape), 1)))
        slanted = octaves(rng, 0.04, 0.8, shape) * (rng.random(shape) < 0.7)
        self._slant = each(rng.normal(0, (np.array([0.6, 1]) / extent)[:, None, None] * slanted))
        bulge = (rng.random(shape) < 0.3) * rng.random(shape)
        self._bulge, self._side_light = each(bulge * 30 / extent), each(bulge * rng.normal(0.4, 0.5, shape))
        self._far, self._span = each(np.reshape(far, (-1, 1))), each(np.reshape(np.subtract(near, far), (-1, 1)))

    def at(self, points: Tensor) -> Layers:
        """The layers at some points. One scene serves any number of sets of points."""
        x, y = points[:, None].unbind(-1)
        inside = self._outlines.at(points) * self._size
        roundness = torch.tanh(inside / 40)
        lighting = (self._brightness + self._falloff[0] * x).addcmul(self._falloff[1], y)
        light = lighting.addcmul(self._side_light, roundness).addcmul(self._contrast, self._surfaces.at(points)).exp()
        nearness = (self._nearness + self._slant[0] * x).addcmul(self._slant[1], y).addcmul(self._bulge, roundness)
        dioptres = self._far + self._span * nearness.clamp(0, 1)
        return Layers(light.clamp(max=30), (inside + self._inset).clamp(0, 1), dioptres)


class PicturedScene:
    """A picture's linear light and its dioptres, each (H, W), cut into slices by depth."""

    def __init__(self, light: FloatArray, dioptres: FloatArray) -> None:
        self._light, self._dioptres = (torch.from_numpy(np.float32(each))[None, None] for each in (light, dioptres))
        far, near = float(dioptres.min()), float(dioptres.max()) + 1e-3
        self._cuts = torch.linspace(far, near, PICTURE_SLICES + 1).view(-1, 1, 1)

    def at(self, points: Tensor) -> Layers:
        """The slices at some points. Nothing is known of what a nearer slice hides."""
        grid = (2 * points / torch.tensor(self._light.shape[:1:-1])).flatten(0, 1)[None]
        light, dioptres = (
            F.grid_sample(picture, grid, mode, "reflection", False).view(len(points), 1, *points.shape[1:3])
            for picture, mode in ((self._light, "bicubic"), (self._dioptres, "nearest"))
        )
        alpha = ((dioptres >= self._cuts[:-1]) & (dioptres < self._cuts[1:])).float()
        return Layers(light.clamp(min=0).expand_as(alpha), alpha, dioptres.clamp(self._cuts[:-1], self._cuts[1:]))
