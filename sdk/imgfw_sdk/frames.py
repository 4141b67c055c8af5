"""Sequences of equal frames that are read or made only when asked for, and that pickle."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np

from imgfw.errors import InputError
from imgfw.runtime import note, progress, thread_count
from imgfw_sdk.arrays import Array
from imgfw_sdk.files.images import read_header, read_pixels
from imgfw_sdk.files.limits import require_frames
from imgfw_sdk.transfer import Encoding
from imgfw_sdk.types.image import Image

T = TypeVar("T")
R = TypeVar("R")


def in_threads(work: Callable[[T], R], items: Sequence[T], label: str, ahead: int | None = None) -> Iterator[R]:
    """`work` on each item, in order, on all cores, with progress. A few results, or `ahead`, wait at a time."""
    ahead = ahead or 2 * thread_count()
    with ThreadPoolExecutor(thread_count()) as workers:
        waiting = [workers.submit(work, item) for item in items[:ahead]]
        for index in progress(range(len(items)), label):
            result = waiting.pop(0).result()
            waiting += [workers.submit(work, item) for item in items[index + ahead : index + ahead + 1]]
            yield result


class Window(NamedTuple):
    """The part of the photographs that some frames show, in the photographs' pixels."""

    left: int
    top: int
    width: int
    height: int
    whole_width: int
    whole_height: int


class Frames(Sequence[Array]):
    """Frames of one `shape`, (H, W, 1 or 3), and one `dtype`, as stored under the curve `encoding`."""

    def __init__(self, names: Iterable[str], shape: tuple[int, ...], dtype: np.dtype[Any], encoding: Encoding) -> None:
        self.names, self.shape, self.dtype, self.encoding = tuple(names), shape, dtype, encoding
        self.window = Window(0, 0, shape[1], shape[0], shape[1], shape[0])

    @abstractmethod
    def image(self, index: int) -> Image:
        """One frame with its curve, profile and EXIF."""

    def require_size(self, path: Path, values: Array, noun: str) -> None:
        """Raise InputError unless `values`, read from `path`, are as tall and wide as the frames, called `noun`."""
        (height, width), (rows, columns) = values.shape[:2], self.shape[:2]
        if (height, width) != (rows, columns):
            raise InputError(f"{path}: is {width}×{height}, but the {noun} are {columns}×{rows}.")

    def subset(self, indices: Iterable[int]) -> "Frames":
        """Some of the frames, in the order given, still unread."""
        return _Subset(self, list(indices))

    def __len__(self) -> int:
        return len(self.names)

    @overload
    def __getitem__(self, index: int) -> Array: ...
    @overload
    def __getitem__(self, index: slice) -> "Frames": ...
    def __getitem__(self, index: int | slice) -> "Array | Frames":
        chosen = range(len(self))[index]
        return self.subset(chosen) if isinstance(chosen, range) else self.image(chosen).pixels


class _Subset(Frames):
    def __init__(self, whole: Frames, indices: list[int]) -> None:
        super().__init__((whole.names[index] for index in indices), whole.shape, whole.dtype, whole.encoding)
        self._whole, self._indices, self.window = whole, indices, whole.window

    def image(self, index: int) -> Image:
        return self._whole.image(self._indices[index])


class ArrayFrames(Frames):
    """Frames that are in memory already: a list of arrays, or one of (N, H, W, C)."""

    def __init__(self, arrays: Sequence[Array] | Array, encoding: Encoding = "srgb") -> None:
        self._images = [Image(array, encoding) for array in arrays]
        if len({(each.pixels.shape, each.pixels.dtype) for each in self._images}) != 1:
            raise ValueError("Frames need at least one array, and all of one shape and type.")
        first = self._images[0].pixels
        super().__init__(map(str, range(len(arrays))), first.shape, first.dtype, encoding)

    def image(self, index: int) -> Image:
        """One frame."""
        return self._images[index]


class ComputedFrames(Frames):
    """Frames that `make(index)` computes on demand; it is called once now to learn their shape.

    To pickle, `make` must be a module's function, a `functools.partial` of one, or an object's method.
    """

    def __init__(self, make: Callable[[int], Image], count: int) -> None:
        self._make, first = make, make(0)
        super().__init__(map(str, range(count)), first.pixels.shape, first.pixels.dtype, first.encoding)

    def image(self, index: int) -> Image:
        """One frame."""
        return self._make(index)


def _described(shape: tuple[int, ...], dtype: np.dtype[Any]) -> str:
    depth = "float" if dtype.kind == "f" else f"{8 * dtype.itemsize}-bit"
    return f"{shape[1]}×{shape[0]} {depth} {'RGB' if shape[2] == 3 else 'grey'}"


class FileFrames(Frames):
    """The pages of image files. All are checked now to be whole and alike; none is decoded.

    `encoding` overrules the files' own. `exif` has each frame's block.
    """

    def __init__(self, paths: Sequence[Path], encoding: Encoding | None = None) -> None:
        require_frames(paths[0].parent, len(paths))
        headers, count = {}, 0
        for path, header in zip(paths, in_threads(read_header, paths, "Checking files"), strict=True):
            headers[path], count = header, count + header.pages
            require_frames(path.parent, count)
        turn = Counter(each.orientation for each in headers.values()).most_common(1)[0][0]
        if len({each.shape for each in headers.values()}) == 1 and any(
            each.orientation != turn for each in headers.values()
        ):
            # A camera that points straight down cannot tell which way is up.
            note("The images' EXIF turns them different ways, so all were turned as most of them are.")
            headers = {path: replace(each, orientation=turn) for path, each in headers.items()}
        kinds = {path: (each.upright_shape, each.dtype, encoding or each.encoding) for path, each in headers.items()}
        usual = Counter(kinds.values()).most_common(1)[0][0]
        for path, kind in kinds.items():
            if kind[:2] != usual[:2]:
                raise InputError(f"{path}: is {_described(*kind[:2])}, but the others are {_described(*usual[:2])}.")
            if kind != usual:
                raise InputError(f"{path}: its transfer curve is {kind[2]}, but that of the others is {usual[2]}.")
        self._pages = [(path, header, page) for path, header in headers.items() for page in range(header.pages)]
        names = (path.name + f", page {page + 1}" * (header.pages > 1) for path, header, page in self._pages)
        super().__init__(names, *usual)
        self.exif = [header.exif for _, header, _ in self._pages]

    def image(self, index: int) -> Image:
        """One frame, decoded now."""
        path, header, page = self._pages[index]
        return Image(read_pixels(path, header, page), self.encoding, header.profile, header.exif)
