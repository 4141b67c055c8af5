"""A frame that a stack lacks, from the frames round it. Light is linear, (H, W, C)."""

import cv2
import numpy as np
from scipy import fft, special

from imgfw_mpi.layering.rendering import plane_radii
from imgfw_mpi.lens_settings import f_numbers_of, focus_of
from imgfw_mpi.types.planes import Planes
from imgfw_sdk import FocusStack
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.pyramids import resized

MOST_FRAMES = 4
CAUTION = 0.04  # Wiener's noise over signal, at one radian a pixel.
DEPTH_ERROR = 0.3  # Of the planes' range: how far from its own plane a pixel may be found.
EVIDENCE = 4  # The power of a plane's misfit by which its weight falls.


def _nearest(stack: FocusStack, focus: float, f_number: float) -> tuple[list[int], int]:
    """The frames to draw on; and how many of them, first in the list, are the next on each side."""
    gaps = focus_of(stack) - focus
    order = np.lexsort((np.abs(gaps), np.abs(np.log(f_numbers_of(stack) / f_number)))).tolist()
    neighbours = [*[i for i in order if gaps[i] < 0][:1], *[i for i in order if gaps[i] >= 0][:1]]
    return [*neighbours, *(i for i in order if i not in neighbours)][:MOST_FRAMES], len(neighbours)


def predicted(planes: Planes, focus: float, f_number: float, stack: FocusStack) -> tuple[FloatArray, FloatArray]:
    """The frame at the planes' size, and the plain mean of its neighbours.

    For each plane, Wiener's filter finds the picture that would blur into the frames. That says how the frame differs
    from its neighbours' mean, where the plane explains them. The mean itself carries all that no thin lens explains.
    """
    (chosen, count), seen = _nearest(stack, focus, f_number), planes.seen_positions()
    frames = np.stack([resized(stack.frames.image(index).linear(), seen.shape) for index in chosen])
    spectra = fft.dctn(frames, axes=(1, 2))
    radians = np.hypot(*np.meshgrid(*(np.arange(n, dtype=np.float32) * (np.pi / n) for n in seen.shape[::-1])))
    settings = [(focus, f_number), *zip(focus_of(stack)[chosen], f_numbers_of(stack)[chosen], strict=True)]
    change, total = np.zeros_like(frames[0]), np.zeros(seen.shape)
    radii = np.array([plane_radii(planes, *each) for each in settings], np.float32)  # (1 + frames, planes)
    tolerance = DEPTH_ERROR * (np.ptp(planes.positions) or 1)
    for position, own_radii in zip(planes.positions.tolist(), radii.T, strict=True):
        x = own_radii[:, None, None] * radians + 1e-3
        discs = (2 * special.j1(x) / x)[..., None]
        sharp = (discs[1:] * spectra).sum(0) / ((discs[1:] ** 2).sum(0) + CAUTION * radians[..., None] ** 2)
        gaps = fft.idctn((spectra - discs[1:] * sharp).mean(3) * -np.expm1(-9 * radians**2), axes=(1, 2))
        misfit = cv2.GaussianBlur((gaps**2).sum(0), (0, 0), 4).astype(float) + 1e-8
        weight = misfit**-EVIDENCE * np.exp(-(((seen - position) / tolerance) ** 2) / 2)
        own, total = fft.idctn((discs[0] - discs[1 : 1 + count].mean(0)) * sharp, axes=(0, 1)), total + weight
        change += (own - change) * (weight / total)[..., None]
    return frames[:count].mean(0) + change, frames[:count].mean(0)
