"""The few patterns in time that make up every still pixel's flicker.

Divided by its mean, a pixel's sequence is a mix of the lamps' profiles with weights that add up to one. So under N
lamps all pixels lie in a flat of N − 1 dimensions, whatever their reflectance.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from imgfw_sdk import InputError
from imgfw_sdk.arrays import Array, BoolArray, FloatArray

MOST_SOURCES = 5  # Four lamps and steady light.
DARK = 0.01  # The share of bright pixels' light under which read noise and rounding outweigh photon noise.
MOVING = 4.0  # A block has moved if it leaves this many times the usual variance unexplained.
STILLEST = 0.001  # A change of this share of its light is no movement, however clean the frames.
CLEANEST = 1e-7  # The least variance a unit of light that is believed, as with ten million electrons.
SIGNIFICANT = 12.0  # Standard errors by which neighbouring blocks must agree on a pattern.
FEWEST_BLOCKS = 16


@dataclass(frozen=True)
class Subspace:
    """Blocks of pixels, (h, w, C), in terms of the K strongest patterns.

    A block's sequence is `mean` · (1 + `centre` + `axes` @ `points`), with `centre` (T,), orthonormal `axes` (T, K)
    and `points` (K, h, w, C). Times `weights`, (h, w, C), which are 0 for blocks that were left out, all relative
    changes have the variance `noise`. `changes`, (T, h, w, C), are so scaled. So are `energies`, (K,), the mean
    square along each axis that neighbouring blocks agree on, and `artefacts`, that of a usual pattern that is no
    lamp's. `noise_tilt` is the power of the light by which the variance still grows, 0 for photon noise, and
    `persistence` the noise's correlation from frame to frame. `bright` is the light of bright blocks.
    """

    mean: FloatArray
    centre: FloatArray
    axes: FloatArray
    points: FloatArray
    weights: FloatArray
    changes: FloatArray
    energies: FloatArray
    artefacts: float
    noise: float
    noise_tilt: float
    persistence: float
    bright: float

    @property
    def light_energy(self) -> float:
        """The energy that a change as large as the light itself would have."""
        return float(len(self.centre) * np.square(self.weights).sum() / np.count_nonzero(self.weights))

    @property
    def chance_energy(self) -> float:
        """The most that noise alone gives a pattern."""
        return float(SIGNIFICANT * self.noise / np.count_nonzero(self.weights) ** 0.5)

    @property
    def is_compressed(self) -> bool:
        """Whether the noise has patterns of its own, as in video."""
        return self.artefacts > self.chance_energy / 4

    @property
    def signals(self) -> FloatArray:
        """The centre and the axes, (T, K + 1), each as large as it is in the clip."""
        centre = self.centre * (self.light_energy / len(self.centre)) ** 0.5
        return np.column_stack([centre, self.axes * np.sqrt(np.maximum(self.energies, 0))]).astype(float)

    def along(self, chosen: list[int]) -> "Subspace":
        """With only the axes `chosen`."""
        return replace(self, axes=self.axes[:, chosen], points=self.points[chosen], energies=self.energies[chosen])


def photon_variance(mean: FloatArray, bright: float) -> FloatArray:
    """The variance of pixels of mean light `mean`, up to the camera's gain."""
    return np.maximum(mean, 0) + np.float32(DARK * bright)


def _patterns(scaled: FloatArray, weights: FloatArray, count: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The weighted mean of (T, S) samples that are already times their `weights`, what it leaves, and `count` axes."""
    centre = scaled @ weights / (weights @ weights)
    rest = scaled - np.outer(centre, weights)
    return centre, rest, np.linalg.eigh(rest @ rest.T)[1][:, : -count - 1 : -1]


def _shared_with_neighbours(maps: FloatArray, count: float) -> Array:
    """The covariance of (K, h, w, C) maps with themselves a knight's move away, in which noise and edges cancel."""
    pairs = (maps[:, 2:, 1:], maps[:, :-2, :-1]), (maps[:, :-1, 2:], maps[:, 1:, :-2])
    products = sum(first.reshape(len(maps), -1) @ second.reshape(len(maps), -1).T for first, second in pairs)
    return np.asarray((products + np.transpose(products)) / (4 * count))


def _misfits(changes: FloatArray, weights: FloatArray) -> FloatArray:
    """What lamps leave unexplained of each of (T, S) samples' summed squares."""
    # Each sample has one vote for the axes, however much it changes, or moving things would set them.
    votes = 1 / np.sqrt(np.einsum("ts,ts->s", changes, changes) + 1e-12)
    _, rest, axes = _patterns(changes * votes, weights * votes, MOST_SOURCES - 1)
    rest -= axes @ (axes.T @ rest)
    return np.asarray(np.einsum("ts,ts->s", rest, rest) / votes**2)


def _moving(changes: FloatArray, weights: FloatArray, lit: BoolArray) -> BoolArray:
    """The blocks, (h, w), that lamps cannot explain, with the rims of whole regions of them."""
    misfit = np.zeros(lit.shape, np.float32)
    by_channel = _misfits(changes[:, lit].reshape(len(changes), -1), weights[lit].ravel())
    misfit[lit] = by_channel.reshape(lit.sum(), -1).mean(1)
    floor = len(changes) * np.square(STILLEST * weights).mean(2)
    moving = (misfit > MOVING * np.percentile(misfit[lit], 25) + floor).astype(np.float32)
    return np.asarray(lit & ((moving > 0) | (cv2.blur(moving, (3, 3)) > 0.3)))


def _scaled(blocks: FloatArray) -> tuple[FloatArray, float, FloatArray, FloatArray]:
    """The mean, the light of bright blocks, and the changes and the mean over photon noise."""
    mean = np.maximum(blocks.mean(0), 0)
    bright = float(np.percentile(mean, 99)) + 1e-12
    spread = np.sqrt(photon_variance(mean, bright))
    return mean, bright, (blocks - mean) / spread, mean / spread


def still_blocks(blocks: FloatArray, usable: BoolArray) -> tuple[BoolArray, float]:
    """Those of the `usable` samples of `blocks`, (T, h, w, C), that are lit and still; and the share that moves."""
    mean, bright, changes, weights = _scaled(blocks)
    lit = usable.any(2) & (mean.mean(2) > DARK * bright)
    if lit.sum() < FEWEST_BLOCKS:
        raise InputError("Nearly all of the picture is black or clipped. Expose it so that the lamps' peaks fit.")
    moving = _moving(changes, weights, lit)
    kept = lit & ~moving if (lit & ~moving).sum() >= FEWEST_BLOCKS else lit
    return usable & kept[..., None], float(moving.sum() / lit.sum())


def fitted_subspace(blocks: FloatArray, kept: BoolArray) -> Subspace:
    """The subspace of linear `blocks`, (T, h, w, C), from the samples `kept`, (h, w, C)."""
    length, (mean, bright, changes, weights) = len(blocks), _scaled(blocks)
    changes *= kept
    weights *= kept
    samples, patterns = int(np.count_nonzero(weights)), MOST_SOURCES - 1
    centre, rest, axes = _patterns(changes.reshape(length, -1), weights.ravel(), MOST_SOURCES + 2)
    maps = (axes.T @ rest).reshape(-1, *mean.shape)
    rest -= axes[:, :patterns] @ maps[:patterns].reshape(patterns, -1)
    left = np.einsum("ts,ts->s", rest, rest)[weights.ravel() > 0] / (length - 1 - patterns) + CLEANEST * bright
    persistence = float(np.vdot(rest[1:], rest[:-1]) / (np.vdot(rest, rest) + 1e-30))
    levels = np.log(photon_variance(mean[weights > 0], bright))
    levels -= levels.mean()
    tilt = float(levels @ np.log(left) / (levels @ levels + 0.01 * samples))
    energies, turn = (each[..., ::-1] for each in np.linalg.eigh(_shared_with_neighbours(maps, samples)))
    points = np.tensordot(turn.T, maps, 1) / np.where(weights > 0, weights, np.inf)
    # Compression leaves patterns of its own. They show in the axes that no lamp can have, beyond what white noise
    # would put there (Marchenko and Pastur's edge).
    noise, edge = float(left.mean()), 1.1 * (1 + (length / samples) ** 0.5) ** 2
    shared = np.sqrt(np.square(energies[MOST_SOURCES:]).mean()) - 2 * noise / samples**0.5
    artefacts = float(max(0, shared, (np.square(maps[-1]).sum() / samples - edge * noise) / 4))
    return Subspace(
        mean, centre, axes @ turn, points, weights, changes, energies, artefacts, noise, tilt, persistence, bright
    )
