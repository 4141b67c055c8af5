"""Steps that make planes, and photograph them."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from imgfw_mpi.lens_settings import focus_of, is_directed
from imgfw_mpi.types.layers import MOST_PIXELS
from imgfw_mpi.types.planes import MOST_PLANES, Planes
from imgfw_sdk import Confidence, Depth, Disparity, Estimator, FocusStack, Image, InputError
from imgfw_sdk.trial import as_list

Share = Annotated[float, Field(ge=0, le=1)]
Positions = Annotated[tuple[float, ...], BeforeValidator(as_list), Field(min_length=1, max_length=MOST_PLANES)]


class MakePlanes(Estimator):
    """Slice a sharp image into planes by its disparity or depth, in any unit.

    With its stack, they blur as that lens did. With a confidence, unsure pixels take the depth of like ones near them.
    """

    count: int = Field(16, ge=2, le=MOST_PLANES, description="How many planes.")
    longest_side: int = Field(2048, ge=16, description="Larger images are shrunk to this.")
    blur_px: float | None = Field(
        None, gt=0, description="The blur's radius a unit of disparity; for a light field, the aperture in views."
    )

    def estimate(
        self,
        image: Image,
        depth: Disparity | Depth,
        stack: FocusStack | None = None,
        confidence: Confidence | None = None,
    ) -> Planes:
        """The planes."""
        from imgfw_mpi.layering.building import planes_of

        height, width, _ = image.pixels.shape
        if self.count * height * width * min(1, self.longest_side / max(height, width)) ** 2 > MOST_PIXELS:
            raise InputError(f"The planes would have over {MOST_PIXELS:,} pixels. Lower count or longest_side.")
        return planes_of(image, depth, confidence, stack, self.blur_px, self.count, self.longest_side)


class FitPlanes(Estimator):
    """Fit planes to one image or a stack by gradient descent: from noise, or from the planes given."""

    count: int = Field(2, ge=1, le=MOST_PLANES, description="How many planes, at even steps over the stack's focus.")
    positions: Positions | None = Field(None, description="Or where they lie, in the units of the focus.")
    blur_px: float | None = Field(None, gt=0, description="The widest aperture's radius a unit of focus; else fitted.")
    steps: int = Field(600, ge=1, description="Steps of descent.")
    longest_side: int = Field(384, ge=16, description="Larger images are shrunk to this.")
    seed: int = Field(0, ge=0, description="Seeds the noise, and the order of the frames.")

    def estimate(self, stack: FocusStack, start: Planes | None = None) -> Planes:
        """The planes. A `start` brings its own positions and blur."""
        from imgfw_mpi.layering.fitting import fitted_planes
        from imgfw_mpi.layering.starts import noise_planes, shrunk

        if not is_directed(stack) and len(stack.frames) > 1:
            raise InputError("A fit needs each frame's focus, or at least --set scene.order=near_first or far_first.")
        focus = focus_of(stack)
        if not (start or self.positions or np.ptp(focus)):
            raise InputError('The frames have one focus, so the planes need "positions".')
        positions = np.sort(self.positions) if self.positions else np.linspace(focus.min(), focus.max(), self.count)
        side = self.longest_side
        first = shrunk(start, side) if start else noise_planes(stack, positions, self.blur_px, side, self.seed)
        return fitted_planes(stack, first, self.steps, start is None, self.blur_px is None, self.seed)


class RenderPlanes(Estimator):
    """Photograph planes at any focus and f-number, from a little to one side if you like."""

    focus_at: Annotated[tuple[Share, Share], BeforeValidator(as_list)] | None = Field(
        None, description="The point to have sharp, as shares of the width and height; else the nearest central thing."
    )
    focus: float | None = Field(None, description="Or the focus in the planes' unit; larger is nearer.")
    distance_m: float | None = Field(None, gt=0, description="Or its distance, if the planes are metric.")
    f_number: float | None = Field(None, gt=0, description="If not set, that of the planes.")
    blur: float | None = Field(
        None, ge=0, le=0.1, description="Or the widest blur's radius, as a share of the picture's length: try 0.015."
    )
    sharp_depth: Share = Field(0, description="The share of the scene's depth, each side of the focus, to keep sharp.")
    viewpoint: Annotated[tuple[float, float], BeforeValidator(as_list)] = Field(
        (0, 0), description="Right and down, in radii of the aperture at the planes' f-number."
    )
    highlights: float = Field(6, ge=1, description="How much brighter than white clipped pixels were.")

    @model_validator(mode="after")
    def _each_said_once(self) -> Self:
        if sum(each is not None for each in (self.focus_at, self.focus, self.distance_m)) > 1:
            raise ValueError('give only one of "focus_at", "focus" and "distance_m"')
        if self.f_number and self.blur is not None:
            raise ValueError('give "f_number" or "blur", not both')
        return self

    def estimate(self, planes: Planes) -> Image:
        """The picture, encoded like the layers."""
        from imgfw_mpi.layering.rendering import photographed, plane_radii

        if self.distance_m and planes.unit != "1/m":
            raise InputError('These planes have no real distances. Focus with "focus_at" or "focus".')
        focus = 1 / self.distance_m if self.distance_m else self.focus
        focus = planes.position_at(self.focus_at) if focus is None else focus
        radii = plane_radii(planes, focus, self.f_number or planes.f_number, self.sharp_depth, self.blur)
        shifts = np.outer((focus - planes.positions) * planes.blur_px, self.viewpoint)
        return planes.picture(photographed(planes, radii, shifts, self.highlights))


@dataclass(frozen=True)
class Flattened:
    """`disparity` is in the planes' unit if that is pixels, and otherwise relative."""

    image: Image
    disparity: Disparity


class FlattenPlanes(Estimator):
    """Look at planes through a pinhole: their sharp image and its disparity."""

    def estimate(self, planes: Planes) -> Flattened:
        """Both at the planes' size."""
        from imgfw_mpi.layering.rendering import photographed

        light = photographed(planes, np.zeros_like(planes.positions))
        unit: Literal["px", "relative"] = "px" if planes.unit == "px" else "relative"
        return Flattened(planes.picture(light), Disparity(planes.seen_positions(), unit))
