"""Lamp colours. Matte surfaces give their ratios; highlights, which have the lamp's own colour, give the rest."""

from typing import NamedTuple

import numpy as np

from imgfw_flicker.decomposition.highlights import Highlights, find_highlights, unit
from imgfw_flicker.light import block_means
from imgfw_sdk import InputError
from imgfw_sdk.arrays import BoolArray, FloatArray

BLOCKS = 1200  # Ratios are taken over about so many blocks.
DIM = 0.002  # Of the bright blocks' light: what each lamp's image may be off by, however dark.
PALENESS_WEIGHT = 0.05  # Of that of hue.
NEARLY_GREY = 0.03  # A surface whose channels differ by less than this has no hue to speak of.
OUTLIER = 2.0  # Standard deviations beyond which a block or a highlight counts less and less.
UNSURE = np.radians(2.0)  # The largest standard error of a colour that is given as known.
AGREEING = 0.6  # The share of the highlights' heights that must agree with it.
FEWEST = 3  # How many must agree. One highlight may count twice, at two sizes.


class Tint(NamedTuple):
    """The colour that highlights share, (3,), and whether it can be believed."""

    colour: FloatArray
    is_sure: bool


def _ratio(first: FloatArray, second: FloatArray, floor: float) -> FloatArray:
    """The colour of lamp `first` over that of `second`, (3,), from the same blocks of their images, (3, P)."""
    lit = (np.minimum(first, second) > floor).all(0)
    if lit.sum() < 4:
        # With no surface in common, the best guess is that both light equally colourful things.
        return np.asarray((first.mean(1) + floor) / (second.mean(1) + floor))
    first, second = first[:, lit], second[:, lit]
    tints = np.log(first / second)
    tints -= tints.mean(0)
    precision = 1 / ((first + second) * (first**-2.0 + second**-2.0)).sum(0)
    # Gloss and bounced light change how pale a surface looks, but hardly its hue. So hue counts for more.
    paling = (first + second).mean(0) / (first + second)
    paling -= paling.mean(0)
    paling /= np.sqrt(np.square(paling).sum(0) + NEARLY_GREY**2)
    metrics, weights = np.eye(3) - (1 - PALENESS_WEIGHT) * paling.T[:, None] * paling.T[..., None], precision
    pulls = np.einsum("pij,jp->pi", metrics, tints)
    for _ in range(8):
        tint = np.linalg.solve(np.tensordot(weights, metrics, 1), weights @ pulls)
        errors = tints - tint[:, None]
        misfits = (np.square(errors).sum(0) - (1 - PALENESS_WEIGHT) * (errors * paling).sum(0) ** 2) * precision
        weights = precision / (1 + misfits / (OUTLIER * np.median(misfits) + 1e-20)) ** 2
    return np.asarray(np.exp(tint))


def relative_colours(lights: FloatArray, usable: BoolArray) -> FloatArray:
    """The colours, (N, 3), of the lamps of `lights`, (N, H, W, 3), if all their light together is white."""
    side = max(1, min(round((usable.size / BLOCKS) ** 0.5), *usable.shape))
    whole = block_means(usable.astype(np.float32), side)[..., 0] == 1
    blocks = np.stack([block_means(each, side)[whole].T for each in lights]).astype(float)
    if not blocks.size or (strengths := blocks.mean((1, 2))).min() <= 0:
        raise InputError("A lamp's image is black wherever it can be used, so it has no colour.")
    floor = DIM * float(np.percentile(blocks.sum(0), 99))
    colours = np.stack([_ratio(each, blocks[strengths.argmax()], floor) for each in blocks])
    colours /= strengths @ (colours / colours.mean(1, keepdims=True))
    return np.asarray(colours / colours.mean(1, keepdims=True))


def _consensus(found: Highlights) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The direction that most highlights allow, each one's squared distance from it, and its precision, (3, 3)."""
    guesses = found.colours
    for _ in range(6):  # From every highlight's own colour at once.
        misfits = np.einsum("gi,mij,gj->gm", guesses, found.precision, guesses)
        precision = np.tensordot(1 / (1 + misfits / (2 * OUTLIER**2)) ** 2, found.precision, 1)
        guesses = np.abs(np.linalg.eigh(precision)[1][..., 0])
    best = int((np.log1p(misfits / (2 * OUTLIER**2)) @ found.heights).argmin())
    return guesses[best], misfits[best], precision[best]


def highlight_tint(lights: FloatArray, usable: BoolArray, is_compressed: bool) -> Tint:
    """The colour that is left in `lights`, (N, H, W, 3), once the lamps' ratios are divided out."""
    if len(lights) < 2 or not len((found := find_highlights(lights, usable, is_compressed)).heights):
        return Tint(unit(np.ones(3)), False)
    colour, misfits, precision = _consensus(found)
    agree, error = misfits < (2 * OUTLIER) ** 2, float(np.linalg.eigvalsh(precision)[1] ** -0.5)
    is_shared = agree.sum() >= FEWEST and found.heights[agree].sum() > AGREEING * found.heights.sum()
    return Tint(colour, bool(is_shared and error < UNSURE))
