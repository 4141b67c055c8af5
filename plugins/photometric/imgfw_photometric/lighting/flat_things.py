"""The azimuths of unknown lamps over a nearly flat thing, which the light network cannot always tell.

On a flat thing, each image varies by the slope towards its lamp. So the images have two main components, and of
their mixtures only the true slopes, and their opposites, have no curl. Vectors here are NumPy's, (3, L).
"""

import cv2
import numpy as np
from scipy import linalg

from imgfw_sdk.arrays import BoolArray, FloatArray
from imgfw_sdk.poisson import field_from_steps, steps_from_slopes

REACH = 14  # Pixels over which a thing stands out from its ground.
BROADEST = 1 / 12  # Of the image. Shading that is broader comes as much from near lamps as from the relief.


def _blurred(image: FloatArray, mask: BoolArray, sigma: float) -> FloatArray:
    weights = mask.astype(np.float32)
    total, weight = (cv2.GaussianBlur(each, (0, 0), sigma) for each in (image.astype(np.float32) * weights, weights))
    return np.asarray(total / (weight + 1e-6) * mask)


def _variations(images: FloatArray, mask: BoolArray) -> FloatArray:
    """Each image's detail beside the usual one, limited so that no lamp and no glint outweighs the rest."""
    logs = np.stack([np.log(each / (each[mask].mean() + 1e-12) + 0.05) for each in images])
    logs = np.stack([each * mask - _blurred(each, mask, BROADEST * len(mask)) for each in logs - np.median(logs, 0)])
    sizes = np.abs(logs[:, mask]).mean(1).reshape(-1, 1, 1) + 1e-9
    limited = np.tanh(logs / (3 * sizes)) * np.sqrt(sizes)
    return np.asarray(limited / np.sqrt((limited**2).mean(0) + (limited**2).mean() + 1e-12))


def _without_curl(components: FloatArray, inner: BoolArray) -> FloatArray:
    """The mixture of two `components`, (2, H, W), that is most like the x and y of normals."""
    down, right = (np.gradient(components, axis=axis)[:, inner] for axis in (1, 2))
    curl, divergence = np.vstack([-down, -right]), np.vstack([right, -down])
    weights = 1 / ((curl**2).sum(0) + (curl**2).sum(0).mean() + 1e-12)
    swirl, flow = ((each * weights) @ each.T for each in (curl, divergence))
    mixture = linalg.eigh(swirl, swirl + flow + 1e-9 * np.eye(4))[1][:, 0]
    return np.tensordot(mixture.reshape(2, 2), components, 1)


def _skewness(tilts: FloatArray, inner: BoolArray) -> float:
    """Positive if the heights under these normals are a ground with things standing out from it."""
    heights = field_from_steps(*steps_from_slopes(tilts[1], -tilts[0]), reach=REACH)[inner]
    return float(np.mean(((heights - heights.mean()) / (heights.std() + 1e-12)) ** 3))


def azimuths(images: FloatArray, mask: BoolArray, hint: FloatArray) -> FloatArray:
    """Unit vectors along the table towards the lamps, (2, L), from linear `images`, (L, H, W).

    Of the two opposite answers, it is the one that agrees with the `hint`, (2, L), whose length is its certainty,
    and in which the relief stands out.
    """
    variations = _variations(images, mask)
    inner = cv2.erode(mask.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    inner = inner if inner.any() else mask
    loadings = np.linalg.eigh(variations[:, mask] @ variations[:, mask].T)[1][:, -2:]
    components = np.stack([_blurred(each, mask, 1) for each in np.tensordot(loadings.T, variations, 1)])
    tilts = _without_curl(components, inner)
    towards = np.linalg.lstsq(tilts[:, mask].T, variations[:, mask].T)[0]
    towards /= np.linalg.norm(towards, axis=0) + 1e-12
    return towards if 2 * (towards * hint).sum(0).mean() + 0.5 * _skewness(tilts, inner) >= 0 else -towards
