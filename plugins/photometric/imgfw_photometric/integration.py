"""A surface from its normals, keeping its steps in depth.

Bilateral normal integration (Cao, Santo, Shi, Okura and Matsushita, ECCV 2022): each pixel trusts
the difference to whichever neighbour it is more likely continuous with, and the trust is found
together with the surface.
"""

from typing import Any

import cv2
import numpy as np
from scipy import sparse, special
from scipy.sparse import linalg

from imgfw_sdk import Camera
from imgfw_sdk.arrays import Array, BoolArray, FloatArray
from imgfw_sdk.poisson import field_from_steps, steps_from_slopes

SHARPNESS = 2.3, 1.65  # How quickly a pixel's trust goes to one side: to open the steps, and then to settle them.
MOST_ROUNDS = 100
SETTLED = 1e-4  # The relative change in energy at which the rounds end.
MOST_PIXELS = 100_000  # Steps are found at no more than this; finer detail is added by Poisson's equation.
TOLERANCE = 1e-3  # Of each solve.
ROUGH = 0.025  # `_roughness` of clean normals is under half of this.
STEEPEST = 10


class _Edges:
    """The pairs of neighbours inside a mask, and what each end's normal says of their difference."""

    def __init__(self, inside: BoolArray, scales: list[Array], slopes: list[Array]) -> None:
        index = np.cumsum(inside).reshape(inside.shape) - 1
        self.count = int(inside.sum())
        pairs: list[tuple[Any, Any]] = [(np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])]
        both = [inside[a] & inside[b] for a, b in pairs]

        def at_ends(maps: list[Array]) -> Array:
            """(2, E): the maps, one for x and one for y, at each edge's first and second pixel."""
            return np.hstack([[m[a][ok], m[b][ok]] for m, (a, b), ok in zip(maps, pairs, both, strict=True)])

        self.ends, self.scales, self.slopes = at_ends([index, index]), at_ends(scales), at_ends(slopes)
        # A pixel's two edges along one axis compete, so each pixel has a slot for each axis.
        self.slots = at_ends([index, index + self.count])
        edges = np.tile(np.arange(self.ends.shape[1]), 2)
        signs = np.repeat([-1.0, 1.0], self.ends.shape[1])
        self.difference = sparse.csr_array((signs, (edges, self.ends.ravel())), (self.ends.shape[1], self.count))

    def trust(self, steps: Array, sharpness: float) -> Array:
        """Each end's weight on its edge, (2, E): high where the pixel's other edge is the steeper."""
        steepness = np.zeros((2, 2 * self.count))
        for end in (0, 1):
            steepness[end, self.slots[end]] = (self.scales[end] * steps) ** 2
        forwards = special.expit(sharpness * (steepness[1] - steepness[0]))
        return np.stack([forwards[self.slots[0]], 1 - forwards[self.slots[1]]])


def _solve(
    edges: _Edges, stiffness: Array, right: Array, start: Array, groups: Array, blocks: sparse.csr_array
) -> Array:
    """Conjugate gradients, preconditioned by the diagonal and an exact solve on blocks of pixels."""
    matrix = (edges.difference.T @ edges.difference.multiply(stiffness[:, None])).tocsr()
    ridge = 1e-9 * float(stiffness.mean()) + 1e-30
    coarse = linalg.splu(
        (blocks @ matrix @ blocks.T + ridge * sparse.eye_array(blocks.shape[0])).tocsc(), "MMD_AT_PLUS_A"
    )
    diagonal = matrix.diagonal() + ridge
    guess = linalg.LinearOperator(matrix.shape, lambda r: r / diagonal + coarse.solve(blocks @ r)[groups])
    return np.asarray(linalg.cg(matrix, right, start, rtol=TOLERANCE, maxiter=300, M=guess)[0])


def _roughness(inside: BoolArray, scales: list[Array], slopes: list[Array]) -> float:
    """The median of how far the slopes round a square of four pixels fail to close, in pixels of height."""
    x, y = (
        slope * np.median(scale[inside]) / np.maximum(scale, 1e-6) for slope, scale in zip(slopes, scales, strict=True)
    )
    curl = np.diff(x[:, 1:] + x[:, :-1], axis=0) - np.diff(y[1:] + y[:-1], axis=1)
    whole = inside[1:, 1:] & inside[1:, :-1] & inside[:-1, 1:] & inside[:-1, :-1]
    return float(np.median(np.abs(curl[whole]))) / 2 if whole.any() else 0


def _bilateral(inside: BoolArray, scales: list[Array], slopes: list[Array]) -> Array:
    """The field whose differences along x and y, times `scales`, are `slopes`; NaN outside."""
    edges = _Edges(inside, scales, slopes)
    rows, columns = np.nonzero(inside)
    groups = np.unique(rows // 6 * inside.shape[1] + columns // 6, return_inverse=True)[1]
    blocks = sparse.csr_array((np.ones(edges.count), (groups, np.arange(edges.count))))
    # Normals that fit no surface would tear it where it is whole, so they may shift their trust less.
    freedom = ROUGH / max(ROUGH, _roughness(inside, scales, slopes))
    field, trust, energy = np.zeros(edges.count), np.full(edges.scales.shape, 0.5), np.inf
    for sharpness in SHARPNESS if edges.scales.size else ():
        for _ in range(MOST_ROUNDS):
            right = edges.difference.T @ (trust * edges.scales * edges.slopes).sum(0)
            field = _solve(edges, (trust * edges.scales**2).sum(0), right, field, groups, blocks)
            steps = edges.difference @ field
            trust = 0.5 + freedom * (edges.trust(steps, sharpness) - 0.5)
            before, energy = energy, float((trust * (edges.scales * steps - edges.slopes) ** 2).sum())
            if abs(before - energy) <= SETTLED * energy:
                break
    result = np.full(inside.shape, np.nan)
    result[inside] = field
    return result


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

    def shrunk(values: Array) -> Array:
        size = -(-inside.shape[1] // factor), -(-inside.shape[0] // factor)
        return cv2.resize(values.astype(np.float32), size, interpolation=cv2.INTER_AREA)

    cover = shrunk(inside)
    small = [shrunk(each) / np.maximum(cover, 1e-6) for each in (-x, y, z)]
    stretches = (whole / part for whole, part in zip(inside.shape[::-1], cover.shape[::-1], strict=True))
    coarse = _bilateral(cover > 0, [small[2] / each for each in stretches], small[:2])
    sums = (
        cv2.resize(each, inside.shape[::-1])
        for each in (np.nan_to_num(coarse).astype(np.float32), (cover > 0) * np.float32(1))
    )
    base = next(sums) / np.maximum(next(sums), 1e-6)
    # The detail is fitted to what the coarse surface leaves of the slopes, except across its steps.
    limit = STEEPEST / (camera.focal_length_px if camera else 1)
    flat = cv2.erode(inside.astype(np.uint8), np.ones((3, 3), np.uint8))
    left = [
        np.clip(slope / np.maximum(z, 1e-6) - own, -limit, limit) * flat * (np.abs(own) < limit / 2)
        for slope, own in zip((y, -x), np.gradient(base), strict=True)
    ]
    return np.where(inside, base + field_from_steps(*steps_from_slopes(*left), finer_than=factor), np.nan).astype(
        np.float32
    )
