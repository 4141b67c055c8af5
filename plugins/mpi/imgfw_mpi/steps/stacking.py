"""Steps from a stack to its sharp image and depth."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from imgfw_mpi.lens_settings import f_numbers_of, varies_only_aperture
from imgfw_mpi.types.alignment import Alignment
from imgfw_sdk import Confidence, Depth, Disparity, Estimator, FocusStack, Image, InputError, note

SHIPPED_WEIGHTS = Path(__file__).parent.parent / "weights" / "default.safetensors"


@dataclass(frozen=True)
class Aligned:
    """`stack` lacks any frame that does not belong."""

    stack: FocusStack
    alignment: Alignment


class AlignStack(Estimator):
    """Bring all frames to the geometry and brightness of one, against breathing, shake and drifting light."""

    enabled: bool = Field(True, description="If false, the frames are taken as they are.")
    reference: int | None = Field(None, ge=1, description="The frame, from 1; if not set, the narrowest view.")
    reuse: Path | None = Field(None, description="An earlier run's alignment.json for the same frames.")

    @model_validator(mode="after")
    def _one_reference(self) -> Self:
        if self.reuse and self.reference:
            raise ValueError("an alignment that is reused has its own reference")
        return self

    def estimate(self, stack: FocusStack) -> Aligned:
        """The stack, whose frames are resampled as they are read."""
        from imgfw_mpi.aligning.chaining import aligned
        from imgfw_mpi.aligning.warping import warped

        if self.reference and self.reference > len(stack.frames):
            raise InputError(f"There is no frame {self.reference}; the stack has {len(stack.frames)}.")
        index = self.reference - 1 if self.reference else None
        if index is None and varies_only_aperture(stack):
            index = int(f_numbers_of(stack).argmax())
        if not self.enabled:
            alignment = Alignment.none(stack.frames, index or 0)
        elif self.reuse:
            alignment = Alignment.read(self.reuse)
            if unlisted := [name for name in stack.frames.names if name not in alignment.names]:
                note(f"Left out {', '.join(unlisted)}, which {self.reuse.name} does not list.")
        else:
            alignment = aligned(stack.frames, f_numbers_of(stack), index)
        result = warped(stack, alignment)
        note(f"The results are in the geometry of {alignment.reference}.")
        return Aligned(result, alignment)


class FuseByPyramid(Estimator):
    """Fuse aligned frames into a sharp image by a Laplacian pyramid: the fast setting."""

    def estimate(self, stack: FocusStack, alignment: Alignment | None = None) -> Image:
        """The image, encoded like the frames, with the EXIF of the alignment's reference."""
        from imgfw_mpi.stacking.fusion import fused

        return fused(stack, alignment)


@dataclass(frozen=True)
class Stacked:
    """`disparity` is in the units of the stack's focus. `depth` is metric if the focus or a rail's step is known."""

    image: Image
    disparity: Disparity
    depth: Depth
    confidence: Confidence


class FuseByNetwork(Estimator):
    """Fuse aligned frames into a sharp image that is cleaner at outlines than the pyramid's, and find its depth."""

    rail_step_mm: float | None = Field(None, gt=0, description="Gives depth in millimetres from the nearest focus.")
    weights: Path | None = Field(None, description="Your own weights, from `imgfw mpi train`.")

    def estimate(self, stack: FocusStack, alignment: Alignment | None = None) -> Stacked:
        """The results at full size."""
        from imgfw_mpi.stacking.estimation import sharp_and_depth

        return Stacked(*sharp_and_depth(stack, alignment, self.weights or SHIPPED_WEIGHTS, self.rail_step_mm))
