"""The stored values of black and white in a sensor's dump, which says neither."""

from collections.abc import Sequence

import numpy as np

from imgfw_sdk.arrays import Array

# Black and white at 10, 14 and 16 bits, as phones have them.
USUAL_LEVELS = (64, 1023), (1024, 16368), (4096, 65535)
OVERSHOOT = 1.25  # Corrections on the sensor push clipped pixels past white.
NOISE_BELOW = 0.8  # Of the black level, which is how low noise takes the darkest hundredth.


def found_levels(views: Sequence[Array]) -> tuple[float, float]:
    """Black and white of 16-bit integers. Black is 0 if the picture is darker than any usual level allows."""
    darkest, brightest = np.percentile([each[::7, ::7] for each in views], (1, 100))
    depths = [each for each in USUAL_LEVELS if brightest <= OVERSHOOT * each[1]]
    # A dark picture uses fewer bits than it has, but then its shadows lie on the black level.
    near = (each for each in depths if 0.9 * each[0] <= darkest <= 1.05 * each[0])
    black, white = next(near, depths[0])
    return black if darkest >= NOISE_BELOW * black else 0, white
