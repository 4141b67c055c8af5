"""Where the rows of a grid begin, for views that are numbered by one index.

To first order, a view is the middle view plus its column times one image and its row times another.
The right layout is the one under which that explains the most of how the views differ.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from imgfw_lightfield.thumbnails import levelled_grey
from imgfw_sdk import Frames, in_threads
from imgfw_sdk.arrays import Array

ROW_LENGTHS = (*range(2, 34), 100)  # 100 is for a row and a column of two digits each, written as one number.
SIDES = (12, 40, 128)  # Small copies keep wide parallax first-order; large ones show slight parallax.
MOST_SAMPLES = 96
LEAST_EXPLAINED = 0.25
SUREST_SQUARE = 25  # From this many views on, a square number is hardly ever one row.


def _grids(steps: Array, grid: tuple[int, int] | None) -> Iterator[Array]:
    """Layouts, (N, 2) rows and columns, that indices from 0 may stand for; some scan every other row backwards."""
    gapless = steps.max() + 1 == len(steps)
    for length in {grid[1], 10, 100} if grid else ROW_LENGTHS:
        for skipped in range(min(length, 2) if gapless else length):
            rows, columns = np.divmod(steps + skipped, length)
            yield np.stack([rows, columns], 1)
            if gapless:
                yield np.stack([rows, np.where(rows % 2, length - 1 - columns, columns)], 1)


def _likenesses(greys: list[Array]) -> Iterator[Array]:
    """At each size, the inner products of the views' detail about its mean, (n, n), with a trace of 1."""
    for side in SIDES:
        small = [np.sqrt(cv2.resize(grey.clip(0), (side, side), interpolation=cv2.INTER_AREA)) for grey in greys]
        detail: Array = np.array([(each - cv2.GaussianBlur(each, (0, 0), 2)).ravel() for each in small])
        detail /= np.linalg.norm(detail, axis=1, keepdims=True) + 1e-9
        detail -= detail.mean(0)
        yield detail @ detail.T / (np.sum(detail**2) + 1e-12)


def _explained(layout: Array, likenesses: Array) -> Array:
    """The share of the views' differences that is linear in their places, at each size."""
    places = layout - layout.mean(0)
    return np.asarray(np.sum(likenesses * (places @ np.linalg.pinv(places, 1e-9)), (1, 2)))


def layout_of(indices: Array, frames: Frames, grid: tuple[int, int] | None) -> Array | None:
    """Each frame's row and column, (N, 2), within `grid` if that is given; None if no layout fits."""
    sample = np.random.default_rng(0).permutation(len(indices))[:MOST_SAMPLES].tolist()
    greys = dict(
        zip(sample, in_threads(lambda i: levelled_grey(frames.image(i)), sample, "Finding the grid"), strict=True)
    )
    sample = [index for index in sample if greys[index].any()]
    if len(sample) < 3:
        return None
    likenesses = np.array(list(_likenesses([greys[index] for index in sample])))
    steps = indices - indices.min()
    line = np.stack([0 * steps, steps // math.gcd(*steps.tolist())], 1)

    def fits(layout: Array) -> bool:
        return grid is None or bool((np.ptp(layout, axis=0) < grid).all())

    layouts = [each for each in _grids(steps, grid) if fits(each)] + [line] * fits(line)
    if not layouts:
        return None
    shares = np.array([_explained(layout[sample], likenesses) for layout in layouts])
    size = int(shares.max(0).argmax())
    # Sheared copies of a sparse layout explain exactly as much; the upright one is the most compact.
    ties = [
        layout for layout, share in zip(layouts, shares[:, size], strict=True) if share > shares[:, size].max() - 1e-6
    ]
    best, share = min(ties, key=lambda each: np.prod(np.ptp(each, axis=0) + 1)), shares[:, size].max()
    if grid:
        return best
    if share < LEAST_EXPLAINED:  # Parallax too wide to be linear at any size, or none at all.
        side = math.isqrt(len(steps))
        return np.stack(np.divmod(steps, side), 1) if side**2 == steps.max() + 1 >= SUREST_SQUARE else None
    # Any grid has one more axis than a line to fit with, so it must gain more than chance and a smooth curve do.
    curve = np.vander(steps / steps.max(), 1 + min(3, max(1, len(sample) // 4)))[sample, :-1]
    by_line, by_both = (_explained(each, likenesses)[size] for each in (curve, np.hstack([curve, best[sample]])))
    chance = min(0.08, 5 / len(sample) ** 2) * by_line + 1.2 * (1 - by_both) / max(1, len(sample) - 4)
    return line if by_both - by_line < chance else best
