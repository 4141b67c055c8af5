"""The baseline: zero-mean normalised cross-correlation (ZNCC) of the two views, along the split."""

from collections.abc import Sequence

import cv2
import numpy as np

from imgfw_sdk.arrays import FloatArray

REACH = 12  # Pixels each way.
CELL = 8
SMOOTHING = 1.0  # Without it, noise makes ripples in the scores that hide a blurred subject's broad peak.
SAMPLES_AN_ERROR = 40  # Pixels of a window that count as one independent sample, after that smoothing.


def _scores(views: Sequence[FloatArray], window: int | None) -> FloatArray:
    """ZNCC at each shift: (2·REACH + 1, h, w) round each cell, or with no `window` for the whole picture."""
    left, right = (cv2.GaussianBlur(each - each.mean(), (0, 0), SMOOTHING) for each in views)
    (height, width), wide = left.shape, cv2.copyMakeBorder(right, 0, 0, REACH, REACH, cv2.BORDER_REPLICATE)

    def mean(values: FloatArray) -> FloatArray:
        if window is None:
            return np.full((1, 1), values[:, REACH:-REACH].mean(dtype=float))
        cells = cv2.resize(values, (-(-width // CELL), -(-height // CELL)), interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.blur(cells.astype(float), (window // CELL | 1,) * 2))

    level, scores = mean(left), []
    spread = mean(left * left) - level**2
    for other in (wide[:, shift : shift + width] for shift in range(2 * REACH + 1)):
        other_level = mean(other)
        spreads = spread * (mean(other * other) - other_level**2)
        scores.append((mean(left * other) - level * other_level) / np.sqrt(np.maximum(spreads, 1e-24)))
    return np.array(scores)


def matched(views: Sequence[FloatArray], window: int | None = None) -> tuple[FloatArray, FloatArray]:
    """The disparity at the scores' peak, and its expected error by how low and flat that peak is; each (h, w)."""
    scores = _scores(views, window)
    best = scores.argmax(0).clip(1, 2 * REACH - 1)[None]
    before, peak, after = (np.take_along_axis(scores, best + step, 0)[0] for step in (-1, 0, 1))
    bend = np.maximum(2 * peak - before - after, 1e-9)
    disparity = best[0] - REACH + ((after - before) / (2 * bend)).clip(-1, 1)
    samples = (window**2 if window else views[0].size) / SAMPLES_AN_ERROR
    return disparity, np.sqrt(2 * np.maximum(1 - peak, 1e-6) / (bend * samples)) / np.maximum(peak, 0.01) ** 2
