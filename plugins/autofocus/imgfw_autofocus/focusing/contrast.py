"""Contrast search: the baseline that needs no dual pixels, and what the loop falls back on."""

from collections.abc import Generator

import cv2
import numpy as np

from imgfw_sdk.arrays import FloatArray

COARSE_STEPS, FINE_STEPS = 12, 4  # Over the lens's travel, and in one coarse step.
LEAST_PEAK = 1.2  # Times the contrast far from focus. Noise alone makes peaks of up to a tenth or so.


def contrast_of(patches: FloatArray) -> float:
    """The energy of fine detail over that of the brightness, in (N, 2, H, W) patches."""
    details = (cv2.Laplacian(cv2.GaussianBlur(each, (0, 0), 1.2), -1)[4:-4, 4:-4] for each in patches.sum(1))
    return float(np.mean([np.square(each).mean() for each in details]) / (patches.mean() ** 2 + 1e-12))


def search(start: float, contrast: float, travel: tuple[float, float]) -> Generator[float, float, float | None]:
    """Yields dioptres to try, and is sent the contrast at each. It ends with the sharpest, or None if none stands out.

    It scans the whole travel, since a repeating pattern has false peaks, from the end nearer to `start`, where there
    was `contrast`. Then it halves its step.
    """
    seen, step = {start: contrast}, (travel[1] - travel[0]) / COARSE_STEPS
    first, last = sorted(travel, key=lambda end: abs(end - start))
    for focus in np.linspace(first, last, COARSE_STEPS + 1).tolist():
        if abs(focus - start) > step / FINE_STEPS:
            seen[focus] = yield focus
    floor = float(np.percentile(list(seen.values()), 30))
    for fine in (step / 2, step / FINE_STEPS):
        best = max(seen, key=seen.__getitem__)
        for focus in np.clip([best - fine, best + fine], *travel).tolist():
            if focus not in seen:
                seen[focus] = yield focus
    best = max(seen, key=seen.__getitem__)
    return best if seen[best] > LEAST_PEAK * floor else None
