"""Steps that score planes and predicted frames."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from imgfw_mpi.lens_settings import f_numbers_of, focus_of, is_directed
from imgfw_mpi.types.planes import Planes
from imgfw_sdk import Estimator, Evaluator, Figures, FocusStack, Image, InputError, note
from imgfw_sdk.arrays import unit_range
from imgfw_sdk.metrics import psnr


class ScorePlanes(Evaluator):
    """Score planes against true ones: the intersection over the union of where those in front are over half opaque."""

    def evaluate(self, estimate: Planes, truth: Planes) -> Figures:
        """The figure."""
        if estimate.layers.shape != truth.layers.shape:
            raise InputError("The planes differ from the true ones in size or in number.")
        found, true = (unit_range(np.array(each.layers)[1:, ..., 3]) > 0.5 for each in (estimate, truth))
        return {"alpha_iou": float((found & true).sum() / max(1, (found | true).sum()))}


@dataclass(frozen=True)
class Split:
    """`left_out` has the frames at one focus, and `stack` all the others."""

    stack: FocusStack
    left_out: FocusStack


class LeaveOut(Estimator):
    """Take the frames at one focus out of a stack, to test a fit by."""

    step: int | None = Field(None, ge=1, description="Which focus, from 1 at the far end; if not set, the middle one.")

    def estimate(self, stack: FocusStack) -> Split:
        """The two parts."""
        if not is_directed(stack):
            note("The frames were taken to go from near to far. If not, add --set scene.order=far_first.")
            stack = replace(stack, focus=1 - focus_of(stack), focus_unit="relative")
        steps = np.unique(focus_of(stack))
        if len(steps) < max(2, step := self.step or (len(steps) + 1) // 2):
            raise InputError(f"The stack has {len(steps)} settings of focus, so number {step} cannot be left out.")
        is_out = focus_of(stack) == steps[step - 1]
        return Split(stack.subset(np.flatnonzero(~is_out).tolist()), stack.subset(np.flatnonzero(is_out).tolist()))


@dataclass(frozen=True)
class Prediction:
    """`image` is the prediction of the first frame."""

    figures: Figures
    image: Image


class ScoreFrames(Evaluator):
    """Score how well planes predict frames: the mean PSNR in decibels.

    Given the stack that the planes came from, the prediction draws on the neighbouring frames too, and is set beside
    their plain mean.
    """

    border: int = Field(15, ge=0, description="Pixels left out at each edge.")

    def evaluate(self, planes: Planes, truth: FocusStack, stack: FocusStack | None = None) -> Prediction:
        """The figures, and a predicted frame."""
        from imgfw_mpi.layering.prediction import predicted
        from imgfw_mpi.layering.rendering import photographed, plane_radii
        from imgfw_sdk.pyramids import resized

        rows, images = [], list[Image]()
        for index, (focus, f_number) in enumerate(zip(focus_of(truth), f_numbers_of(truth), strict=True)):
            radii = plane_radii(planes, focus, f_number)
            lights = predicted(planes, focus, f_number, stack) if stack else [photographed(planes, radii)]
            true = resized(truth.frames.image(index).linear(), lights[0].shape)
            rows.append([psnr(each, true, self.border) for each in lights])
            images = images or [planes.picture(lights[0])]
        return Prediction(dict(zip(("psnr", "neighbours_psnr"), np.mean(rows, 0).tolist(), strict=False)), images[0])
