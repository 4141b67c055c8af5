"""Telling a rolling shutter, whose rows see the flicker at different times, from several lamps."""

import numpy as np

from imgfw_flicker.rhythm import FEWEST_CYCLES, distinct_orders, harmonics
from imgfw_sdk.arrays import FloatArray

ORDERS = np.arange(1, 4)  # The harmonics that are looked at.
SIMPLER = 2.5  # How much the log-determinant must fall once the rows' delays are undone; lamps alone give under 1.
SMALLEST_TURN = 0.1  # Radians of the flicker from the first row to the last. Less does no harm.
AGREED = 0.6  # The length of the mean of neighbours' phase steps, as unit vectors, above which they are no noise.
BANDED = 0.8  # At half the frame rate there is no phase, so this share of the flicker must follow the rows alone.


def _complexity(moments: FloatArray, turns: FloatArray, floor: float) -> FloatArray:
    """The log-determinant of the harmonics' covariance, after undoing each of `turns` from top to bottom.

    `moments` is (h, 7, 7): each row's sums of products of the three cosines, the three sines and the weight.
    """
    angles = np.multiply.outer(np.outer(turns, np.linspace(-0.5, 0.5, len(moments))), ORDERS)
    cosines, sines = ORDERS - 1, ORDERS - 1 + len(ORDERS)
    undo = np.zeros((*angles.shape[:2], *moments.shape[1:]))
    undo[..., cosines, cosines] = undo[..., sines, sines] = np.cos(angles)
    undo[..., cosines, sines], undo[..., sines, cosines], undo[..., -1, -1] = np.sin(angles), -np.sin(angles), 1
    total = (undo @ moments @ undo.swapaxes(2, 3)).sum(1)
    scatter = total[:, :-1, :-1] - total[:, :-1, -1:] * total[:, -1:, :-1] / total[:, -1:, -1:]
    return np.asarray(np.linalg.slogdet(scatter + floor * np.eye(2 * len(ORDERS)))[1])


def _rows_are_delayed(waves: FloatArray, floor: float) -> bool:
    """Whether a delay that grows down the rows explains much of `waves`, (7, h, w, C)."""
    first = waves[0] + 1j * waves[len(ORDERS)]
    steps = first[1:] * first[:-1].conj()
    steps = steps[steps != 0]
    if not steps.size:
        return False
    # Shadows' edges are few, so with one vote for each pair of neighbours the shutter's step prevails.
    vote = (steps / np.abs(steps)).mean()
    turn = float(np.angle(vote)) * (len(first) - 1)
    if abs(turn) > 2 * np.pi and abs(vote) > AGREED:  # No mix of lamps winds all the way round.
        return True
    rows = waves.reshape(*waves.shape[:2], -1).swapaxes(0, 1).astype(float)
    moments = rows @ rows.swapaxes(1, 2)
    for reach in (1.5, 0.375, 0.09):
        turns = np.r_[0, turn + reach * np.linspace(-1, 1, 9)]
        costs = _complexity(moments, turns, floor)
        turn = turns[costs.argmin()]
        if turn == 0 and reach < 1:
            break
    return bool(abs(turn) > SMALLEST_TURN and costs[0] - costs.min() > SIMPLER)


def _is_banded(waves: FloatArray) -> bool:
    values, weights = waves[0].reshape(waves.shape[1], -1), waves[-1].reshape(waves.shape[1], -1)
    sums, totals = (values * weights).sum(1), np.square(weights).sum(1)
    level = sums.sum() ** 2 / totals.sum()
    return bool((sums**2 / (totals + 1e-20)).sum() - level > BANDED * (np.square(values).sum() - level))


def is_rolling(changes: FloatArray, weights: FloatArray, frequency: float, noise: float) -> bool:
    """Whether rows, or columns for an upright phone, were exposed in turn.

    `changes`, (T, h, w, C), are each block's relative changes times its `weights`, with variance `noise`.
    """
    length = len(changes)
    design = harmonics(frequency, length, len(ORDERS))
    design = (design - design.mean(0)) * np.tile(np.isin(ORDERS, distinct_orders(frequency, length, len(ORDERS))), 2)
    fit = np.linalg.solve(design.T @ design + 0.01 * length * np.eye(design.shape[1]), design.T)
    waves = np.concatenate([np.tensordot(fit.astype(np.float32), changes, 1), weights[None]])
    both = waves, waves.swapaxes(1, 2)
    if 2 * (0.5 - frequency) * length < FEWEST_CYCLES:
        return any(map(_is_banded, both))
    floor = noise * 2 / length * np.count_nonzero(weights)
    return any(_rows_are_delayed(each, floor) for each in both)
