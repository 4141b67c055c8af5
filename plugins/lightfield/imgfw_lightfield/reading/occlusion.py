"""Tells a light field from its inside-out twin, which has both axes reversed and the same parallax.

In the true one, where two points land on one pixel of another view, that view shows the nearer.
"""

import cv2
import numpy as np

from imgfw_lightfield.estimation import network_disparity
from imgfw_lightfield.grid import Offset, ring
from imgfw_lightfield.weights import shipped_weights
from imgfw_sdk import ArrayFrames, LightField
from imgfw_sdk.arrays import FloatArray, quantised

UNLIT = 0.01  # Of white.
DOUBT = 30  # Misfit added to both sides of the balance, so that a few pixels decide nothing.


def _hiding_score(views: dict[Offset, FloatArray]) -> float:
    """From -1 to 1: how much worse the pixels that should be hidden match than those that hide them."""
    white = float(np.percentile(views[0, 0], 99.5)) + 1e-6
    frames = ArrayFrames([quantised(0.9 * view / white, 16) for view in views.values()])
    disparity, _ = network_disparity(LightField(frames, tuple(views)), shipped_weights("default"), passes=1)
    (height, width), (y, x) = disparity.shape, np.indices(disparity.shape, np.float32)
    # A lenslet camera's black corners move with the view, and hide the scene as no surface does.
    unlit = np.min(list(views.values()), axis=0) < UNLIT * white
    lit = ~cv2.dilate(
        cv2.morphologyEx(unlit.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5))), np.ones((21, 21))
    ).astype(bool)
    # Nor is the frame's edge an occluder, so only what stays inside every view counts.
    border = round(max(map(ring, views)) * float(np.percentile(np.abs(disparity), 90))) + 2
    lit &= (np.minimum(x, width - 1 - x) > border) & (np.minimum(y, height - 1 - y) > border)
    hidden = hiding = 0.0
    for (right, down), view in list(views.items())[1:]:
        to_x, to_y = x - disparity * right, y - disparity * down
        inside = lit & (to_x > 0) & (to_y > 0) & (to_x < width - 1) & (to_y < height - 1)
        difference = np.abs(cv2.remap(view, to_x, to_y, cv2.INTER_LINEAR) - views[0, 0])[inside]
        misfit, own = np.log1p(difference * (255 / white)), disparity[inside]
        target = (np.rint(to_y) * width + np.rint(to_x)).astype(np.intp)[inside]
        nearest, farthest = (np.full(disparity.size, start, np.float32) for start in (-np.inf, np.inf))
        np.maximum.at(nearest, target, own)
        np.minimum.at(farthest, target, own)
        gap = 1.5 / ring((right, down))  # Less than this is one slanted surface.
        hidden += float(misfit[own < nearest[target] - gap].sum())
        hiding += float(misfit[own > farthest[target] + gap].sum())
    return (hidden - hiding) / (hidden + hiding + DOUBT * len(views))


def occlusion_vote(views: dict[Offset, FloatArray]) -> float:
    """Positive if the offsets of these grey views, reference first, are right; negative if all are reversed."""
    return _hiding_score(views) - _hiding_score({(-right, -down): view for (right, down), view in views.items()})
