"""How one frame's pixels lie in another: an affine map, after a change of the lens's radial distortion."""

from typing import NamedTuple

import cv2
import numpy as np

from imgfw_sdk.arrays import Array, FloatArray

BENDS = 3
GRID = 8  # Pixels between the points at which a bend is computed.


class Warp(NamedTuple):
    """A point r half-diagonals from the middle moves outwards by the share `bend` · (r², r⁴, r⁶), then by `matrix`."""

    matrix: FloatArray = np.eye(3)
    bend: FloatArray = np.zeros(BENDS)

    def after(self, first: "Warp") -> "Warp":
        """Both warps. Bends are slight, so they add."""
        return Warp(self.matrix @ first.matrix, self.bend + first.bend)

    def inverse(self) -> "Warp":
        """The way back."""
        return Warp(np.linalg.inv(self.matrix), -self.bend)

    def _moves(self, shape: tuple[int, ...], x: FloatArray, y: FloatArray) -> FloatArray:
        right, down = x - (shape[1] - 1) / 2, y - (shape[0] - 1) / 2
        share = np.polyval([*self.bend[::-1], 0], 4 * (right**2 + down**2) / (shape[0] ** 2 + shape[1] ** 2))
        return np.asarray(np.dstack([x + share * right, y + share * down]) @ self.matrix[:2, :2].T + self.matrix[:2, 2])

    def largest_move(self, shape: tuple[int, ...]) -> float:
        """In pixels, along either axis."""
        x, y = np.meshgrid(np.linspace(0, shape[1], 5), np.linspace(0, shape[0], 5))
        return float(np.abs(self._moves(shape, x, y) - np.dstack([x, y])).max())

    def pulled(self, pixels: Array, method: int, outside: float | None = None) -> Array:
        """The second frame's `pixels` in the first's geometry. What they do not cover is `outside`, or their edge."""
        (height, width), fill = pixels.shape[:2], (outside or 0,) * 4
        border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
        if not self.bend.any():
            flags = method | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(pixels, self.matrix[:2], (width, height), None, flags, border, fill)
        x, y = np.meshgrid(*((np.arange(-1, side // GRID + 2) + 0.5) * GRID - 0.5 for side in (width, height)))
        places = cv2.resize(self._moves(pixels.shape, x, y).astype(np.float32), None, fx=GRID, fy=GRID)
        return cv2.remap(pixels, places[GRID : GRID + height, GRID : GRID + width], None, method, None, border, fill)
