"""The 49 lens positions of Learning to Autofocus (Herrmann et al., CVPR 2020). 0 is far, and 48 is near."""

import numpy as np
from numpy.typing import ArrayLike

from imgfw_sdk.arrays import FloatArray

# fmt: off
DISTANCES_MM = (
    3910.92, 2289.27, 1508.71, 1185.83, 935.91, 801.09, 700.37, 605.39, 546.23, 486.87, 447.99, 407.40, 379.91, 350.41,
    329.95, 307.54, 291.72, 274.13, 261.53, 247.35, 237.08, 225.41, 216.88, 207.10, 198.18, 191.60, 183.96, 178.29,
    171.69, 165.57, 160.99, 155.61, 150.59, 146.81, 142.35, 138.98, 134.99, 131.23, 127.69, 124.99, 121.77, 118.73,
    116.40, 113.63, 110.99, 108.47, 106.54, 104.23, 102.01,
)
# fmt: on
DIOPTRES = 1000 / np.array(DISTANCES_MM)
POSITIONS = len(DIOPTRES)
LAST = POSITIONS - 1
STEP = float(np.ptp(DIOPTRES)) / LAST  # Dioptres from one position to the next, on average.
PATCH = 128  # The side of the region that one decision looks at.


def dioptres_at(position: ArrayLike) -> FloatArray:
    """One over the distance in metres that a position, whole or not, has in focus."""
    return np.asarray(np.interp(np.asarray(position), range(POSITIONS), DIOPTRES))


def position_for(dioptres: ArrayLike) -> FloatArray:
    """The fractional position that focuses at `dioptres`, or else the nearest end of the lens's travel."""
    return np.asarray(np.interp(np.asarray(dioptres), DIOPTRES, range(POSITIONS)))
