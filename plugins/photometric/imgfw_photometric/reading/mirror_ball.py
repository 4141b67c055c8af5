"""Lights from their highlights on a mirror ball."""

import cv2
import numpy as np

from imgfw_sdk import Frames, InputError, in_threads
from imgfw_sdk.arrays import BoolArray, FloatArray

LEAST_CONTRAST = 4  # A lamp's highlight is at least this much brighter than the ball's median.


def ball_lights(frames: Frames, ball: BoolArray) -> FloatArray:
    """Unit vectors towards each frame's lamp, (N, 3); NaN if it shows none. The camera sees the `ball` from afar."""
    rows, columns = np.nonzero(ball)
    centre, radius = np.array([columns.mean(), rows.mean()]), np.sqrt(len(rows) / np.pi)
    if np.mean(np.hypot(columns - centre[0], rows - centre[1]) > 1.05 * radius) > 0.02:
        raise InputError("The mirror ball's mask is not one whole disc.")
    box = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]

    def direction(index: int) -> FloatArray:
        light = frames.image(index).linear()[box].mean(2) * ball[box]
        if not light.max() > LEAST_CONTRAST * np.median(light[ball[box]]):
            return np.full(3, np.nan)
        _, spots = cv2.connectedComponents((light > 0.6 * light.max()).astype(np.uint8))
        y, x = np.nonzero(spots == 1 + np.bincount(spots.ravel(), light.ravel())[1:].argmax())
        spot = np.average([x + box[1].start, y + box[0].start], 1, light[y, x])
        right, down = (spot - centre) / radius
        normal = np.array([right, -down, np.sqrt(max(0, 1 - right**2 - down**2))])
        return np.asarray(2 * normal[2] * normal - (0, 0, 1))

    lights = np.array(list(in_threads(direction, range(len(frames)), "Finding highlights")), np.float32)
    if np.isfinite(lights[:, 0]).sum() < 3:
        raise InputError("Fewer than three photographs show a highlight on the mirror ball.")
    return np.asarray(lights / np.linalg.norm(lights, axis=1, keepdims=True))
