"""Steps from normals to things to look at."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from imgfw_photometric.types import Height, Mesh, Relighting
from imgfw_sdk import Camera, Estimator, Image, InputError, Mask, Normals
from imgfw_sdk.pictures import thinned
from imgfw_sdk.types.maps import require_same_size


@dataclass(frozen=True)
class Shape:
    """There is a mesh if an albedo was given for its texture."""

    height: Height
    mesh: Mesh | None


class IntegrateNormals(Estimator):
    """Turn normals into a height map and a textured mesh, keeping steps in depth.

    The view is orthographic, or in perspective if a camera is given.
    """

    pixel_size_mm: float | None = Field(None, gt=0, description="A pixel's width at the object's median depth.")
    most_vertices: int = Field(250_000, ge=100, description="The mesh is thinned to no more than about this.")

    def estimate(
        self, normals: Normals, albedo: Image | None = None, mask: Mask | None = None, camera: Camera | None = None
    ) -> Shape:
        """Heights in millimetres and a mesh in metres, or both in pixel widths if no size is given."""
        from imgfw_photometric.integration import integrated
        from imgfw_photometric.meshing import mesh_of, spacing, surface_points

        values, pixel_size = normals.values, self.pixel_size_mm or 1
        if mask:
            require_same_size(normals=values, mask=mask.values)
            values = np.where(mask.values[..., None], values, np.float32(np.nan))
        if not np.isfinite(values).any():
            raise InputError("There are no normals to integrate.")
        field = integrated(values, camera)
        depth = camera.focal_length_px * np.exp(np.nanmedian(field) - field) if camera else -field
        farthest = float(np.nanmax(depth)) * pixel_size
        height = Height(farthest - depth * pixel_size, "mm" if self.pixel_size_mm else "px")
        if albedo is None:
            return Shape(height, None)
        require_same_size(normals=values, albedo=albedo.pixels)
        every = spacing(height.values, self.most_vertices)
        points = surface_points(height.values, pixel_size, camera, farthest, every)
        return Shape(height, mesh_of(points / (1000 if self.pixel_size_mm else 1), every, albedo))


class Relight(Estimator):
    """Put a viewer in the report, in which one drags the light."""

    def estimate(self, normals: Normals, albedo: Image) -> Relighting:
        """What the viewer needs, at the report's size."""
        from imgfw_photometric.meshing import displayable

        require_same_size(normals=normals.values, albedo=albedo.pixels)
        small = Image(thinned(albedo.pixels), albedo.encoding)
        return Relighting(Normals(thinned(normals.values)), displayable(small, max(small.pixels.shape)))
