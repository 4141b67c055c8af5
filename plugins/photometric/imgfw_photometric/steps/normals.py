"""Steps that estimate normals."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from imgfw_photometric.types import Lights
from imgfw_sdk import Estimator, Image, LitImages, Mask, Normals

SHIPPED_WEIGHTS = Path(__file__).parent.parent / "weights" / "default.safetensors"


@dataclass(frozen=True)
class Surface:
    """`albedo` is linear, and is what each point would record if it faced an average lamp."""

    normals: Normals
    albedo: Image
    lights: Lights


class _NormalsEstimator(Estimator):
    dome_radius_mm: float | None = Field(None, gt=0, description="How far near lamps are from the image's middle.")
    width_mm: float | None = Field(None, gt=0, description="How much of the table the image spans, with near lamps.")

    @model_validator(mode="after")
    def _a_whole_dome(self) -> Self:
        if (self.dome_radius_mm is None) != (self.width_mm is None):
            raise ValueError("near lamps need both dome_radius_mm and width_mm")
        if self.dome_radius_mm and self.width_mm and self.dome_radius_mm < 0.75 * self.width_mm:
            raise ValueError("the image does not fit under a dome of that radius")
        return self

    @property
    def _lamp_distance(self) -> float | None:
        return self.dome_radius_mm / self.width_mm if self.dome_radius_mm and self.width_mm else None


class NetworkNormals(_NormalsEstimator):
    """Estimate normals and albedo with the per-pixel network, which copes with gloss and shadows."""

    weights: Path | None = Field(None, description="Your own weights, from `imgfw photometric train`.")

    def estimate(self, images: LitImages, mask: Mask | None = None) -> Surface:
        """The surface at full size."""
        from imgfw_photometric.estimation import network_method, shape_of

        return Surface(*shape_of(images, mask, network_method(self.weights or SHIPPED_WEIGHTS), self._lamp_distance))


class LeastSquaresNormals(_NormalsEstimator):
    """Estimate normals and albedo by robust least squares: the fast setting, good for matte things."""

    def estimate(self, images: LitImages, mask: Mask | None = None) -> Surface:
        """The surface at full size."""
        from imgfw_photometric.estimation import least_squares, shape_of

        return Surface(*shape_of(images, mask, least_squares, self._lamp_distance))
