"""Steps that make new pictures from a light field."""

from typing import Literal

import numpy as np
from pydantic import Field

from imgfw_lightfield.steps.parameters import Span
from imgfw_sdk import ComputedFrames, Disparity, Estimator, FocusStack, Image, InputError, LightField
from imgfw_sdk.pictures import usual_range


class _SyntheticLens(Estimator):
    aperture: float | None = Field(None, ge=0, description="Radius in view spacings; 0 is a pinhole, unset the widest.")


class Refocus(_SyntheticLens):
    """Photograph the light field again, at any focus and aperture."""

    disparity: float = Field(0, description="The disparity to have sharp, in pixels; larger is nearer.")

    def estimate(self, light_field: LightField) -> Image:
        """The picture, encoded like the views."""
        from imgfw_lightfield.rendering import refocused

        return refocused(light_field, [self.disparity], self.aperture)[0]


class MakeFocusStack(_SyntheticLens):
    """Make a focus stack, from far to near in even steps of disparity."""

    frames: int = Field(10, ge=2, le=200, description="How many frames.")
    span: Span | None = Field(None, description="The first and last focus; if not set, the range of `disparity`.")

    def estimate(self, light_field: LightField, disparity: Disparity | None = None) -> FocusStack:
        """The stack, with each frame's focus in pixels of disparity."""
        from imgfw_lightfield.rendering import refocused

        span = self.span or (disparity and disparity.unit == "px" and usual_range(disparity.values))
        if not span:
            raise InputError('A focus stack needs the parameter "span", or a disparity in pixels under "from".')
        focus = np.linspace(span[0], span[1], self.frames)
        images = refocused(light_field, focus.tolist(), self.aperture)
        return FocusStack(ComputedFrames(images.__getitem__, len(images)), focus, "px")


class EpipolarImage(Estimator):
    """Show an epipolar-plane image (EPI), in which the slope of a line is its disparity."""

    along: Literal["row", "column"] = Field("row", description="Cut through the views' rows or their columns.")
    at: int | None = Field(None, ge=0, description="The row or column of pixels, from 0; the middle one if not set.")
    stretch: int = Field(8, ge=1, le=64, description="Rows of the picture for each view.")

    def estimate(self, light_field: LightField) -> Image:
        """The picture."""
        from imgfw_lightfield.rendering import epipolar_image

        return epipolar_image(light_field, self.along, self.at, self.stretch)
