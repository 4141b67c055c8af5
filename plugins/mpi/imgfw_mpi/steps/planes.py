"""Steps that make planes, and photograph them."""

from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from imgfw_mpi.lens_settings import focus_of, is_directed
from imgfw_mpi.types.planes import MOST_PLANES, Planes
from imgfw_sdk import Depth, Disparity, Estimator, FocusStack, Image, InputError
from imgfw_sdk.trial import as_list

MOST_PIXELS = 1_000_000_000  # Of all planes together.
Share = Annotated[float, Field(ge=0, le=1)]


class MakePlanes(Estimator):
    """Slice a sharp image into planes by its disparity or depth. With its stack, they blur as that lens did."""

    count: int = Field(16, ge=2, le=MOST_PLANES, description="How many planes.")
    longest_side: int = Field(2048, ge=16, description="Larger images are shrunk to this.")

    def estimate(self, image: Image, depth: Disparity | Depth, stack: FocusStack | None = None) -> Planes:
        """The planes."""
        from imgfw_mpi.layering.building import planes_of

        height, width, _ = image.pixels.shape
        if self.count * height * width * min(1, self.longest_side / max(height, width)) ** 2 > MOST_PIXELS:
            raise InputError(f"The planes would have over {MOST_PIXELS:,} pixels. Lower count or longest_side.")
        return planes_of(image, depth, stack, self.count, self.longest_side)


class FitPlanes(Estimator):
    """Fit planes to one image or a stack by gradient descent: from noise, or from the planes given."""

    count: int = Field(2, ge=1, le=MOST_PLANES, description="How many planes, at even steps over the stack's focus.")
    positions: (
        Annotated[tuple[float, ...], BeforeValidator(as_list), Field(min_length=1, max_length=MOST_PLANES)] | None
    ) = Field(None, description="Or where they lie, in the units of the focus.")
    blur_px: float | None = Field(None, gt=0, description="The widest aperture's radius a unit of focus; else fitted.")
    steps: int = Field(600, ge=1, description="Steps of descent.")
    longest_side: int = Field(384, ge=16, description="Larger images are shrunk to this.")
    seed: int = Field(0, ge=0, description="Seeds the noise, and the order of the frames.")

    def estimate(self, stack: FocusStack, start: Planes | None = None) -> Planes:
        """The planes. A `start` brings its own positions and blur."""
        from imgfw_mpi.layering.building import noise_planes, shrunk
        from imgfw_mpi.layering.fitting import fitted_planes

        if not is_directed(stack) and len(stack.frames) > 1:
            raise InputError("A fit needs each frame's focus, or at least --set scene.order=near_first or far_first.")
        focus = focus_of(stack)
        if not (start or self.positions or np.ptp(focus)):
            raise InputError('The frames have one focus, so the planes need "positions".')
        positions = np.sort(self.positions) if self.positions else np.linspace(focus.min(), focus.max(), self.count)
        first = (
            shrunk(start, self.longest_side)
            if start
            else noise_planes(stack, positions, self.blur_px, self.longest_side, self.seed)
        )
        return fitted_planes(stack, first, self.steps, start is None, self.blur_px is None, self.seed)


class RenderPlanes(Estimator):
    """Photograph planes at any focus and f-number, from a little to one side if you like."""

    focus_at: Annotated[tuple[Share, Share], BeforeValidator(as_list)] = Field(
        (0.5, 0.5), description="The point to have sharp, as shares of the width and height."
    )
    focus: float | None = Field(None, description="Or the focus in the planes' unit; larger is nearer.")
    distance_m: float | None = Field(None, gt=0, description="Or its distance, if the planes are metric.")
    f_number: float | None = Field(None, gt=0, description="If not set, that of the planes.")
    viewpoint: Annotated[tuple[float, float], BeforeValidator(as_list)] = Field(
        (0, 0), description="Right and down, in radii of the aperture at the planes' f-number."
    )
    highlights: float = Field(6, ge=1, description="How much brighter than white clipped pixels were.")

    @model_validator(mode="after")
    def _one_focus(self) -> Self:
        if self.focus is not None and self.distance_m:
            raise ValueError('give "focus" or "distance_m", not both')
        return self

    def estimate(self, planes: Planes) -> Image:
        """The picture, encoded like the layers."""
        from imgfw_mpi.layering.rendering import photographed

        if self.distance_m and planes.unit != "1/m":
            raise InputError('These planes have no real distances. Focus with "focus_at" or "focus".')
        focus = 1 / self.distance_m if self.distance_m else self.focus
        if focus is None:
            seen = planes.seen_positions(max(1, min(planes.layers.shape[1:3]) // 128))
            x, y = (round(share * (side - 1)) for share, side in zip(self.focus_at, seen.shape[::-1], strict=True))
            focus = float(np.median(seen[max(0, y - 1) : y + 2, max(0, x - 1) : x + 2]))
        return planes.picture(
            photographed(planes, focus, self.f_number or planes.f_number, self.viewpoint, self.highlights)
        )
