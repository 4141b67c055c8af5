"""A stack's sharp image by the pyramid alone."""

import numpy as np

from imgfw_mpi.lens_settings import f_numbers_of, varies_only_aperture
from imgfw_mpi.stacking.pyramid import STRIP, Pyramid
from imgfw_mpi.types.alignment import Alignment
from imgfw_sdk import FocusStack, Frames, Image, InputError, in_threads, note
from imgfw_sdk.arrays import FloatArray


def require_several(frames: Frames) -> None:
    """Raise InputError unless there is something to fuse."""
    if len(frames) < 2:
        raise InputError(f"{frames.names[0]} is the only frame; a stack needs two or more.")


def finished(light: FloatArray, pyramid: Pyramid, frames: Frames, alignment: Alignment | None) -> Image:
    """Fused `light` as an image with the bit depth, curve, profile and EXIF of the reference frame."""
    like, pixels = (
        frames.image(frames.names.index(alignment.reference) if alignment else 0),
        np.empty(frames.shape, frames.dtype),
    )

    def encode(top: int) -> None:
        pixels[top : top + STRIP] = like.with_light(light[top : top + STRIP]).pixels

    list(in_threads(encode, range(0, len(pixels), STRIP), "Encoding"))
    return Image(pyramid.bounded(pixels), like.encoding, like.profile, like.exif)


def narrowest(stack: FocusStack) -> Image:
    """At one focus, no frame is sharper anywhere than this; the others would add only the rims of their blur."""
    index = int(f_numbers_of(stack).argmax())
    note(f"Only the aperture varies, so the sharp picture is {stack.frames.names[index]}, the narrowest.")
    return stack.frames.image(index)


def fused(stack: FocusStack, alignment: Alignment | None) -> Image:
    """The sharp image of frames that line up."""
    require_several(stack.frames)
    if varies_only_aperture(stack):
        return narrowest(stack)
    pyramid = Pyramid(stack.frames)
    return finished(pyramid.fused()[0][0], pyramid, stack.frames, alignment)
