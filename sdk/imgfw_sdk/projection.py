"""From disparity to depth, and from depth to points."""

import numpy as np

from imgfw.errors import InputError
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.types.geometry import Camera


def depth_from_disparity(disparity: FloatArray, camera: Camera) -> FloatArray:
    """Depth in metres, (H, W), from disparity in pixels between neighbouring views."""
    if camera.baseline_m is None:
        raise InputError("Depth from disparity needs a camera with a baseline.")
    nearness = disparity / (camera.baseline_m * camera.focal_length_px) + 1 / camera.focus_distance_m
    # What seems to lie at or past infinity has no depth.
    return np.divide(1, nearness, out=np.full_like(nearness, np.nan), where=nearness > 0)


def points_from_depth(depth: FloatArray, camera: Camera) -> FloatArray:
    """Each pixel's place in space, (H, W, 3): x right, y up, z towards the camera."""
    rows, columns = np.indices(depth.shape, np.float32)
    pixel_size = depth / camera.focal_length_px
    x, y = (columns - camera.centre_px[0]) * pixel_size, (camera.centre_px[1] - rows) * pixel_size / camera.pixel_aspect
    return np.stack([x, y, -depth], -1)
