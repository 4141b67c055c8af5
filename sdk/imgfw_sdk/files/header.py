"""What an image file says of itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from imgfw_sdk.arrays import Array
from imgfw_sdk.transfer import Encoding

ORIENTATION_TAG = 0x0112


@dataclass(frozen=True)
class Header:
    """`shape` is (H, W, C) as stored, before `orientation`, EXIF's number from 1 to 8, turns it.

    `offsets` has where each page begins, for a format whose pages can otherwise be found only one after another.
    """

    shape: tuple[int, int, int]
    dtype: np.dtype[Any]
    encoding: Encoding
    pages: int = 1
    profile: bytes | None = None
    exif: bytes | None = None
    orientation: int = 1
    offsets: tuple[int, ...] = ()

    @property
    def upright_shape(self) -> tuple[int, int, int]:
        """(H, W, C) as the image is shown."""
        height, width, channels = self.shape
        return (width, height, channels) if 5 <= self.orientation <= 8 else self.shape

    def upright(self, pixels: Array) -> Array:
        """Stored pixels, turned as the image is shown."""
        if 5 <= self.orientation <= 8:
            pixels = pixels.swapaxes(0, 1)
        rows = -1 if self.orientation in (3, 4, 7, 8) else 1
        columns = -1 if self.orientation in (2, 3, 6, 7) else 1
        return pixels[::rows, ::columns]


def colour_channels(stored: int) -> int:
    """How many of a file's channels are colour: 1 or 3. The rest is alpha."""
    return 1 if stored < 3 else 3
