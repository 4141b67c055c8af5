"""Cameras and points in space."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from imgfw.data import Data, Panel
from imgfw_sdk.arrays import Array, FloatArray
from imgfw_sdk.pictures import photo_panel
from imgfw_sdk.types.formats import extension_for


@dataclass(frozen=True)
class Camera(Data):
    """A pinhole camera. `centre_px` is (x, y), where the top left pixel's middle is (0, 0).

    One of an array also has the spacing of neighbouring views, and the distance at which their
    disparity is zero.
    """

    focal_length_px: float
    centre_px: tuple[float, float]
    baseline_m: float | None = None
    focus_distance_m: float = float("inf")
    pixel_aspect: float = 1.0
    """The focal length in y over `focal_length_px`, the one in x."""


@dataclass(frozen=True, eq=False)
class PointCloud(Data):
    """`points` is (N, 3) in metres: x right, y up, z towards the camera, which is at the origin.

    `colours` is (N, 3), 8-bit sRGB.
    """

    points: FloatArray
    colours: Array

    formats = (".ply",)

    def save(self, path: Path | str) -> None:
        """Write binary PLY."""
        extension_for(self, path)
        vertices = np.empty(len(self.points), [("point", "<f4", 3), ("colour", "u1", 3)])
        vertices["point"], vertices["colour"] = self.points, self.colours
        head = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
        head += [f"property float {axis}" for axis in "xyz"]
        head += [f"property uchar {colour}" for colour in ("red", "green", "blue")]
        Path(path).write_bytes("\n".join([*head, "end_header\n"]).encode() + vertices.tobytes())

    def view(self) -> list[Panel]:
        """The points from 25° to one side."""
        if not len(self.points):
            return []
        every = -(-len(self.points) // 500_000)
        x, y, z = self.points[::every].T
        cos, sin = np.cos(np.radians(25)), np.sin(np.radians(25))
        screen = np.stack([-y, x * cos - z * sin])
        low, high = np.percentile(screen[:, :: len(x) // 5000 + 1], (1, 99), axis=1)
        side = int(np.clip(0.9 * np.sqrt(len(x)), 32, 640))
        span = 1.15 * max(high - low) or 1
        row, column = (((screen.T - (low + high) / 2) / span + 0.5) * side).clip(-1, side).astype(int).T + 1
        far_first = np.argsort(x * sin + z * cos)
        canvas = np.full((side + 2, side + 2, 3), 24, np.uint8)
        canvas[row[far_first], column[far_first]] = self.colours[::every][far_first]
        return [photo_panel(canvas[1:-1, 1:-1], "srgb", f"{len(self.points):,} points, seen from 25° to the right")]
