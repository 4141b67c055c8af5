"""Parting gloss from matte reflection under white lamps (Shafer's dichromatic model).

Gloss adds grey and leaves chroma alone. So a spot that is paler than its neighbours of the same hue is gloss or pale
paint, and it is gloss if only some lamps make it so. The sum of the lamps' images, which has little noise, gives the
amount; the single images only say whose it is.
"""

import cv2
import numpy as np

from imgfw_sdk.arrays import FloatArray

HUES, CELLS = 48, 32  # The steps of the grid in which pixels pool: round the hue circle, and along the longer side.
PAINT_REACH, GLOSS_REACH = (
    2.5,
    0.55,
)  # Gaussian widths in cells: over which paint stays the same, and a highlight's lamp.
PAINT_SPREAD = 0.01  # Of the light: how much paler than its neighbours a pixel may be and still count fully as paint.
SIGNIFICANT = 4.0  # Standard deviations by which the lamps must differ.
GREY = 0.2  # On a surface with less chroma than this, over its grey, gloss cannot be told from shading.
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
        grid = gaussian_filter(grid, (0.7, reach, reach), mode=("wrap", "constant", "constant"), truncate=3)
        return np.asarray(cv2.remap(grid.reshape(-1, self._shape[2]), *self._places, cv2.INTER_LINEAR))


def _excess_grey(grey: FloatArray, vividness: FloatArray, pool: _Pool) -> FloatArray:
    """How much more `grey` each pixel has than the deepest-coloured of its neighbours would at its `vividness`."""
    usual, excess = vividness**2 / (grey**2 + 1e-12), np.zeros_like(grey)
    for _ in range(5):
        weights = usual / (1 + np.square(np.maximum(excess, 0) / (PAINT_SPREAD * grey + 1e-12))) ** 2
        excess = grey - vividness * pool(weights * grey, PAINT_REACH) / (pool(weights * vividness, PAINT_REACH) + 1e-20)
    return np.maximum(excess, 0)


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
    # A pixel's weight comes from its neighbours, or its own noise would pass for evidence.
    nearby = cv2.filter2D(gloss, -1, np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.float32) / 8)
    colourful = cv2.erode(vividness / spread, np.ones((3, 3)))
    weights = nearby / (noise * spread * (1 + colourful**-2)) * (colourful > GREY)

    # Under paint every lamp is as pale as the sum. A lamp that is paler has more than its share of the gloss.
    information = pool(weights * gloss, GLOSS_REACH) + 1e-3
    extra = np.stack([pool(weights * each, GLOSS_REACH) for each in greys - amounts * grey / vividness]) / information
    shares = np.stack([pool(weights * gloss * each / spread, GLOSS_REACH) for each in greys]) / information
    likeness = np.clip((extra / np.maximum(1 - shares, 0.05)).max(0) / 0.25 - 0.5, 0, 1)
    clarity = (extra.max(0) ** 2 * information * (2 * np.pi) ** 1.5 * 0.7 * GLOSS_REACH**2 / SIGNIFICANT**2).astype(
        float
    )
    parts = np.maximum(shares + extra, 0)
    return np.asarray(
        gloss * (colourful > GREY) * likeness * (clarity**2 / (1 + clarity**2)) * parts / (parts.sum(0) + 1e-9),
        np.float32,
    )
