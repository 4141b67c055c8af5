"""Frames that several steps read, decoded once where they fit in memory."""

from typing import Any

import numpy as np

from imgfw_sdk.frames import Frames
from imgfw_sdk.types.image import Image

KEPT_BYTES = 250_000_000


class KeptFrames(Frames):
    """`frames`, of which as many as fit in KEPT_BYTES stay in memory once read. None of them is pickled.

    They are the first to be read, not the last: steps go through all in order, so the last are the least soon needed.
    """

    def __init__(self, frames: Frames) -> None:
        super().__init__(frames.names, frames.shape, frames.dtype, frames.encoding)
        self._frames, self._kept, self.window = frames, dict[int, Image](), frames.window

    def image(self, index: int) -> Image:
        """One frame."""
        image = self._kept.get(index) or self._frames.image(index)
        if (len(self._kept) + 1) * np.prod(self.shape) * self.dtype.itemsize <= KEPT_BYTES:
            self._kept[index] = image
        return image

    def __reduce__(self) -> tuple[Any, ...]:
        return KeptFrames, (self._frames,)
