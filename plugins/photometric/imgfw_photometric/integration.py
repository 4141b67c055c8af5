"""A surface from its normals, keeping its steps in depth.

Bilateral normal integration (Cao, Santo, Shi, Okura and Matsushita, ECCV 2022): each pixel trusts
the difference to whichever neighbour it is more likely continuous with, and the trust is found
together with the surface.
"""

from typing import Any

import cv2
import numpy as np

from imgfw_photometric.springs import Springs
from imgfw_sdk import Camera
from imgfw_sdk.arrays import Array, BoolArray, FloatArray
from imgfw_sdk.poisson import field_from_steps, steps_from_slopes
from imgfw_sdk.pyramids import resized

SHARPNESS = 2.3, 1.65  # How quickly a pixel's trust goes to one side: to open the steps, and then to settle them.
MOST_ROUNDS = 100
SETTLED = 1e-4  # The relative change in energy at which the rounds end.
MOST_PIXELS = 100_000  # Steps are found at no more than this; finer detail is added by Poisson's equation.
ROUGH = 0.025  # `_roughness` of clean normals is under half of this.
STEEPEST = 10  # The slope at which finer detail is cut off.


class _Edges:
    """The pairs of neighbours inside a mask, and what each end's normal says of their difference."""

    def __init__(self, inside: BoolArray, scales: list[Array], slopes: list[Array]) -> None:
        index = np.cumsum(inside).reshape(inside.shape) - 1
        pairs: list[tuple[Any, Any]] = [(np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])]
        both = [inside[a] & inside[b] for a, b in pairs]

        def at_ends(maps: list[Array]) -> Array:
            """(2, E): the maps, one for x and one for y, at each edge's first and second pixel."""
            return np.hstack([[m[a][ok], m[b][ok]] for m, (a, b), ok in zip(maps, pairs, both, strict=True)])

        self.ends = at_ends([index, index])
        self.scales, self.slopes = at_ends(scales).astype(float), at_ends(slopes).astype(float)
        # A pixel's two edges along one axis compete. A rival of −1 is none, and counts as level.
        slots, edge_at = at_ends([index, index + inside.size]), np.full((2, 2 * inside.size), -1)
        edge_at[[[0], [1]], slots] = np.arange(slots.shape[1])
        self._rivals = edge_at[[[1], [0]], slots]

    def preference(self, steps: Array, sharpness: float) -> Array:
        """Each end's liking for its edge, (2, E), from −1 to 1: high where the pixel's other edge is the steeper."""
        squares = np.append(steps**2, 0)
        return np.asarray(np.tanh((squares.take(self._rivals) - squares[:-1]) * self.scales**2 * (sharpness / 2)))


def _roughness(inside: BoolArray, scales: list[Array], slopes: list[Array]) -> float:
    """The median of how far the slopes round a square of four pixels fail to close, in pixels of height."""

    def steps(axis: int) -> Array:
        return np.asarray(slopes[axis] * np.median(scales[axis][inside]) / np.maximum(scales[axis], 1e-6))

    x, y = steps(0), steps(1)
    curl = np.diff(x[:, 1:] + x[:, :-1], axis=0) - np.diff(y[1:] + y[:-1], axis=1)
    whole = inside[1:, 1:] & inside[1:, :-1] & inside[:-1, 1:] & inside[:-1, :-1]
    return float(np.median(np.abs(curl[whole]))) / 2 if whole.any() else 0


def _bilateral(inside: BoolArray, scales: list[Array], slopes: list[Array]) -> Array:
    """The field whose differences along x and y, times `scales`, are `slopes`; NaN outside."""
    edges = _Edges(inside, scales, slopes)
    springs, stiffness, pulls = Springs(inside, edges.ends), edges.scales**2, edges.scales * edges.slopes
    # Normals that fit no surface would tear it where it is whole, so they may shift their trust less.
    freedom = ROUGH / max(ROUGH, _roughness(inside, scales, slopes))
    field, trust, energy = np.zeros(inside.sum()), np.full(edges.scales.shape, 0.5), np.inf
    for sharpness in SHARPNESS if edges.scales.size else ():
        for _ in range(MOST_ROUNDS):
            field = springs.balanced((trust * stiffness).sum(0), (trust * pulls).sum(0), field)
            steps = springs.difference @ field
            trust = 0.5 + freedom / 2 * edges.preference(steps, sharpness)
            before, energy = energy, float((trust * (edges.scales * steps - edges.slopes) ** 2).sum())
            if abs(before - energy) <= SETTLED * energy:
                break
    result = np.full(inside.shape, np.nan)
    result[inside] = field
    return result


def _on_a_small_copy(inside: BoolArray, scale: Array, slopes: list[Array], factor: int) -> Array:
    """`_bilateral` at one `factor`-th of the size, enlarged again. It runs a little beyond the mask."""

    def shrunk(values: Array) -> Array:
        return resized(values.astype(np.float32), tuple(-(-side // factor) for side in inside.shape))

    cover = shrunk(inside)
    small_scale, *small_slopes = (shrunk(each) / np.maximum(cover, 1e-6) for each in (scale, *slopes))
    scales = [small_scale / (inside.shape[axis] / cover.shape[axis]) for axis in (1, 0)]
    coarse = np.nan_to_num(_bilateral(cover > 0, scales, small_slopes))
    total, weight = (resized(each.astype(np.float32), inside.shape) for each in (coarse, cover > 0))
    return np.asarray(total / np.maximum(weight, 1e-6))


def integrated(normals: FloatArray, camera: Camera | None) -> FloatArray:
    """With no camera, height towards the viewer in pixels, (H, W); with one, minus the logarithm of depth.

    Either is known up to a constant, and has no value where there is no normal.
    """
    inside = np.isfinite(normals[..., 0])
    x, y, z = np.moveaxis(np.nan_to_num(normals), 2, 0)
    if camera:
        rows, columns = np.indices(inside.shape, np.float32)
        y = y / camera.pixel_aspect
        z = z * camera.focal_length_px - x * (columns - camera.centre_px[0]) + y * (rows - camera.centre_px[1])
    factor = int(np.ceil(np.sqrt(inside.sum() / MOST_PIXELS)))
    if factor <= 1:
        return _bilateral(inside, [z, z], [-x, y]).astype(np.float32)
    base = _on_a_small_copy(inside, z, [-x, y], factor)
    # The detail is fitted to what the coarse surface leaves of the slopes, except across its steps.
    limit = STEEPEST / (camera.focal_length_px if camera else 1)
    flat = cv2.erode(inside.astype(np.uint8), np.ones((3, 3), np.uint8))
    left = [
        np.clip(slope / np.maximum(z, 1e-6) - own, -limit, limit) * flat * (np.abs(own) < limit / 2)
        for slope, own in zip((y, -x), np.gradient(base), strict=True)
    ]
    base += field_from_steps(*steps_from_slopes(*left), finer_than=factor)
    return np.where(inside, base, np.float32(np.nan))
