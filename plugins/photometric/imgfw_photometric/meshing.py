"""A textured mesh from a height map."""

import math

import numpy as np

from imgfw_photometric.types import Mesh
from imgfw_sdk import Camera, Image
from imgfw_sdk.arrays import FloatArray, quantised
from imgfw_sdk.pictures import fitted, thinned
from imgfw_sdk.projection import points_from_depth
from imgfw_sdk.transfer import linear_to_srgb

TEXTURE_SIDE = 4096


def displayable(albedo: Image, side: int) -> Image:
    """An albedo, whose scale is the exposure's, as bright 8-bit RGB of at most `side` pixels."""
    light = fitted(albedo.linear(), side)
    sample = thinned(light)
    white = float(np.percentile(sample[sample > 0], 99)) / 0.8 if (sample > 0).any() else 1
    return Image(quantised(linear_to_srgb(light / white), 8).repeat(3 // light.shape[2], 2))


def surface_points(
    heights: FloatArray, pixel_size: float, camera: Camera | None, distance: float, every: int
) -> FloatArray:
    """Every n-th pixel's place in space, (h, w, 3). With a camera, the lowest point lies `distance` from it."""
    heights = heights[::every, ::every]
    if camera:
        centre = camera.centre_px[0] / every, camera.centre_px[1] / every
        thinner = Camera(camera.focal_length_px / every, centre, pixel_aspect=camera.pixel_aspect)
        return points_from_depth(distance - heights, thinner) + np.array([0, 0, distance], np.float32)
    rows, columns = np.indices(heights.shape, np.float32) * (every * pixel_size)
    return np.stack([columns - columns.mean(), rows.mean() - rows, heights], -1)


def spacing(heights: FloatArray, most_vertices: int) -> int:
    """Every how many pixels a vertex goes."""
    return max(1, math.ceil(math.sqrt(np.isfinite(heights).sum() / most_vertices)))


def mesh_of(points: FloatArray, every: int, albedo: Image) -> Mesh:
    """Two triangles for each square of four `points`, (h, w, 3), that all have a value."""
    inside = np.isfinite(points[..., 2])
    index = np.cumsum(inside).reshape(inside.shape) - 1
    corners = np.s_[:-1, :-1], np.s_[1:, :-1], np.s_[1:, 1:], np.s_[:-1, 1:]  # Anticlockwise, from the camera.
    whole = np.logical_and.reduce([inside[each] for each in corners])
    squares = np.stack([index[each][whole] for each in corners], 1)
    (rows, columns), (height, width, _) = np.nonzero(inside), albedo.pixels.shape
    uv = np.stack([(columns * every + 0.5) / width, 1 - (rows * every + 0.5) / height], 1)
    return Mesh(points[inside], squares[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), uv, displayable(albedo, TEXTURE_SIDE))
