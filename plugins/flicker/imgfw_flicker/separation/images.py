"""Each lamp's image at full size, and its profile in every frame."""

import cv2
import numpy as np

from imgfw_flicker.light import STRIP_VALUES, linear, strips
from imgfw_flicker.separation.corners import to_shares
from imgfw_flicker.separation.recording import Recording
from imgfw_flicker.separation.subspace import CLEANEST, DARK, MOVING, Subspace, photon_variance
from imgfw_flicker.smoothing import smoothed
from imgfw_sdk import in_threads
from imgfw_sdk.arrays import BoolArray, FloatArray


def _projected(recording: Recording, basis: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The frames' weights on the orthonormal `basis`, (T, B), as (B, C, H, W), and the variance left, (C, H, W)."""
    shape = (*recording.spoilt.shape, recording.blocks.shape[3])
    sums, squares = np.zeros((basis.shape[1], *shape), np.float32), np.zeros(shape, np.float32)
    for part, batch in recording.batches("Separating"):
        for rows in strips(batch[0], values=2 * STRIP_VALUES // len(batch)):
            stored = np.concatenate([pixels[rows] for pixels in batch])
            lights = linear(stored, recording.encoding).reshape(len(batch), -1)
            sums[:, rows] += (basis[part].T @ lights).reshape(len(sums), -1, *shape[1:])
            squares[rows] += np.einsum("ts,ts->s", lights, lights).reshape(-1, *shape[1:])
    left = (squares - np.einsum("b...,b...->...", sums, sums)) / (len(basis) - basis.shape[1])
    return np.moveaxis(sums, 3, 1).copy(), np.moveaxis(left, 2, 0).copy()


def basis_images(
    recording: Recording, subspace: Subspace, places: FloatArray
) -> tuple[FloatArray, FloatArray, BoolArray]:
    """The lamps' images, (N, C, H, W); the same by plain least squares; and the pixels that were measured, (H, W).

    They add up to the mean frame. Only its shares are smoothed, in which reflectance has cancelled, so no texture
    is lost. Pixels that clip or move take their neighbours' shares.
    """
    length, axes = len(subspace.centre), subspace.axes
    basis, triangle = np.linalg.qr(np.c_[np.ones(length), axes, subspace.centre])
    sums, left = _projected(recording, (basis * np.copysign(1, np.diag(triangle))).astype(np.float32))
    mean = np.maximum(sums[0], 0) / np.float32(length**0.5)
    variance = photon_variance(mean, subspace.bright)
    left, lit = (left / variance).mean(0), mean.mean(0) > DARK * subspace.bright
    gain = max(float(np.median(left[::2, ::2][lit[::2, ::2]])), CLEANEST * subspace.bright)
    unrest = cv2.blur(left / gain, (3, 3))
    measured = (unrest < MOVING) & ~recording.spoilt
    if len(places) == 1:
        return mean[None], mean[None], measured
    precision = mean**2 / (gain * variance) * (measured / np.maximum(unrest / 2, 1) ** 2)
    unmix = to_shares(places)
    offsets = (unmix[:, -1] - unmix[:, :-1] @ axes.T @ subspace.centre).astype(np.float32)[:, None, None, None]
    points = sums[1:-1] / np.maximum(mean, 1e-4 * subspace.bright)
    plain, shares = (
        np.tensordot(unmix[:, :-1].astype(np.float32), each, 1) + offsets
        for each in (points, smoothed(points, precision))
    )
    np.maximum(shares, 0, out=shares)
    return shares * (mean / shares.sum(0)), plain * mean, measured


def profiles(recording: Recording, subspace: Subspace, places: FloatArray, length: int) -> FloatArray:
    """Each lamp's strength in each of the clip's `length` frames, (length, N), with a mean of 1 over the window."""
    count, kept = len(places), subspace.weights > 0
    found = np.empty((length, count))
    found[recording.window] = 1 + subspace.centre[:, None] + subspace.axes @ places.T
    points = np.r_[subspace.points[:, kept], np.ones((1, np.count_nonzero(kept)))]
    weights = subspace.weights[kept]
    lights = to_shares(places) @ points * weights

    def strengths(index: int) -> FloatArray:
        seen, trust = recording.blocks_of(index)[kept] / subspace.mean[kept] * weights, np.ones(len(weights))
        for _ in range(4):  # Reweighted, since other things may move here than in the window.
            fit = np.linalg.solve(lights * trust @ lights.T, lights * trust @ seen)
            errors = np.square(seen - fit @ lights)
            trust = 1 / (1 + errors / (9 * np.median(errors) + 1e-20))
        return np.asarray(fit)

    if others := [index for index in range(length) if index not in recording.window]:
        found[others] = list(in_threads(strengths, others, "Following the lamps"))
    return found
