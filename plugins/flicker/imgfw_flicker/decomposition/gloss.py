"""Parting gloss from matte reflection under white lamps (Shafer's dichromatic model).

Gloss adds grey and leaves chroma alone. So a spot that is paler than its neighbours of the same hue is gloss or pale
paint, and it is gloss if only some lamps make it so. The sum of the lamps' images, which has little noise, gives the
amount; the single images only say whose it is.
"""

import cv2
import numpy as np

from imgfw_sdk.arrays import FloatArray

HUES, CELLS = 48, 32  # The steps of the grid in which pixels pool: round the hue circle, and along the longer side.
PAINT_REACH = 2.5  # The Gaussian width, in cells, over which paint is taken to stay the same.
GLOSS_REACH = 0.55  # The same for the lamp that a highlight belongs to.
HUE_REACH = 0.7  # The same round the hue circle.
PAINT_SPREAD = 0.01  # Of the light: how much paler than its neighbours a pixel may be and still count fully as paint.
SIGNIFICANT = 4.0  # Standard deviations by which the lamps must differ.
GREY = 0.2  # On a surface with less chroma than this, over its grey, gloss cannot be told from shading.
PAINT_TO_GLOSS = (0.125, 0.375)  # Gloss fades in as the lamps differ by these shares of what one lamp's would give.
NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.float32) / 8
WIDEST = 0.25  # Of the longer side. Whatever is paler over a wider area is taken for paint or bounced light.


class _Pool:
    """Sums over the nearby pixels of like hue, by a bilateral grid (Chen, Paris and Durand, 2007)."""

    def __init__(self, hue: FloatArray) -> None:
        turns = np.arctan2(3**0.5 * (hue[1] - hue[2]), 3 * hue[0]) / (2 * np.pi)
        rows, columns = np.indices(turns.shape, np.float32) * np.float32(CELLS / max(turns.shape))
        self._shape = HUES, int(rows.max()) + 2, int(columns.max()) + 2
        rows += (np.rint(turns * HUES) % HUES * self._shape[1]).astype(np.float32)
        self._places = columns, rows
        self._cells = (np.rint(rows).astype(np.int32) * self._shape[2] + np.rint(columns).astype(np.int32)).ravel()

    def __call__(self, values: FloatArray, reach: float) -> FloatArray:
        from scipy.ndimage import gaussian_filter

        grid = np.bincount(self._cells, values.ravel(), np.prod(self._shape)).reshape(self._shape).astype(np.float32)
        grid = gaussian_filter(grid, (HUE_REACH, reach, reach), mode=("wrap", "constant", "constant"), truncate=3)
        return np.asarray(cv2.remap(grid.reshape(-1, self._shape[2]), *self._places, cv2.INTER_LINEAR))


def _excess_grey(grey: FloatArray, vividness: FloatArray, pool: _Pool) -> FloatArray:
    """How much more `grey` each pixel has than the deepest-coloured of its neighbours would at its `vividness`."""
    usual, excess = vividness**2 / (grey**2 + 1e-12), np.zeros_like(grey)
    for _ in range(5):
        weights = usual / (1 + np.square(np.maximum(excess, 0) / (PAINT_SPREAD * grey + 1e-12))) ** 2
        excess = grey - vividness * pool(weights * grey, PAINT_REACH) / (pool(weights * vividness, PAINT_REACH) + 1e-20)
    return np.maximum(excess, 0)


def _parts(greys: FloatArray, paler: FloatArray, gloss: FloatArray, precision: FloatArray, pool: _Pool) -> FloatArray:
    """Each lamp's part, (N, H, W), of the excess grey `gloss`; they add up to 0 where that is paint.

    `paler` is how much more grey each lamp's image has than it would if it were as pale as the sum, give or take
    noise of that `precision`. Under paint it is 0; under gloss it shows who has more than their share.
    """
    # A pixel's weight comes from its neighbours, or its own noise would pass for evidence.
    weights = precision * cv2.filter2D(gloss, -1, NEIGHBOURS)
    information, total = pool(weights * gloss, GLOSS_REACH) + 1e-3, np.maximum(greys.sum(0), 1e-9)
    extra = np.stack([pool(weights * each, GLOSS_REACH) for each in paler]) / information
    shares = np.stack([pool(weights * gloss * each / total, GLOSS_REACH) for each in greys]) / information
    # Gloss of one lamp alone would raise that lamp's share to 1.
    likeness = np.interp((extra / np.maximum(1 - shares, 0.05)).max(0), PAINT_TO_GLOSS, (0, 1))
    cells = (2 * np.pi) ** 1.5 * HUE_REACH * GLOSS_REACH**2  # That the pool's mean is over.
    clarity = np.square(extra.max(0), dtype=float) * information * cells / SIGNIFICANT**2
    parts = np.maximum(shares + extra, 0)
    return np.asarray(parts * np.asarray(likeness * clarity**2 / (1 + clarity**2) / (parts.sum(0) + 1e-9), np.float32))


def specular_shading(lights: FloatArray) -> FloatArray:
    """The grey, (N, H, W), that gloss adds to each of two or more white-balanced `lights`, (N, H, W, 3)."""
    planes = np.moveaxis(lights, 3, 1)
    greys = planes.mean(1)
    chroma = planes - greys[:, None]
    hue, grey = chroma.sum(0), np.maximum(greys.sum(0), 0)
    vividness = np.sqrt(np.square(hue).sum(0)) + 1e-9
    hue /= vividness
    amounts, pool, side = (chroma * hue).sum(1), _Pool(hue), 2 * round(WIDEST * max(grey.shape) / 2) + 1
    palest = cv2.morphologyEx(planes.sum(0).min(0), cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))
    gloss = np.minimum(_excess_grey(grey, vividness, pool), palest)

    # The model has no light of another hue, so that shows the size of noise and of the model's errors.
    spread = grey + 0.01 * grey.mean() + 1e-12
    astray = np.maximum(np.square(chroma).sum(1) - amounts**2, 0).mean(0) / spread
    noise = np.maximum(2 * np.median(astray[grey >= 0.2 * grey.mean()]), cv2.blur(astray, (5, 5))) + 1e-8 * grey.mean()
    saturation = cv2.erode(vividness / spread, np.ones((3, 3)))
    precision = (saturation > GREY) * saturation**2 / (noise * spread * (1 + saturation**2))
    parts = _parts(greys, greys - amounts * grey / vividness, gloss, precision, pool)
    return np.asarray(parts * gloss * (saturation > GREY), np.float32)
