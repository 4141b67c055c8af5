"""Points on a lens's aperture."""

import numpy as np

from imgfw_sdk.arrays import FloatArray


def aperture_points(count: int) -> FloatArray:
    """About `count` points spread evenly over the unit disc, (N, 2), in opposite pairs from the middle outwards."""
    index = np.arange(count // 2)
    radius, angle = np.sqrt((index + 0.5) / len(index)), index * np.pi * (np.sqrt(5) - 1) / 2
    half = np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1)
    return np.stack([half, -half], 1).reshape(-1, 2)
