"""Steps that estimate normals."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from imgfw_photometric.scene import NEAREST_LAMPS
from imgfw_photometric.types import Lights
from imgfw_sdk import Estimator, Image, LitImages, Mask, Normals

SHIPPED = Path(__file__).parent.parent / "weights"
_OWN = "Your own weights for {}, from `imgfw photometric train`."


@dataclass(frozen=True)
class Surface:
    """`albedo` is linear, and is what each point would record if it faced an average lamp."""

    normals: Normals
    albedo: Image
    lights: Lights


class _NormalsEstimator(Estimator):
    ignore_lights: bool = Field(False, description="Find the lights from the images even if they are known.")
    refine_lights: bool = Field(True, description="Refine found lights, and listed ones of unknown strength.")
    hollow: bool = Field(False, description="Turn found lights round, for a relief that came out inside out.")
    light_weights: Path | None = Field(None, description=_OWN.format("the light network"))
    dome_radius_mm: float | None = Field(None, gt=0, description="How far near lamps are from the image's middle.")
    width_mm: float | None = Field(None, gt=0, description="How much of the table the whole image spans.")
    grey_card: Path | None = Field(None, description="A folder of a flat grey card under each of the near lamps.")

    @model_validator(mode="after")
    def _a_whole_dome(self) -> Self:
        if (self.dome_radius_mm is None) != (self.width_mm is None):
            raise ValueError("near lamps need both dome_radius_mm and width_mm")
        if self.dome_radius_mm and self.width_mm and self.dome_radius_mm < NEAREST_LAMPS * self.width_mm:
            raise ValueError("the image does not fit under a dome of that radius")
        return self

    def _surface(
        self, images: LitImages, mask: Mask | None, pixels: Path | None = None, cells: Path | None = None
    ) -> Surface:
        from imgfw_photometric.estimation import shape_of
        from imgfw_photometric.lighting.calibration import Setup
        from imgfw_photometric.reading.scenes import read_card

        distance = self.dome_radius_mm / self.width_mm if self.dome_radius_mm and self.width_mm else None
        card = read_card(self.grey_card, images.frames) if self.grey_card else None
        weights = self.light_weights or SHIPPED / "lights.safetensors", SHIPPED / "pixels.safetensors"
        setup = Setup(*weights, self.refine_lights, self.hollow, distance, card)
        given = LitImages(images.frames) if self.ignore_lights else images
        return Surface(*shape_of(given, mask, setup, pixels, cells))


class NetworkNormals(_NormalsEstimator):
    """Estimate normals and albedo with the per-pixel network, which copes with gloss and shadows.

    Lights that are not known are found from the images.
    """

    weights: Path | None = Field(None, description=_OWN.format("the per-pixel network"))

    def estimate(self, images: LitImages, mask: Mask | None = None) -> Surface:
        """The surface at full size."""
        return self._surface(images, mask, pixels=self.weights or SHIPPED / "pixels.safetensors")


class LeastSquaresNormals(_NormalsEstimator):
    """Estimate normals and albedo by robust least squares: the fast setting, good for matte things."""

    def estimate(self, images: LitImages, mask: Mask | None = None) -> Surface:
        """The surface at full size."""
        return self._surface(images, mask)


class CellNormals(_NormalsEstimator):
    """Estimate normals with the normal network of Sarno et al. (WACV 2022), which is built from searched cells."""

    weights: Path | None = Field(None, description=_OWN.format("the normal network"))

    def estimate(self, images: LitImages, mask: Mask | None = None) -> Surface:
        """The surface at full size."""
        return self._surface(images, mask, cells=self.weights or SHIPPED / "normals.safetensors")
