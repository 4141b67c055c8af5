"""A stack's sharp image by the pyramid alone."""

from dataclasses import replace

import numpy as np

from imgfw_mpi.lens_settings import f_numbers_of, varies_only_aperture
from imgfw_mpi.stacking.pyramid import STRIP, Pyramid
from imgfw_mpi.types.alignment import Alignment
from imgfw_sdk import FocusStack, Frames, Image, InputError, in_threads, note


def require_several(frames: Frames) -> None:
    """Raise InputError unless there is something to fuse."""
    if len(frames) < 2:
        raise InputError(f"{frames.names[0]} is the only frame; a stack needs two or more.")


def reference_of(frames: Frames, alignment: Alignment | None) -> Image:
    """The frame whose bit depth, curve, profile and EXIF the sharp image gets."""
    return frames.image(frames.names.index(alignment.reference) if alignment else 0)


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
    light, like = pyramid.fused()[0][0], reference_of(stack.frames, alignment)
    strips = [np.s_[top : top + STRIP, :] for top in range(0, len(light), STRIP)]
    parts = in_threads(lambda box: pyramid.stored(light[box], box, like), strips, "Encoding")
    return replace(like, pixels=np.vstack(list(parts)))
