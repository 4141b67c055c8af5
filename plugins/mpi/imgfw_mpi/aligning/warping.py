"""A stack under its alignment. Frames are resampled only as they are read."""

import dataclasses

import cv2
import numpy as np

from imgfw_mpi.aligning.warps import Warp
from imgfw_mpi.lens_settings import part_of
from imgfw_mpi.types.alignment import Alignment, region_of
from imgfw_sdk import FocusStack, Frames, Image, InputError, Panel
from imgfw_sdk.arrays import FloatArray, white_level


def _brightened(image: Image, gains: FloatArray) -> Image:
    if image.pixels.dtype.kind == "f":
        return image.with_light(image.linear() * gains.astype(np.float32))
    white = int(white_level(image.pixels))
    codes = Image(np.arange(white + 1, dtype=image.pixels.dtype)[None], image.encoding)
    tables = codes.with_light(codes.linear() * gains).pixels[0]
    tables[-1] = white  # A clipped highlight was brighter than can be known, and must not turn grey.
    if white == 255:
        return dataclasses.replace(image, pixels=cv2.LUT(image.pixels, tables[None]))
    channels = [table.take(each) for each, table in zip(cv2.split(image.pixels), tables.T.copy(), strict=True)]
    return dataclasses.replace(image, pixels=cv2.merge(channels))


class _Warped(Frames):
    def __init__(self, frames: Frames, alignment: Alignment) -> None:
        super().__init__(frames.names, frames.shape, frames.dtype, frames.encoding)
        self._frames, self._alignment, self.window = frames, alignment, frames.window

    def image(self, index: int) -> Image:
        image, gains = self._frames.image(index), self._alignment.gains[index]
        if (gains != 1).any():
            image = _brightened(image, gains)
        warp = Warp(np.vstack([self._alignment.maps[index], (0, 0, 1)]), self._alignment.bends[index])
        if warp.largest_move(self.shape) < 1e-6:
            return image
        return dataclasses.replace(image, pixels=warp.pulled(image.pixels, cv2.INTER_CUBIC))


class _AlignedStack(FocusStack):
    def view(self) -> list[Panel]:
        """None: small, they look like the input's, and each would have to be resampled again."""
        return []


def warped(stack: FocusStack, alignment: Alignment) -> FocusStack:
    """The frames that the `alignment` names, each in the geometry and at the brightness of its reference."""
    if alignment.region != region_of(stack.frames) or alignment.gains.shape[1] != stack.frames.shape[2]:
        raise InputError("The alignment is for frames of another size, crop or colour than these.")
    indices = {name: index for index, name in enumerate(stack.frames.names)}
    if missing := [name for name in alignment.names if name not in indices]:
        raise InputError(f"The alignment is of another stack: this one has no frame {missing[0]}.")
    kept = part_of(stack, [indices[name] for name in alignment.names])
    return _AlignedStack(_Warped(kept.frames, alignment), kept.focus, kept.focus_unit, kept.f_numbers)
