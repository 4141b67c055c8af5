"""What a stack's frames vary in, where that is known and where it must be assumed."""

from dataclasses import replace

import numpy as np

from imgfw_sdk import FocusStack
from imgfw_sdk.arrays import FloatArray

USUAL_F_NUMBER = 4.0  # Stands for the aperture of a stack that does not state its own.
LEAST_STEP = 1.24  # Between f-numbers that were chosen. Macro lenses report one that creeps in thirds of a stop.


def f_numbers_of(stack: FocusStack) -> FloatArray:
    """Each frame's f-number."""
    return np.full(len(stack.frames), USUAL_F_NUMBER) if stack.f_numbers is None else stack.f_numbers


def varies_aperture(stack: FocusStack) -> bool:
    """Whether the photographer changed the f-number."""
    values = np.unique(f_numbers_of(stack))
    return len(values) > 1 and bool(np.median(values[1:] / values[:-1]) > LEAST_STEP)


def focus_of(stack: FocusStack) -> FloatArray:
    """Each frame's focus. If that is not known, the frames of each aperture take even steps from 0 to 1, either way."""
    if stack.focus is not None:
        return stack.focus
    f_numbers, focus = f_numbers_of(stack), np.linspace(0, 1, len(stack.frames))
    values, counts = np.unique(f_numbers, return_counts=True)
    for value in values if varies_aperture(stack) and np.ptp(counts) == 0 else ():
        focus[f_numbers == value] = np.linspace(0, 1, counts[0])
    return focus


def is_directed(stack: FocusStack) -> bool:
    """Whether it is known which end of the focus is the near one."""
    return stack.focus is not None and stack.focus_unit != "steps"


def varies_only_aperture(stack: FocusStack) -> bool:
    """Whether all the frames have one focus, but not one f-number."""
    return bool(np.ptp(focus_of(stack)) == 0 and np.ptp(f_numbers_of(stack)) > 0)


def as_sweep(stack: FocusStack) -> FocusStack:
    """`stack`, less a focus that is the same in all frames at one aperture: on a rail, the lens is not touched."""
    is_untouched = np.ptp(focus_of(stack)) == 0 and not varies_only_aperture(stack)
    return replace(stack, focus=None, focus_unit="relative") if is_untouched else stack


def part_of(stack: FocusStack, indices: list[int]) -> FocusStack:
    """Some of the frames, which keep their places in the whole sweep."""
    if stack.focus is None and len(indices) < len(stack.frames):
        stack = replace(stack, focus=focus_of(stack), focus_unit="steps")
    return stack.subset(indices)


def telling_frames(stack: FocusStack) -> FloatArray:
    """Each frame's focus, or NaN for one so stopped down that it says little of depth beside the others."""
    focus, f_numbers = focus_of(stack), f_numbers_of(stack)
    is_wide = f_numbers < LEAST_STEP * f_numbers.min()
    is_enough = varies_aperture(stack) and np.ptp(focus[is_wide]) >= 0.8 * np.ptp(focus)
    return np.where(is_wide, focus, np.nan) if is_enough else focus
