"""Simulated objects for training. Each is shown a few times, since rendering costs as much as learning."""

from collections import deque

import numpy as np
import torch

from imgfw_photometric.networks.light_net import GROUP, SIDE
from imgfw_photometric.simulator.objects import Rendered, random_object
from imgfw_photometric.symmetries import turned_image, turned_vectors, turning

KEPT = 600


def _view(rng: np.random.Generator, scene: Rendered, count: int, side: int) -> Rendered:
    """Some of the images, turned, and cut to `side` about a point of the object."""
    chosen, way, inside = rng.permutation(GROUP)[:count].tolist(), int(rng.integers(8)), scene.mask.nonzero()
    middle = inside[rng.integers(len(inside))].tolist() if len(inside) else (0, 0)
    rows, columns = (slice(start, start + side) for start in np.clip(np.subtract(middle, side // 2), 0, SIDE - side))
    images, normals, mask = (
        turned_image(each[..., rows, columns], way) for each in (scene.images[chosen], scene.normals, scene.mask)
    )
    matrix = turning(way, mask.device)
    return Rendered(images, turned_vectors(scene.lights[:, chosen], matrix), turned_vectors(normals, matrix), mask)


class Pool:
    """The latest objects."""

    def __init__(self) -> None:
        self._scenes = deque[Rendered](maxlen=KEPT)

    def batch(
        self, rng: np.random.Generator, scenes: int, fresh: int, count: int, side: int, device: torch.device
    ) -> Rendered:
        """`scenes` views of `count` images each, stacked on a first axis, after adding `fresh` objects."""
        self._scenes.extend(random_object(rng, SIDE, GROUP, device) for _ in range(fresh))
        chosen = np.resize(rng.permutation(len(self._scenes)), scenes)
        views = (_view(rng, self._scenes[index], count, side) for index in chosen)
        return Rendered(*map(torch.stack, zip(*views, strict=True)))
