"""Steps from disparity to depth to points."""

import numpy as np
from pydantic import Field

from imgfw.errors import InputError
from imgfw.steps import Estimator
from imgfw_sdk.arrays import quantised
from imgfw_sdk.projection import depth_from_disparity, points_from_depth
from imgfw_sdk.transfer import linear_to_srgb
from imgfw_sdk.types.geometry import Camera, PointCloud
from imgfw_sdk.types.image import Image
from imgfw_sdk.types.maps import Confidence, Depth, Disparity, require_same_size


class DepthFromDisparity(Estimator):
    """Turn disparity into depth in metres."""

    def estimate(self, disparity: Disparity, camera: Camera) -> Depth:
        """Depth, with no value where disparity puts a point past infinity."""
        if disparity.unit != "px":
            raise InputError("Metric depth needs disparity in pixels, but this disparity is relative.")
        return Depth(depth_from_disparity(disparity.values, camera))


class PointsFromDepth(Estimator):
    """Turn a depth map and its image into a coloured point cloud."""

    least_confidence: float = Field(0, ge=0, le=1, description="Pixels of lower confidence are left out.")

    def estimate(self, depth: Depth, camera: Camera, image: Image, confidence: Confidence | None = None) -> PointCloud:
        """One point for each pixel that has a depth."""
        if depth.unit != "m":
            raise InputError("A point cloud needs metres from the camera, but this depth is relative.")
        require_same_size(depth=depth.values, image=image.pixels)
        kept = np.isfinite(depth.values)
        if confidence is not None:
            require_same_size(depth=depth.values, confidence=confidence.values)
            kept &= ~(confidence.values < self.least_confidence)
        is_ready = image.encoding == "srgb" and image.pixels.dtype == np.uint8
        colours = image.pixels if is_ready else quantised(linear_to_srgb(image.linear()), 8)
        points = points_from_depth(depth.values, camera)
        return PointCloud(points[kept], np.broadcast_to(colours, points.shape)[kept])
