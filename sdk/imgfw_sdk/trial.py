"""A crop and a preview scale, with which any capture gives a quick trial."""

from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from imgfw.errors import InputError
from imgfw.steps import Capture
from imgfw_sdk.arrays import Array
from imgfw_sdk.frames import Frames, Window
from imgfw_sdk.types.image import Image


def as_list(value: Any) -> Any:
    """For parameters: "1,2,3" or one number as a list, so that the command line needs no brackets."""
    if isinstance(value, str):
        return value.strip("[]() ").replace(",", " ").split()
    return [value] if isinstance(value, int | float) else value


Crop = Annotated[tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt], BeforeValidator(as_list)]


def _cropped(values: Array, window: Window) -> Array:
    return values[window.top : window.top + window.height, window.left : window.left + window.width]


class _Trimmed(Frames):
    def __init__(self, whole: Frames, window: Window, size: tuple[int, int]) -> None:
        super().__init__(whole.names, (*size, whole.shape[2]), whole.dtype, whole.encoding)
        self._whole, self.window = whole, window

    def image(self, index: int) -> Image:
        import cv2

        image = self._whole.image(index)
        pixels = cv2.resize(_cropped(image.pixels, self.window), self.shape[1::-1], interpolation=cv2.INTER_AREA)
        return Image(pixels, image.encoding, image.profile, image.exif)


class TrialCapture(Capture):
    """A capture with the parameters `crop` and `scale`. Its `read` passes the frames through `trimmed`."""

    crop: Crop | None = Field(None, description="Use only this part: left, top, width and height in pixels.")
    scale: float = Field(1, gt=0, le=1, description="Shrink the images by this, for a quick trial.")

    def trimmed(self, frames: Frames) -> Frames:
        """The frames, cropped and then scaled as they are read."""
        rows, columns, _ = frames.shape
        if self.crop is None and self.scale == 1:
            return frames
        left, top, width, height = self.crop or (0, 0, columns, rows)
        if left + width > columns or top + height > rows:
            raise InputError(
                f"The crop reaches to {left + width}, {top + height}, but the images are {columns}×{rows}."
            )
        size = max(1, round(height * self.scale)), max(1, round(width * self.scale))
        return _Trimmed(frames, Window(left, top, width, height, columns, rows), size)


def trimmed_like(frames: Frames, values: Array) -> Array:
    """A mask or a true map of the whole images, at the pixels of `frames`."""
    part = _cropped(values, frames.window)
    rows, columns = (
        ((np.arange(n) + 0.5) * whole / n).astype(int)
        for n, whole in zip(frames.shape[:2], part.shape[:2], strict=True)
    )
    return part if part.shape[:2] == frames.shape[:2] else part[rows[:, None], columns]
