"""The lamps' own profiles: the corners of the simplex in which all pixels lie.

Any corners that span the flat explain the clip. With the right ones, each lamp's image has light of one colour, so a
pixel's shares in the three channels differ only by one factor a lamp and channel (Yoshida, Kawahara and Okabe, CVPR
2023). No share is negative. Where those rules leave room, as with lamps of one colour, the smallest simplex is taken.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from imgfw_sdk.arrays import FloatArray

MOST_BLOCKS = 600  # More gain nothing, since real surfaces' small departures from the model set the error.
OUTLIER = 2.0  # Standard deviations of misfit beyond which a block counts less and less: highlights and bounced light.
TIGHTNESS = 0.12  # The pull towards a small simplex, as the cost a block of one more e-fold of volume.
MODEL_ERROR = 0.002  # What even noiseless shares may be off by.
PALING = 0.12  # How far a surface's saturation may differ between lamps, in the units of the points' spread.
MARGIN = 1.0  # Standard deviations by which a share may be negative for free, since shadows scatter about zero.
ROUNDS, SCOUTING_ROUNDS = 25, 4  # For the best start, and to find which that is.
NUDGE = 1e-6  # Of each unknown, for its slopes.
LEAST_TOTAL = 0.2  # Keeps the sums of wild shares from zero.


class Corners(NamedTuple):
    """`places`, (N, K), in the flat; relative `colours`, (N, C); the one-colour rule's typical error over the noise."""

    places: FloatArray
    colours: FloatArray
    misfit: float


def to_shares(places: FloatArray) -> FloatArray:
    """The matrices, (..., N, N), that take a point with a 1 after it to its shares of corners `places`, (..., N, K)."""
    return np.linalg.inv(np.concatenate([places, np.ones((*places.shape[:-1], 1))], -1).swapaxes(-1, -2))


@dataclass(frozen=True)
class _Cloud:
    """`points`, (N, C, P), have a 1 as their last coordinate; `precision`, (C, P), is one over their variance."""

    points: FloatArray
    precision: FloatArray

    @functools.cached_property
    def paling(self) -> FloatArray:
        """Gloss and bounced light make a surface paler or deeper under one lamp. This, (C, P), forgives most of that.

        It points the way that grey light, which is a larger share of a dim channel, moves a block's errors.
        """
        mean = self.precision.mean(0)
        way = np.sqrt(self.precision) * (mean / (self.precision + 0.1 * mean) - 1)
        way -= np.sqrt(self.precision) * (way * np.sqrt(self.precision)).sum(0) / self.precision.sum(0)
        size = np.linalg.norm(way, axis=0)
        return np.asarray(way / (size + 1e-20) * np.sqrt(1 - 1 / np.hypot(1, PALING * size)))

    def unpacked(self, unknowns: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The corners, (B, N, K), and colours, (B, N, C), in B rows of unknowns."""
        count, channels, _ = self.points.shape
        table = unknowns.reshape(len(unknowns), count, count - 1 + channels)
        return table[..., : count - 1], np.exp(np.clip(table[..., count - 1 :], -5, 5))

    def errors(self, unknowns: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Against the one-colour rule, (B, K, C, P), and the shares themselves, (B, N, P); both over their noise."""
        count, channels, blocks = self.points.shape
        places, colours = self.unpacked(unknowns)
        unmix, colours = to_shares(places), colours[..., None]
        shares = (unmix @ self.points.reshape(count, -1)).reshape(-1, count, channels, blocks)
        balanced = shares / colours
        totals = np.maximum(balanced.sum(1, keepdims=True), LEAST_TOTAL / colours.max(1, keepdims=True))
        votes = self.precision / self.precision.sum(0)
        # Balancing a channel stretches its noise, so its vote goes by the mapping's slope there.
        slopes = self.precision * (colours.prod(1, keepdims=True) * totals**count) ** (2 / (count - 1))
        expected = colours * (balanced * (slopes / totals)).sum(2, keepdims=True) / slopes.sum(2, keepdims=True)
        expected /= np.maximum(expected.sum(1, keepdims=True), LEAST_TOTAL * colours.min(1, keepdims=True))
        found = places.swapaxes(1, 2) @ expected.reshape(len(places), count, -1)
        noise = np.sqrt(np.square(unmix[:1, :, :-1]).sum(2, keepdims=True) / self.precision.sum(0) + MODEL_ERROR**2)
        errors = (found.reshape(-1, count - 1, channels, blocks) - self.points[:-1]) * np.sqrt(self.precision)
        errors -= self.paling * (errors * self.paling).sum(2, keepdims=True)
        return errors, (shares * votes).sum(2) / noise


def _refined(cloud: _Cloud, start: FloatArray, rounds: int) -> tuple[FloatArray, float, float]:
    """Levenberg and Marquardt's method. Gives the unknowns, the misfit, and a cost that compares between starts."""
    count, channels, blocks = cloud.points.shape
    freedom = max(1, (count - 1) * (channels - 1))
    nudges = np.r_[np.zeros((1, len(start))), NUDGE * np.eye(len(start))]

    def log_volumes(unknowns: FloatArray) -> FloatArray:
        return np.asarray(-np.linalg.slogdet(to_shares(cloud.unpacked(unknowns)[0]))[1])

    def cost(unknowns: FloatArray, variance: float) -> float:
        colour, shares = cloud.errors(unknowns[None])
        misfits = np.square(colour[0]).sum((0, 1)) / variance
        scale = OUTLIER**2 * freedom
        outside = np.square(np.minimum(shares + MARGIN, 0))
        data = scale * np.log1p(misfits / scale).sum() + OUTLIER**2 * np.log1p(outside / OUTLIER**2).sum()
        return float(data / 2 + TIGHTNESS * blocks * log_volumes(unknowns[None])[0])

    unknowns, damping, variance = start, 1e-3, 1.0
    for _ in range(rounds):
        colour, shares = cloud.errors(unknowns + nudges)
        misfits = np.square(colour[0]).sum((0, 1))
        variance = max(1.0, float(np.median(misfits)) / freedom)
        trust = 1 / np.sqrt(variance + misfits / (OUTLIER**2 * freedom))
        outside = shares[0] < -MARGIN
        excess = shares[:, outside] + MARGIN
        rows = np.c_[(colour * trust).reshape(len(nudges), -1), excess / np.sqrt(1 + (excess[0] / OUTLIER) ** 2)]
        slopes, volumes = (rows[1:] - rows[0]) / NUDGE, log_volumes(unknowns + nudges)
        gradient = slopes @ rows[0] + TIGHTNESS * blocks * (volumes[1:] - volumes[0]) / NUDGE
        curvature, before = slopes @ slopes.T, cost(unknowns, variance)
        for _ in range(8):
            tried = unknowns - np.linalg.solve(curvature + damping * blocks * 100 * np.eye(len(start)), gradient)
            if (after := cost(tried, variance)) < before:
                unknowns, damping = tried, damping / 5
                break
            damping *= 6
        if before - after < 2e-4 * blocks:
            break
    return unknowns, variance**0.5, cost(unknowns, variance) + blocks * freedom * np.log(variance) / 2


def _outermost(cloud: _Cloud) -> FloatArray:
    """A simplex, (N, K), on the well-measured points that lie farthest apart, with its faces pushed out to the rest."""
    total = cloud.precision.sum(0)
    points = ((cloud.points * cloud.precision).sum(1) / total)[:, total >= np.percentile(total, 15)]
    rest, chosen = points.copy(), []
    for _ in points:
        chosen.append(int(np.square(rest).sum(0).argmax()))
        way = rest[:, chosen[-1]] / np.linalg.norm(rest[:, chosen[-1]])
        rest -= np.outer(way, way @ rest)
    places = points[:-1, chosen].T
    lowest = np.minimum(np.percentile(to_shares(places) @ points, 0.5, axis=1), 0)
    return np.asarray((lowest + (1 - lowest.sum()) * np.eye(len(points))) @ places)


def _fixed_points(cloud: _Cloud) -> FloatArray:
    """Corners, (N, K), as the points that the homography from the first channel's points to the last's leaves alone."""
    first, last = cloud.points[:, 0], cloud.points[:, -1]
    count = len(first)
    weights = np.sqrt(1 / (1 / cloud.precision[[0, -1]]).sum(0))
    rows = np.zeros((count - 1, count, count, first.shape[1]))
    for axis in range(count - 1):
        rows[axis, axis], rows[axis, -1] = first * weights, -last[axis] * first * weights
    design = rows.transpose(1, 2, 0, 3).reshape(count**2, -1)
    vectors = np.linalg.eig(np.linalg.eigh(design @ design.T)[1][:, 0].reshape(count, count))[1]
    vectors = vectors.real + vectors.imag
    return np.asarray((vectors[:-1] / (vectors[-1] + 1e-12)).T)


def _start(cloud: _Cloud, places: FloatArray) -> FloatArray:
    shares = np.tensordot(to_shares(places), cloud.points, 1)
    colours = np.maximum(np.median(shares, 2), 0.02)
    return np.hstack([places, np.log(colours / colours.mean(1, keepdims=True))]).ravel()


def fitted_corners(points: FloatArray, precision: FloatArray) -> Corners:
    """The K + 1 corners around `points`, (K, P, C), whose variances are one over `precision`, (P, C)."""
    every = -(-len(precision) // MOST_BLOCKS)
    points, precision = points[:, ::every].swapaxes(1, 2).astype(float), precision[::every].T.astype(float)
    scale = float(np.sqrt(np.average(np.square(points).sum(0), weights=precision)))
    cloud = _Cloud(np.concatenate([points / scale, np.ones_like(points[:1])]), precision * scale**2 + 1e-9)
    guesses = [_outermost(cloud)]
    if len(precision) > 1:
        guesses.append(_fixed_points(cloud))
    scouted = [_refined(cloud, _start(cloud, each), SCOUTING_ROUNDS) for each in guesses]
    unknowns, misfit, _ = _refined(cloud, min(scouted, key=lambda each: each[2])[0], ROUNDS)
    places, colours = cloud.unpacked(unknowns[None])
    return Corners(scale * places[0], colours[0], misfit)
