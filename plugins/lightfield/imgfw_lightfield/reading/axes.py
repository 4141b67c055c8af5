"""Which way a grid's rows and columns run, found from the views.

Parallax gives the axes up to one sign: reversing both looks just like a scene turned inside out.
Occlusion settles that, since only the farther side of an edge is ever hidden.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from imgfw_lightfield.grid import VIEWS_AN_ARM, Offset, arm_ends, arm_of, ring, star_views
from imgfw_lightfield.thumbnails import FLOW_SIDE, flow, levelled_grey
from imgfw_sdk import Frames, in_threads, note
from imgfw_sdk.arrays import Array, FloatArray

CLEARLY_BETTER = 0.7  # A fit must leave this share of the named axes' misfit, or less, to overrule them.
CLEAR_VOTE = 0.08  # The `occlusion_vote` that settles near and far where the names say nothing,
OVERRULING_VOTE = 0.3  # and the one that overrules the gantry's naming, whose scenes differ in their axes.
ENOUGH_FLOW = 0.6  # Pixels.
WORST_FIT = 0.6  # Of the parallax itself. A larger misfit is no grid's.


class Axes(NamedTuple):
    """The direction in the image, as (right, down), of a camera's move to the next column and the next row."""

    column: Offset
    row: Offset

    def offset(self, steps: Offset) -> Offset:
        """The offset of the view that lies (columns, rows) on from the reference."""
        right, down = (steps[0] * a + steps[1] * b for a, b in zip(self.column, self.row, strict=True))
        return right, down

    def reversed(self) -> "Axes":
        """Both axes the other way."""
        return Axes(self.offset((-1, 0)), self.offset((0, -1)))

    def __str__(self) -> str:
        return "-".join(_WORDS[each] for each in self)


_WORDS = {(1, 0): "right", (-1, 0): "left", (0, 1): "down", (0, -1): "up"}
ALL_AXES = {
    str(each): each for each in itertools.starmap(Axes, itertools.permutations(_WORDS, 2)) if np.linalg.det(each)
}
BENCHMARK, GANTRY = ALL_AXES["right-down"], ALL_AXES["left-up"]


def _misfit(flows: FloatArray, offsets: Array) -> float:
    """What one disparity map leaves unexplained of flows, (V, h, w, 2), to views at `offsets`, in pixels."""
    disparity = np.tensordot(flows, offsets / np.sum(offsets**2), ((0, 3), (0, 1)))
    return float(np.median(np.abs(flows - disparity[..., None] * offsets[:, None, None]).sum((0, 3)))) / len(flows)


def _axes_by_parallax(flows: FloatArray, steps: list[Offset], usual: Axes) -> Axes | None:
    """The axes that fit the flows best, or None if none fit.

    Of two opposites, the one whose columns run as in `usual` is given.
    """
    candidates = [each for each in ALL_AXES.values() if sum(each.column) == sum(usual.column)]
    misfits = {axes: _misfit(flows, np.array([axes.offset(each) for each in steps])) for axes in candidates}
    best = min(candidates, key=misfits.__getitem__)
    if misfits[best] > max(WORST_FIT * float(np.median(np.abs(flows).sum((0, 3)))) / len(flows), 0.5):
        return None
    return best if misfits[best] + 0.005 < CLEARLY_BETTER * misfits[usual] else usual


def _probes(star: list[Offset]) -> list[Offset]:
    """The last of `star` on each of four arms; those of the reference's row and column come first."""
    return sorted(arm_ends(star), key=lambda end: arm_of(end) % 2)[:4]


def found_axes(frames: Frames, steps: Sequence[Offset], named: Axes | None) -> Axes:
    """The axes of a grid whose frames lie `steps`, (columns, rows), from the reference.

    `named` is what the files' naming usually means, if it is a known one.
    """
    star = star_views(steps, max(VIEWS_AN_ARM, min(ring(each) for each in steps if any(each))))
    side = FLOW_SIDE * (1 if max(map(ring, star)) > 2 else 2)  # A narrow grid has less parallax to spare.
    reference = levelled_grey(frames.image(steps.index((0, 0))), side)

    def greys(chosen: list[Offset]) -> Iterator[FloatArray]:
        return in_threads(lambda step: levelled_grey(frames.image(steps.index(step)), side), chosen, "Finding the axes")

    # Optical flow loses track of wide parallax, so the outer views are used only where the inner show little.
    for probes in (_probes(star[::-1]), _probes(star)):
        flows = np.stack([flow(reference, view)[::4, ::4] for view in greys(probes)])
        if np.median(np.abs(flows).sum(3)) > ENOUGH_FLOW:
            break
    axes = _axes_by_parallax(flows, probes, named or BENCHMARK)
    if axes is None:
        note("The views do not move as those of an even, rectified grid do; the result may be meaningless.")
        return named or BENCHMARK
    if not axes == named == BENCHMARK:
        from imgfw_lightfield.reading.occlusion import occlusion_vote

        lit = {axes.offset(step): grey for step, grey in zip(star, greys(star), strict=True) if grey.any()}
        vote = occlusion_vote({(0, 0): reference} | lit) if lit else 0
        if vote < -(OVERRULING_VOTE if axes == named else CLEAR_VOTE):
            axes = axes.reversed()
        elif vote < CLEAR_VOTE and axes != named:
            note(f"No occlusion shows which side is near. If near and far are swapped, set axes to {axes.reversed()}.")
    if axes != BENCHMARK:
        note(f"The camera moves {_WORDS[axes.column]} from column to column and {_WORDS[axes.row]} from row to row.")
    return axes
