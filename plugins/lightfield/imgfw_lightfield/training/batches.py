"""Random crops of the pool, mirrored, recoloured and seen through many grids."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from imgfw_lightfield.grid import STAR, Offset, ring
from imgfw_lightfield.training.pool import Example
from imgfw_lightfield.window import Crop, Window, cut_window
from imgfw_sdk.arrays import Array

OTHER_GRIDS = 0.16  # The share of batches that are not seen through the full star.


def random_grid(rng: np.random.Generator) -> list[Offset]:
    """The full star of a 9×9 grid, or what is left of it in a smaller, even or one-row grid."""
    if rng.random() > OTHER_GRIDS:
        return list(STAR)
    columns, rows = rng.integers(3, 10, 2)
    kind = rng.choice(("square", "square", "oblong", "row", "cross"))
    rows = {"oblong": rows, "row": 1}.get(kind, columns)
    return [
        (right, down)
        for right, down in STAR
        if -((columns - 1) // 2) <= right <= columns // 2
        and -((rows - 1) // 2) <= down <= rows // 2
        and not (kind == "cross" and right and down)
    ]


def _augmented(example: Example, rng: np.random.Generator) -> Example:
    """One of a scene's eight mirror images, perhaps with red and blue exchanged."""
    x, y, colours = (int(sign) for sign in rng.choice((-1, 1), 3))
    swap = rng.random() < 0.5

    def mirrored(image: Array) -> Array:
        return image[..., ::y, ::x].swapaxes(-1, -2) if swap else image[..., ::y, ::x]

    views = {
        (down * y, right * x) if swap else (right * x, down * y): mirrored(view[::colours])
        for (right, down), view in example.views.items()
    }
    return Example(views, mirrored(example.truth))


def random_batch(
    pool: Sequence[Example],
    offsets: Sequence[Offset],
    size: int,
    batch: int,
    rng: np.random.Generator,
    device: torch.device,
    labels: range | None = None,
) -> tuple[Window, Tensor]:
    """A window of `batch` crops and their true labels, (B, 1, size, size).

    Without `labels`, the first crop decides how many are searched, so few are wasted.
    """
    reach = max(map(ring, offsets))
    crops: list[Crop] = []
    truths, tries = [], 0
    while len(crops) < batch:
        example, tries = _augmented(pool[int(rng.integers(len(pool)))], rng), tries + 1
        top, left = (int(rng.integers(length - size + 1)) for length in example.truth.shape)
        truth = example.truth[top : top + size, left : left + size]
        low, high = float(truth.min()), float(truth.max())
        if labels is None:
            half = 2 * math.ceil(max((high - low + 1) * reach + rng.uniform(2, 7), 8) / 4)
            labels = range(-half, half)
        origins = range(math.ceil(high - (labels[-1] - 0.5) / reach), math.floor(low - (labels[0] + 0.5) / reach) + 1)
        if origins or tries > 20 * batch:
            origin = int(rng.choice(origins)) if origins else round((low + high) / 2)
            crops.append(Crop(example.views, top, left, origin))
            truths.append((truth - origin) * reach)
    assert labels is not None
    window = cut_window(crops, offsets, (size, size), labels, device)
    return window, torch.from_numpy(np.stack(truths)[:, None]).to(device)
