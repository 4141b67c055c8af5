"""Running trained networks: loaded once, on the chosen device, in tiles."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from imgfw.runtime import Device, progress, use_device
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.frames import in_threads
from imgfw_sdk.learning.devices import current_device, mixed_precision, placed, reuse_freed_memory
from imgfw_sdk.learning.weights import Network, load_weights

N = TypeVar("N", bound=Network)
T = TypeVar("T")
R = TypeVar("R")


@functools.lru_cache(4)
def _loaded(kind: type[Network], path: Path, device: torch.device, _version: object) -> Network:
    return placed(load_weights(kind, path), device).eval().requires_grad_(False)


def trained_network(kind: type[N], path: Path) -> N:
    """The network in a weights file, ready on the current device. It is read again only if it changes."""
    version = path.exists() and (path.stat().st_mtime_ns, path.stat().st_size)
    return cast(N, _loaded(cast(type, kind), path.absolute(), current_device(), version))


@contextmanager
def inference() -> Iterator[torch.device]:
    """The current device, with gradients off and mixed precision on."""
    device = current_device()
    reuse_freed_memory()
    with torch.inference_mode(), mixed_precision(device):
        yield device


def infer_each(work: Callable[[T, torch.device], R], items: Sequence[T], label: str) -> Iterator[R]:
    """`work` on each item under `inference`, in order. On a CPU each core takes whole items.

    That suits many small operations, which torch would not share out well.
    """
    device, threads = current_device(), torch.get_num_threads()

    def run(item: T) -> R:
        with use_device(cast(Device, device.type)), inference():
            return work(item, device)

    torch.set_num_threads(1)
    try:
        yield from in_threads(run, items, label, None if device.type == "cpu" else 1)
    finally:
        torch.set_num_threads(threads)


class Tile(NamedTuple):
    """A rectangle of pixels. It may pass the image's bottom and right edges by under one multiple.

    `decided` is the part of the image, as rows and columns, whose result comes from this tile.
    """

    top: int
    left: int
    height: int
    width: int
    decided: tuple[slice, slice]


def _spans(length: int, side: int, halo: int, multiple: int) -> list[tuple[int, int, slice]]:
    """Equal tiles along one axis: each one's start and length, and the part of the image that it decides."""
    whole = multiple * math.ceil(length / multiple)
    count = 1 if whole <= side else math.ceil((whole - 2 * halo) / (side - 2 * halo - multiple))
    size = whole if count == 1 else multiple * math.ceil(((whole - 2 * halo) / count + 2 * halo) / multiple + 1)
    starts = [multiple * round(each / multiple) for each in np.linspace(0, whole - size, count)]
    seams = [0, *((a + size + b) // 2 for a, b in itertools.pairwise(starts)), length]
    return [(start, size, slice(*kept)) for start, kept in zip(starts, itertools.pairwise(seams), strict=True)]


def tiles_of(shape: tuple[int, ...], side: int, halo: int, multiple: int = 1) -> list[Tile]:
    """Equal tiles that cover an image of `shape`.

    They are at most `side` long, and start and end on a `multiple`, so strides line up as in one
    pass. The `halo` nearest an inner edge, where a network lacks context, is decided by the next tile.
    """
    spans = itertools.product(*(_spans(length, side, halo, multiple) for length in shape[:2]))
    return [Tile(top, left, height, width, (rows, columns)) for (top, height, rows), (left, width, columns) in spans]


def in_tiles(
    work: Callable[[Tile], Tensor], shape: tuple[int, ...], side: int, halo: int, multiple: int = 1
) -> FloatArray:
    """The (C, H, W) result for an image of `shape`, from `work`, which gives (C, height, width) for a tile."""
    result = None
    for tile in progress(tiles_of(shape, side, halo, multiple), "Tiles"):
        part, (ys, xs) = work(tile), tile.decided
        if result is None:
            result = np.empty((len(part), *shape[:2]), np.float32)
        kept = part[:, ys.start - tile.top : ys.stop - tile.top, xs.start - tile.left : xs.stop - tile.left]
        result[:, ys, xs] = kept.float().cpu().numpy()
    assert result is not None
    return result
