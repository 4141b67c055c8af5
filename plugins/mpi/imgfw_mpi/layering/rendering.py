"""Photographs of stored planes: the model of `thin_lens.rendered` without its gradients, and many times as fast."""

import math

import cv2
import numpy as np

from imgfw_mpi.aperture import LOBES, disc_blurred
from imgfw_mpi.types.planes import Planes
from imgfw_sdk import InputError, in_threads
from imgfw_sdk.arrays import FloatArray

NEARLY_WHITE = 0.85  # In linear light; pixels over this in all channels are taken to be clipped highlights.
MOST_WAITING = 30_000_000  # Pixels of the planes that are being blurred at one time.


def plane_radii(
    planes: Planes, focus: float, f_number: float, sharp_depth: float = 0, blur: float | None = None
) -> FloatArray:
    """Each plane's radius of blur in pixels, at the `f_number`, or such that the widest is `blur` of the picture.

    Within `sharp_depth` of the focus, as a share of the planes' range, there is none.
    """
    defocus = np.maximum(np.abs(planes.positions - focus) - sharp_depth * np.ptp(planes.positions), 0)
    if blur is None:
        return np.asarray(defocus * planes.blur_px * planes.f_number / f_number)
    return np.asarray(defocus * blur * max(planes.layers.shape[1:3]) / (defocus.max() or 1))


def _restore_highlights(plane: FloatArray, gain: float) -> None:
    """The sensor cut lamps and glints down to white. With their light back, they open into bright discs."""
    darkest = plane[:3].min(0)
    where = np.flatnonzero(darkest > NEARLY_WHITE * plane[3])
    clipped = ((darkest.ravel()[where] / plane[3].ravel()[where] - NEARLY_WHITE) / (1 - NEARLY_WHITE)) ** 2
    plane.reshape(4, -1)[:3, where] *= 1 + (gain - 1) * clipped


def photographed(
    planes: Planes, radii: FloatArray, shifts: FloatArray | None = None, highlights: float = 1
) -> FloatArray:
    """Linear light, (H, W, 3), with each plane blurred by its radius, (K,), and moved right and down, (K, 2)."""
    moves = np.zeros((len(radii), 2)) if shifts is None else shifts
    reaches = radii + np.abs(moves).max(1)
    if reaches.max() > max(planes.layers.shape[1:3]) / 2:
        raise InputError(
            f"That would spread a point over {2 * reaches.max():.0f} px, more than the picture. "
            f"Stop down, or focus nearer to the planes: {planes.positions[0]:.4g} to {planes.positions[-1]:.4g}."
        )

    def front(index: int) -> tuple[tuple[slice, slice], list[FloatArray]]:
        box = planes.extent(index, math.ceil(1.5 * reaches[index]) + 2 * LOBES)
        plane = planes.light(index, box)
        # A highlight in focus must stay as it is.
        if (gain := min(highlights, radii[index] ** 2)) > 1:
            _restore_highlights(plane, gain)
        return box, disc_blurred(plane, radii[index], moves[index])

    total = np.zeros((4, *planes.layers.shape[1:3]), np.float32)
    for box, channels in in_threads(front, range(len(radii)), "Rendering", max(1, MOST_WAITING // total[0].size)):
        clear = 1 - channels[3]
        for behind, channel in zip(total, channels, strict=True):
            behind[box] *= clear
            behind[box] += channel
    # Where one surface crosses several planes, their blurred edges add up to less than opaque.
    return np.asarray(cv2.merge(list(np.maximum(total[:3], 0) / np.maximum(total[3], 0.01))))
