"""The warp between two pictures of one scene that differ in blur."""

import math

import cv2
import numpy as np

from imgfw_mpi.aligning.warps import BENDS, Warp
from imgfw_sdk.arrays import Array, FloatArray
from imgfw_sdk.pyramids import halved

COARSEST = 40  # Pixels on the shorter side.
SETTLED_PX = 0.02
LEAST_BREATHING = 0.003  # Of the area, between two frames.
BLANK = 0.02  # Of the mean brightness.
CLEARLY = 0.005  # The share by which a bend must lower the misfit.
RIGIDITY = 0.5  # Holds shear and stretch where few edges fix them; cameras mostly shift, turn and zoom.
# The six entries of an affine map, from shift, zoom and turn, and then stretch and shear.
_MOTIONS = np.array(
    [
        [0, 0, 1, 0, 0, 0],
        [0, 0, 0, 0, 0, 1],
        [1, 0, 0, 0, 1, 0],
        [0, -1, 0, 1, 0, 0],
        [1, 0, 0, 0, -1, 0],
        [0, 1, 0, 1, 0, 0],
    ],
    np.float32,
)


def levels_of(light: FloatArray) -> list[FloatArray]:
    """Smoothed copies of a grey image over its mean, from coarse to fine. In linear light, blur moves no edge."""
    levels = [light / (light.mean() + 1e-12)]
    while min(levels[0].shape) >= 2 * COARSEST:
        levels.insert(0, halved(levels[0]))
    return [cv2.GaussianBlur(each, (5, 5), 1) for each in levels]


def _compared(fixed: FloatArray, moving: FloatArray, warp: Warp) -> tuple[FloatArray, FloatArray, Array]:
    """The two pictures' mean and their difference in detail, and where both are seen."""
    back = warp.pulled(moving, cv2.INTER_LINEAR, np.nan)
    is_seen = np.isfinite(back)
    back = np.where(is_seen, back, fixed)
    back *= fixed.sum() / (back.sum() + 1e-12)
    gap = fixed - back
    is_inside = cv2.erode(is_seen.view(np.uint8), np.ones((5, 5), np.uint8))
    return (fixed + back) / 2, gap - cv2.blur(gap, (15, 15)), is_inside


def _refined(fixed: FloatArray, moving: FloatArray, warp: Warp, rounds: int, bends: int = 0) -> Warp:
    """Gauss-Newton steps. Each place counts by how well it fits, so a blur that differs much has little say."""
    some = np.s_[3:-3:2, 3:-3:2]
    middle, radius = [(side - 1) / 2 for side in fixed.shape], math.hypot(*fixed.shape) / 2
    places = np.indices(fixed.shape, np.float32)[:, *some].reshape(2, -1)
    y, x = (places[0] - middle[0]) / radius, (places[1] - middle[1]) / radius
    centred = np.array([[1, 0, -middle[1]], [0, 1, -middle[0]], [0, 0, radius]]) / radius
    for _ in range(rounds):
        mean, gap, is_seen = _compared(fixed, moving, warp)
        misfit = cv2.blur(gap * gap, (9, 9))[some].ravel()
        weights = is_seen[some].ravel() / (misfit + 0.3 * np.median(misfit[::7]) + 1e-8)
        right, down = (cv2.Sobel(mean, -1, dx, 1 - dx, scale=1 / 8)[some].ravel() for dx in (1, 0))
        # Not by matrix products: after each, the threads of BLAS spin on the cores that are decoding frames.
        terms = np.einsum("ij,jn->in", _MOTIONS, [right * x, right * y, right, down * x, down * y, down])
        terms = np.vstack([terms, *(terms[2] * (x * x + y * y) ** power for power in range(1, bends + 1))])
        weighted = terms * weights
        normal = np.einsum("in,jn->ij", weighted, terms).astype(float)
        normal += np.diag([1e-5] * 4 + [RIGIDITY] * 2 + [1e-6] * bends) * (np.trace(normal) + 1e-9)
        step = np.linalg.solve(normal, np.einsum("in,n->i", weighted, gap[some].ravel()))
        change = np.vstack([(step[:6] @ _MOTIONS).reshape(2, 3) @ centred, np.zeros(3)])
        warp = warp.after(Warp(np.eye(3) + change, np.pad(step[6:], (0, BENDS - bends)) / radius))
        if np.abs(step).max() < SETTLED_PX:
            break
    return warp


def _likeness(fixed: FloatArray, moving: FloatArray, warp: Warp) -> float:
    """The correlation where the two overlap, with highlights held down; 0 for a move that no camera makes."""
    back = warp.pulled(moving, cv2.INTER_LINEAR, np.nan)
    is_seen = np.isfinite(back)
    if is_seen.mean() < 0.4 or np.abs(np.log(np.linalg.svd(warp.matrix[:2, :2], compute_uv=False) + 1e-9)).max() > 0.3:
        return 0
    first, second = (each - each.mean() for each in (np.tanh(fixed[is_seen] / 3), np.tanh(back[is_seen] / 3)))
    return float(first @ second / np.sqrt((first @ first) * (second @ second) + 1e-12))


def _bent_if_better(fixed: FloatArray, moving: FloatArray, warp: Warp) -> Warp:
    """Distortion changes with focus, most of all in phones. It can only where the lens breathes too."""
    if abs(np.linalg.det(warp.matrix) - 1) < LEAST_BREATHING:
        return warp
    bent = _refined(fixed, moving, warp, 4, BENDS)
    before, after = (np.sqrt(np.abs(_compared(fixed, moving, each)[1])).mean() for each in (warp, bent))
    return bent if after < (1 - CLEARLY) * before else warp


def matched(fixed: list[FloatArray], moving: list[FloatArray], good: float) -> tuple[float, Warp]:
    """The likeness, and if that is `good`, the warp from the first's finest level to the second's."""
    first, second = fixed[0], moving[0]
    if min(first.mean(), second.mean()) < 0.5:  # One is black.
        return 0, Warp()
    if min(first.shape) < 16:
        return 1, Warp()
    warp = _refined(first, second, Warp(), 20)
    if (score := _likeness(first, second, warp)) < 0.95:
        start, window = np.eye(3), cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F)
        start[:2, 2] = cv2.phaseCorrelate(first - 1, second - 1, window)[0]
        other = _refined(first, second, Warp(start), 20)
        if (other_score := _likeness(first, second, other)) > score + 0.02:
            score, warp = other_score, other
    if score < good:  # Two blank frames differ only in their noise.
        return 1 if max(first.std(), second.std()) < BLANK else score, Warp()
    for first, second in zip(fixed[1:], moving[1:], strict=True):
        warp = _refined(first, second, Warp(np.diag([2, 2, 1]) @ warp.matrix @ np.diag([0.5, 0.5, 1])), 4)
    return score, _bent_if_better(first, second, warp)
