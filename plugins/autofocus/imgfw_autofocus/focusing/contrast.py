"""Contrast search: the baseline that needs no dual pixels, and what the loop falls back on."""

from collections.abc import Generator

import cv2
import numpy as np

from imgfw_sdk.arrays import FloatArray

COARSE_STEPS, FINE_STEPS = 12, 4  # Over the lens's travel, and in one coarse step.
PAST_THE_PEAK = 0.6  # Of the highest contrast.
LEAST_PEAK = 1.2  # Times the contrast far from focus. Noise alone makes peaks of up to a tenth or so.


def contrast_of(patches: FloatArray) -> float:
    """The energy of fine detail over that of the brightness, in (N, 2, H, W) patches."""
    details = (cv2.Laplacian(cv2.GaussianBlur(each, (0, 0), 1.2), -1)[4:-4, 4:-4] for each in patches.sum(1))
    return float(np.mean([np.square(each).mean() for each in details]) / (patches.mean() ** 2 + 1e-12))


def search(start: float, contrast: float, travel: tuple[float, float]) -> Generator[float, float, float | None]:
    """Yields dioptres to try, and is sent the contrast at each. It ends with the sharpest, or None if none stands out.

    It walks each way from `start`, where there was `contrast`, until it is clearly past the peak, then halves its step.
    """
    seen, step = {start: contrast}, (travel[1] - travel[0]) / COARSE_STEPS
    for end in sorted(travel, key=lambda each: -abs(each - start)):
        focus = start
        while focus != end and seen[focus] >= PAST_THE_PEAK * max(seen.values()):
            focus += float(np.clip(end - focus, -step, step))
            focus = end if abs(end - focus) < step / 4 else focus
            seen[focus] = yield focus
    floor = min(seen.values()) if len(seen) < COARSE_STEPS else float(np.median(list(seen.values())))
    for fine in (step / 2, step / FINE_STEPS):
        best = max(seen, key=seen.__getitem__)
        for focus in np.clip([best - fine, best + fine], *travel).tolist():
            if focus not in seen:
                seen[focus] = yield focus
    best = max(seen, key=seen.__getitem__)
    return best if seen[best] > LEAST_PEAK * floor else None
