"""The pixels of planes, which are made or read one layer at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from imgfw_sdk import InputError, in_threads, thread_count
from imgfw_sdk.arrays import Array
from imgfw_sdk.files.images import read_header
from imgfw_sdk.keeping import KEPT_BYTES

R = TypeVar("R")

MOST_PIXELS = 1_000_000_000  # Of all layers together.
MOST_WAITING = 60_000_000  # Pixels of the layers that are in the making at one time.
THUMBNAIL_SIDE = 512


class Layers(ABC):
    """RGBA pictures of one size and `dtype`. `layers[k]` is (H, W, 4), and `np.array(layers)` has the whole `shape`."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.shape, self.dtype, self._thumbnails = shape, dtype, dict[int, Array]()

    @abstractmethod
    def _layer(self, index: int) -> Array: ...

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: int) -> Array:
        layer = self._layer(index := range(len(self))[index])
        if index not in self._thumbnails:  # Later, it would cost the whole layer again.
            every = math.ceil(max(layer.shape[:2]) / THUMBNAIL_SIDE)
            self._thumbnails[index] = np.ascontiguousarray(layer[::every, ::every])
        return layer

    def __iter__(self) -> Iterator[Array]:
        return self._in_threads(self.__getitem__, range(len(self)), "Layers")

    def __array__(self, dtype: np.dtype[Any] | None = None, copy: bool | None = None) -> Array:
        return np.stack(list(self), dtype=dtype)

    def _in_threads(self, work: Callable[[int], R], indices: range, label: str) -> Iterator[R]:
        ahead = min(thread_count(), MOST_WAITING // math.prod(self.shape[1:3]))
        return in_threads(work, indices, label, max(1, ahead))

    def _thumbnail(self, index: int) -> Array:
        if index not in self._thumbnails:
            self[index]
        return self._thumbnails[index]

    def each(self, work: Callable[[Array], R], label: str) -> list[R]:
        """What `work` makes of each layer, on as many cores as memory allows."""
        return list(self._in_threads(lambda index: work(self[index]), range(len(self)), label))

    def thumbnails(self, near_first: bool = False) -> Iterator[Array]:
        """Every n-th pixel of each layer, so that no side passes THUMBNAIL_SIDE."""
        return self._in_threads(self._thumbnail, range(len(self))[:: -1 if near_first else 1], "Layers")


class ArrayLayers(Layers):
    """Layers that are in memory already: a list of arrays, or one of (K, H, W, 4)."""

    def __init__(self, arrays: Sequence[Array] | Array) -> None:
        super().__init__((len(arrays), *arrays[0].shape), arrays[0].dtype)
        self._arrays = arrays

    def _layer(self, index: int) -> Array:
        return self._arrays[index]


class _FileLayers(Layers):
    def __init__(self, paths: list[Path], shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        super().__init__(shape, dtype)
        self._paths = [path.absolute() for path in paths]

    def _layer(self, index: int) -> Array:
        from imgfw_sdk.files.png_jpeg import read_rgba

        return read_rgba(self._paths[index])


def read_layers(paths: list[Path]) -> tuple[Layers, bytes | None]:
    """The layers in some PNG files, and their colour profile. Large ones are decoded only as they are used."""
    first, *others = map(read_header, paths)
    for path, header in zip(paths[1:], others, strict=True):
        if (header.shape[:2], header.dtype) != (first.shape[:2], first.dtype):
            raise InputError(f"{path}: differs from {paths[0].name} in size or bit depth.")
    if (pixels := len(paths) * math.prod(first.shape[:2])) > MOST_PIXELS:
        raise InputError(f"{paths[0].parent}: the layers have over {MOST_PIXELS:,} pixels in all.")
    layers = _FileLayers(paths, (len(paths), *first.shape[:2], 4), first.dtype)
    is_small = 4 * pixels * first.dtype.itemsize <= KEPT_BYTES
    return ArrayLayers(list(layers)) if is_small else layers, first.profile
