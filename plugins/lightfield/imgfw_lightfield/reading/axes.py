"""Which way a grid's rows and columns run, found from the views.

Parallax gives the axes up to one sign: reversing both looks just like a scene turned inside out.
Occlusion settles that, since only the farther side of an edge is ever hidden.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from imgfw_lightfield.grid import VIEWS_AN_ARM, Offset, arm_of, ring, star_views
from imgfw_lightfield.thumbnails import flow, levelled_grey
from imgfw_sdk import Frames, in_threads, note
from imgfw_sdk.arrays import Array, FloatArray

CLEARLY_BETTER = 0.7  # A fit must leave this share of the named axes' misfit, or less, to overrule them.
CLEAR_VOTE = 0.08  # The `occlusion_vote` that settles near and far where the names say nothing,
OVERRULING_VOTE = 0.3  # and the one that overrules the gantry's naming, whose scenes differ in their axes.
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


def _axes_by_parallax(flows: FloatArray, steps: list[Offset], usual: Axes) -> Axes:
    """The axes that fit the flows best. Of two opposites, the one whose columns run as `usual` is given."""
    candidates = [each for each in ALL_AXES.values() if sum(each.column) == sum(usual.column)]
    misfits = {axes: _misfit(flows, np.array([axes.offset(each) for each in steps])) for axes in candidates}
    best = min(candidates, key=misfits.__getitem__)
    parallax = float(np.median(np.abs(flows).sum((0, 3)))) / len(flows)
    if misfits[best] > max(WORST_FIT * parallax, 0.5):
        note("The views do not move as those of an even, rectified grid do; the result may be meaningless.")
    return best if misfits[best] + 0.005 < CLEARLY_BETTER * misfits[usual] else usual


def found_axes(frames: Frames, steps: Sequence[Offset], named: Axes | None) -> Axes:
    """The axes of a grid whose frames lie `steps`, (columns, rows), from the reference.

    `named` is what the files' naming usually means, if it is a known one.
    """
    star = star_views(steps, max(VIEWS_AN_ARM, min(ring(each) for each in steps if any(each))))
    # Four views are enough for parallax: the outermost in the reference's row and column, if they exist.
    ends = {arm_of(each): each for each in star}
    probes = [ends[arm] for arm in sorted(ends, key=lambda arm: arm % 2)[:4]]

    def greys(chosen: list[Offset]) -> Iterator[FloatArray]:
        return in_threads(lambda step: levelled_grey(frames.image(steps.index(step))), chosen, "Finding the axes")

    reference, *views = greys([(0, 0), *probes])
    flows = np.stack([flow(reference, view)[::4, ::4] for view in views])
    axes = _axes_by_parallax(flows, probes, named or BENCHMARK)
    if not axes == named == BENCHMARK:
        from imgfw_lightfield.reading.occlusion import occlusion_vote

        vote = occlusion_vote({(0, 0): reference} | dict(zip(map(axes.offset, star), greys(star), strict=True)))
        if vote < -(OVERRULING_VOTE if axes == named else CLEAR_VOTE):
            axes = axes.reversed()
        elif vote < CLEAR_VOTE and axes != named:
            note(f"No occlusion shows which side is near. If near and far are swapped, set axes to {axes.reversed()}.")
    if axes != BENCHMARK:
        note(f"The camera moves {_WORDS[axes.column]} from column to column and {_WORDS[axes.row]} from row to row.")
    return axes
