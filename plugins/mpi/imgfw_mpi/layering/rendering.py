"""Photographs of stored planes: the model of `thin_lens.rendered` without its gradients, and many times as fast."""

import functools
import itertools
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from imgfw_mpi.aperture import Disc
from imgfw_mpi.types.planes import Planes, premultiplied
from imgfw_sdk import InputError, thread_count
from imgfw_sdk.arrays import Array, FloatArray
from imgfw_sdk.transfer import Encoding

NEARLY_WHITE = 0.85  # In linear light; pixels over this in all channels are taken to be clipped highlights.
SMALLEST_TILE, LARGEST_TILE = 384, 1536  # Small ones stay in the cache, but wide blurs would make them mostly margin.


def plane_radii(
    planes: Planes, focus: float, f_number: float, sharp_depth: float = 0, blur: float | None = None
) -> FloatArray:
    """Each plane's radius of blur in pixels, at the `f_number`, or such that the widest is `blur` of the picture.

    Within `sharp_depth` of the focus, as a share of the planes' range, there is none.
    """
    defocus = np.maximum(np.abs(planes.positions - focus) - sharp_depth * np.ptp(planes.positions), 0)
    if blur is None:
        return np.asarray(defocus * planes.blur_px * planes.f_number / f_number)
    return np.asarray(defocus * blur * max(planes.size) / (defocus.max() or 1))


def _restore_highlights(plane: FloatArray, gain: float) -> None:
    """The sensor cut lamps and glints down to white. With their light back, they open into bright discs."""
    darkest = plane[:3].min(0)
    where = np.flatnonzero(darkest > NEARLY_WHITE * plane[3])
    clipped = ((darkest.ravel()[where] / plane[3].ravel()[where] - NEARLY_WHITE) / (1 - NEARLY_WHITE)) ** 2
    plane.reshape(4, -1)[:3, where] *= 1 + (gain - 1) * clipped


def _tiles(size: tuple[int, ...], disc: Disc) -> list[tuple[slice, ...]]:
    side = min(max(SMALLEST_TILE, 8 * disc.reach), LARGEST_TILE)
    side += -side % disc.factor
    return list(itertools.product(*([slice(at, at + side) for at in range(0, length, side)] for length in size)))


def _lay_tile(
    total: FloatArray, layer: Array, encoding: Encoding, disc: Disc, gain: float, tile: tuple[slice, ...]
) -> None:
    """Blur a `tile` of the `layer`, with its highlights `gain` times as bright, and lay it over the `total`."""
    wide = tuple(slice(max(0, each.start - disc.reach), each.stop + disc.reach) for each in tile)
    if not cv2.extractChannel(layer[wide], 3).any():
        return
    plane = premultiplied(layer[wide], encoding)
    if gain > 1:
        _restore_highlights(plane, gain)
    inner = tuple(slice(own.start - outer.start, own.stop - outer.start) for own, outer in zip(tile, wide, strict=True))
    channels = [disc.blurred(each)[inner] for each in plane]
    clear = 1 - channels[3]
    for behind, channel in zip(total, channels, strict=True):
        behind[tile] *= clear
        behind[tile] += channel


def photographed(
    planes: Planes, radii: FloatArray, shifts: FloatArray | None = None, highlights: float = 1
) -> FloatArray:
    """Linear light, (H, W, 3), with each plane blurred by its radius, (K,), and moved right and down, (K, 2).

    It takes one layer at a time, so its memory does not grow with their number.
    """
    moves = np.zeros((len(radii), 2)) if shifts is None else shifts
    if (reach := (radii + np.abs(moves).max(1)).max()) > max(planes.size) / 2:
        raise InputError(
            f"That would spread a point over {2 * reach:.0f} px, more than the picture. "
            f"Stop down, or focus nearer to the planes: {planes.positions[0]:.4g} to {planes.positions[-1]:.4g}."
        )
    total = np.zeros((4, *planes.size), np.float32)
    with ThreadPoolExecutor(thread_count()) as workers:
        for layer, radius, move in zip(planes.layers, radii, moves, strict=True):
            # A highlight in focus must stay as it is.
            disc, gain = Disc(radius, move), min(highlights, radius**2)
            lay = functools.partial(_lay_tile, total, layer, planes.encoding, disc, gain)
            list(workers.map(lay, _tiles(planes.size, disc)))
    # Where one surface crosses several planes, their blurred edges add up to less than opaque.
    light, alpha = total[:3], total[3]
    light /= np.maximum(alpha, 0.01, out=alpha)
    return np.maximum(light, 0, out=light).transpose(1, 2, 0)
