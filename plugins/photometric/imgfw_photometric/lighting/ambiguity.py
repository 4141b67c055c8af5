"""The linear map that matte shading leaves open: normals N and lamps S look the same as A⁻ᵀN and AS.

Five of its eight degrees of freedom follow from the normals being those of a surface (Yuille and Snow, CVPR 1997).
Highlights fix the rest, since they lie where the normal is halfway between lamp and camera (Drbohlav and
Chantler, ICCV 2005). Whatever the images do not show stays near the first guess.
Vectors here are NumPy's, (3, N).
"""

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np

from imgfw_sdk.arrays import BoolArray, FloatArray

Clue: TypeAlias = Callable[[FloatArray], FloatArray]
"""The misfits of a map A, in units of their expected size."""

TO_CAMERA = np.array([[0], [0], [1.0]])
HIGHLIGHT_SHARE = 0.002  # Of the pixels, in each image.
HIGHLIGHT_CONTRAST = 0.3  # Over the albedo; fainter ones count less.
HIGHLIGHT_ERROR = 0.025
CURL_ERROR = 0.02
LEAN_ERROR = 0.08  # Bounced light and perspective also look like a lean of all the lights.
STRETCH = 0.3  # In log, of one step.


def _unit(vectors: FloatArray) -> FloatArray:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=0) + 1e-12))


def nearness(lamps: FloatArray, guess: FloatArray, angle: float, gain: float) -> Clue:
    """The lamps are about `angle` radians and a share `gain` from the `guess`. Its errors do not average out."""

    def misfits(matrix: FloatArray) -> FloatArray:
        moved = matrix @ lamps
        gains = np.log(np.linalg.norm(moved, axis=0) / np.linalg.norm(guess, axis=0))
        apart = np.append((_unit(moved) - _unit(guess)) / angle, gains / gain) / np.sqrt(len(gains))
        # A map that squashes the lights into a plane would satisfy any other clue.
        return np.append(apart, np.log(np.linalg.svd(matrix, compute_uv=False)) / STRETCH)

    return misfits


def integrability(normals: FloatArray, mask: BoolArray) -> Clue:
    """The slopes of a surface have no curl. `normals` are those of the pixels inside `mask`."""
    field = np.zeros((*mask.shape, 3), np.float32)
    field[mask] = normals.T
    field = np.pad(cv2.GaussianBlur(field, (0, 0), 0.7), [(1, 1), (1, 1), (0, 0)], "edge")
    inner = cv2.erode(mask.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    down, right = (each[1:-1, 1:-1][inner] for each in np.gradient(field, axis=(0, 1)))
    middle = field[1:-1, 1:-1][inner]
    # The curl of A⁻ᵀN is these terms times the first two rows of A.
    terms = np.hstack([np.cross(middle, right), np.cross(middle, -down)]).astype(float)
    sizes = np.linalg.norm(terms, axis=1, keepdims=True)
    if not sizes.any():
        return lambda matrix: np.zeros(0)
    terms *= middle[:, 2:] / (sizes + np.mean(sizes))
    rows = np.eye(3)[:2].ravel()
    for _ in range(6):  # Steps in depth have any curl, so they lose their weight.
        curl = np.abs(terms @ rows)
        weights = 1 / (1 + (curl / (1.5 * np.median(curl) + 1e-9)) ** 2)
        spreads, axes = np.linalg.eigh((terms.T * weights) @ terms)
        rows = axes[:, 0] if abs(axes[:, 0] @ rows) > 0.9 * np.linalg.norm(rows) else rows
    # A direction counts as far as it stands out from the noise, which the least of them measures.
    clear = (spreads - spreads[0]) / (spreads + 5 * spreads[0] + 1e-12) + 1e-6
    errors = (axes * CURL_ERROR**2 / clear) @ axes.T + np.diag([0, 0, LEAN_ERROR**2] * 2)
    whiten = np.linalg.inv(np.linalg.cholesky(errors))
    return lambda matrix: whiten @ matrix[:2].ravel() / np.linalg.norm(matrix[:2])


def highlights(excess: FloatArray, normals: FloatArray, lamps: FloatArray) -> Clue:
    """Each image's highlight lies halfway to its lamp. `excess`, (P, L), is the light beyond matte, over albedo."""
    excess = excess * (normals.T @ _unit(_unit(lamps) + TO_CAMERA) > 0.93)
    brightest = np.argsort(-excess, axis=0)[: max(3, round(HIGHLIGHT_SHARE * len(excess)))]
    contrast, found = np.take_along_axis(excess, brightest, 0).clip(min=1e-6), normals[:, brightest]
    weights = contrast**2
    for _ in range(4):  # Glints of bounced light lie elsewhere.
        peaks = _unit((found * weights).sum(1))
        weights = contrast**2 / (1 + ((found - peaks[:, None]) ** 2).sum(0) / 0.05**2)
    sure = 1 / (1 + (HIGHLIGHT_CONTRAST / contrast[:3].mean(0)) ** 2)

    def misfits(matrix: FloatArray) -> FloatArray:
        seen, halfway = _unit(np.linalg.inv(matrix).T @ peaks)[:2], _unit(_unit(matrix @ lamps) + TO_CAMERA)[:2]
        gaps = (seen - halfway) / HIGHLIGHT_ERROR
        return np.ravel(sure * gaps / (1 + (gaps**2).sum(0)) ** 0.25 / np.sqrt(len(sure)))

    return misfits


def best_map(*clues: Clue) -> FloatArray:
    """The matrix, (3, 3), that fits all the clues best."""
    from scipy.optimize import least_squares  # Slow to import, and known lights do without it.

    solution = least_squares(lambda x: np.concatenate([clue(x.reshape(3, 3)) for clue in clues]), np.eye(3).ravel())
    return np.asarray(solution.x.reshape(3, 3))
