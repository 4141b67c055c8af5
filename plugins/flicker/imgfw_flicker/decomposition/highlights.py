"""Highlights: round spots that only one lamp makes, in a colour other than the surface's."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from imgfw_sdk.arrays import Array, BoolArray, FloatArray
from imgfw_sdk.pictures import fitted

LARGEST_SIDE, SMALLEST_SIDE = 960, 60  # They are sought at every halving of the size between these.
RADIUS = 4  # Pixels from a spot's middle to its surroundings.
RING = np.array([(0, 4), (3, 3), (4, 0), (3, -3)])  # Half of the ring at that radius, as (down, right).
DISC = np.argwhere(np.hypot(*np.indices((11, 11)) - 5) < RADIUS + 1) - 5
FAINTEST = 0.08  # A spot's height over all the light there.
ROUND = 0.4  # Its least height over the ring, as a share of its greatest. Edges and ridges have none.
OWN = 0.4  # The other lamps may show at most this share of it. Paint and hollows show under all of them.
LEAST_ANGLE = np.radians(8)  # From the surface's colour, which is what bumps have.
FARTHEST_FROM_WHITE = np.radians(25)  # A spot that is more vivid than this, and than its surface, is paint.
INDEPENDENT = 6  # About how many independent errors a spot's pixels hold, since texture is wider than a pixel.
MODEL_ERROR = np.radians(0.2)  # How far even a clean highlight's colour may be off.
DOUBTFUL = np.radians(2.5)  # Spots less sure than this tend to err alike, so many must not outvote a clear one.
MOST_A_LAMP = 100


class Highlights(NamedTuple):
    """Unit `colours`, (M, 3), `heights` over the light around them, (M,), and their colours' `precision`, (M, 3, 3)."""

    colours: FloatArray
    heights: FloatArray
    precision: FloatArray


def unit(vectors: FloatArray) -> FloatArray:
    """(..., 3) vectors at length 1, or 0."""
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-20))


def _spots(own: FloatArray, total: FloatArray) -> Array:
    """The places, (M, 2), where one lamp's light, (H, W), has a round peak that the rest of `total` lacks."""
    peaks = own - cv2.GaussianBlur(own, (0, 0), RADIUS * 0.6)
    is_peak = (peaks == cv2.dilate(peaks, np.ones((7, 7), np.uint8))) & (peaks > FAINTEST / 2 * total)
    is_peak &= total > 0.2 * total.mean()
    places = np.argwhere(is_peak[RADIUS:-RADIUS, RADIUS:-RADIUS]) + RADIUS

    def heights(light: FloatArray) -> FloatArray:
        ahead, behind = (light[*(places + side * RING[:, None]).T].T for side in (1, -1))
        return np.asarray(light[*places.T] - (ahead + behind) / 2)

    height, others, here, light = heights(own), heights(total - own), own[*places.T], total[*places.T]
    usual = height.mean(0)
    is_round = (height.min(0) > ROUND * height.max(0)) & (usual > FAINTEST * light)
    is_own = (np.abs(others).max(0) < OWN * usual) & (others.mean(0) * here < OWN * usual * (1.1 * light - here))
    kept = np.flatnonzero(is_round & is_own)
    return places[kept[np.argsort(-usual[kept])[:MOST_A_LAMP]]]


def _measured(patches: FloatArray, others: FloatArray, usable: BoolArray) -> Highlights:
    """The colour that stands out in each of (M, P, 3) patches, from their `usable` pixels, (M, P).

    The matte part is taken to be a slope, and a slope times the other lamps' light, `others`, which has its texture.
    """
    down, right = DISC.T / RADIUS
    slopes, texture = np.stack([np.ones_like(down), down, right], 1), others / (others.mean(1, keepdims=True) + 1e-20)
    weights = usable.astype(float)
    smooth = np.concatenate([weights[..., None] * slopes, (weights * texture)[..., None] * slopes], 2)
    patches = patches * weights[..., None]
    detail = patches - smooth @ (np.linalg.pinv(smooth) @ patches)
    energies, directions = np.linalg.eigh(detail.swapaxes(1, 2) @ detail)
    colours = directions[..., 2] * np.sign(directions[..., 2].sum(1, keepdims=True))
    # What is left across that colour is texture and noise, and shows how far they may have turned it.
    variances = np.maximum(energies[:, :2], 0) / (INDEPENDENT * energies[:, 2:] + 1e-30) + MODEL_ERROR**2
    variances *= 1 + variances[:, 1:] / DOUBTFUL**2
    precision = directions[..., :2] / variances[:, None] @ directions[..., :2].swapaxes(1, 2)
    surfaces = patches[:, np.hypot(down, right) > 0.9].mean(1)
    heights = (detail @ colours[..., None]).max((1, 2)) / (np.linalg.norm(surfaces, axis=1) + 1e-20)
    kept = ((colours * unit(surfaces)).sum(1) < np.cos(LEAST_ANGLE)) & (colours.min(1) > 0)
    kept &= colours.sum(1) > np.minimum(unit(surfaces).sum(1), 3**0.5 * np.cos(FARTHEST_FROM_WHITE))
    return Highlights(colours[kept], heights[kept], precision[kept])


def _of_level(greys: list[FloatArray], whole: FloatArray, clear: BoolArray) -> Iterator[Highlights]:
    """Each lamp's, from the lamps' `greys`, (H, W), their sum in colour, (H, W, 3), and the unspoilt pixels."""
    blurred, known = [cv2.GaussianBlur(each, (0, 0), 0.8) for each in greys], clear.astype(np.float32)
    total, plain = np.sum(blurred, 0), np.sum(greys, 0)
    is_known, support = cv2.erode(known, np.ones((3, 3))) > 0, cv2.blur(known, (7, 7)) + 1e-6
    for own, sharp in zip(blurred, greys, strict=True):
        # Where a highlight clips, the other lamps' light is unknown, and is taken to be as it is nearby.
        others = np.where(is_known, total - own, cv2.blur(known * (total - own), (7, 7)) / support)
        rows, columns = np.moveaxis(_spots(total - others, total)[:, None] + DISC, 2, 0)
        enough = clear[rows, columns].mean(1) > 0.5
        around = rows[enough], columns[enough]
        yield _measured(whole[around].astype(float), plain[around] - sharp[around], clear[around])


def find_highlights(lights: FloatArray, usable: BoolArray, is_compressed: bool) -> Highlights:
    """Those in two or more `lights`, (N, H, W, 3), whose lamps have one colour. Only `usable` pixels, (H, W), count.

    Single lamps' images show which spots are highlights. Their colours come from the sum, which is far less noisy.
    Video holds colour at half the size, so if they come from a clip that `is_compressed`, no smaller spots count.
    """
    planes = [*(lights @ np.ones(3, np.float32)), (~usable).astype(np.float32)]
    side = min(LARGEST_SIDE, max(usable.shape) // (1 + is_compressed))
    *greys, spoilt = (fitted(each[..., None], side)[..., 0] for each in planes)
    whole, found = fitted(lights.sum(0), side), list[Highlights]()
    while not found or max(spoilt.shape) >= SMALLEST_SIDE:
        found += _of_level(greys, whole, spoilt < 0.02)
        *greys, whole, spoilt = map(cv2.pyrDown, (*greys, whole, spoilt))
    return Highlights(*map(np.concatenate, zip(*found, strict=True)))
