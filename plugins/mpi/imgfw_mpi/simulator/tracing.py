"""Photographs of layers, as the mean of pinhole views from points all over the aperture."""

import cv2
import numpy as np
from scipy import fft

from imgfw_mpi.aperture import aperture_points
from imgfw_mpi.simulator.layers import OVER, Layer
from imgfw_sdk.arrays import FloatArray

GHOST_SPACING = 1.8  # Pixels between neighbouring views' images of the most blurred point.
FEWEST_VIEWS, MOST_VIEWS = 120, 1200


def seen_from(layer: Layer, point: FloatArray) -> FloatArray:
    """The layer from `point` on the aperture. It is flat, so the parallax is an affine map."""
    size = len(layer.rgba) // OVER
    linear = np.eye(2) - np.outer(point, layer.slant)
    offset = (size - 1) / 2 - point * layer.disparity - linear @ np.full(2, (len(layer.rgba) - 1) / 2 / OVER)
    matrix = np.column_stack([linear / OVER, offset])
    return np.asarray(cv2.warpAffine(layer.rgba, matrix, (size, size), borderMode=cv2.BORDER_REFLECT))


def pinhole_view(layers: list[Layer], point: FloatArray) -> FloatArray:
    """Linear RGB, (size, size, 3), from `point`, (x, y), on the unit aperture."""
    light = seen_from(layers[0], point)
    for layer in layers[1:]:
        front = seen_from(layer, point)
        light = cv2.accumulateProduct(light, cv2.cvtColor(1 - front[..., 3], cv2.COLOR_GRAY2RGBA), front)  # type: ignore[assignment]
    return light[..., :3]


def true_disparity(layers: list[Layer]) -> FloatArray:
    """That of the layer which covers most of each pixel of the middle view."""
    size = len(layers[0].rgba) // OVER
    (y, x), disparity = np.indices((size, size)) - (size - 1) / 2, np.zeros((size, size), np.float32)
    for layer in layers:
        covered = seen_from(layer, np.zeros(2))[..., 3] > 0.5
        disparity[covered] = (layer.disparity + layer.slant[0] * x + layer.slant[1] * y)[covered]
    return disparity


class TracedLens:
    """The views of `layers` through a lens, for blurs of up to `widest` pixels in radius."""

    def __init__(self, layers: list[Layer], widest: float) -> None:
        views = np.clip(np.pi * (widest / GHOST_SPACING) ** 2, FEWEST_VIEWS, MOST_VIEWS)
        self._points, self._size = aperture_points(int(views)), len(layers[0].rgba) // OVER
        self._spectra = np.empty((self._size, len(self._points), 3, self._size // 2 + 1), np.complex64)
        for index, point in enumerate(self._points):
            self._spectra[:, index] = fft.rfft2(pinhole_view(layers, point).transpose(0, 2, 1), axes=(0, 2))

    def photograph(self, focus: float, aperture: float = 1) -> FloatArray:
        """Linear RGB with the disparity `focus` sharp. Within `focus` pixels of its edge, it wraps round."""
        points = self._points[: 2 * max(1, round(len(self._points) * aperture**2 / 2))]
        x, y = (
            np.exp(-2j * np.pi * focus * np.outer(frequencies(self._size), along)).astype(np.complex64)
            for frequencies, along in zip((fft.rfftfreq, fft.fftfreq), points.T, strict=True)
        )
        across = np.ascontiguousarray(x.T)[:, None]
        rows = [
            down @ (row[: len(points)] * across).reshape(len(points), -1)
            for down, row in zip(y, self._spectra, strict=True)
        ]
        light = fft.irfft2(np.reshape(rows, (self._size, 3, -1)) / len(points), (self._size,) * 2, axes=(0, 2))
        return np.ascontiguousarray(light.transpose(0, 2, 1))
