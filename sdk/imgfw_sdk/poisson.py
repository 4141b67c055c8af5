"""A field from the steps between its neighbours, by Poisson's equation and the cosine transform."""

import numpy as np
from scipy import fft

from imgfw.runtime import thread_count
from imgfw_sdk.arrays import FloatArray


def steps_from_slopes(down: FloatArray, right: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The steps between neighbours, as `field_from_steps` takes them, from slopes at the pixels, (H, W)."""
    return (down[1:] + down[:-1]) / 2, (right[:, 1:] + right[:, :-1]) / 2


def field_from_steps(
    down: FloatArray, right: FloatArray, *, reach: float = np.inf, finer_than: float | None = None
) -> FloatArray:
    """The float32 field, (H, W), of mean 0, whose steps best fit `down`, (H − 1, W), and `right`, (H, W − 1).

    It fades to its mean over about `reach` pixels, so that wrong steps do not add up. With `finer_than`, it has
    only the detail that a Gaussian blur of so many pixels would remove.
    """
    outflow = np.zeros((len(right), down.shape[1]), np.float32)
    for steps, out in ((down, outflow), (right.T, outflow.T)):
        out[:-1] -= steps
        out[1:] += steps
    rows, columns = (np.square(2 * np.sin(np.pi / 2 * np.arange(n, dtype=np.float32) / n)) for n in outflow.shape)
    stiffness = rows[:, None] + columns
    stiffness[0, 0] = np.inf
    waves = fft.dctn(outflow, overwrite_x=True, workers=thread_count())
    if finer_than:
        waves *= -np.expm1(stiffness * (-(finer_than**2) / 2))
    waves /= stiffness + reach**-2.0
    return np.asarray(fft.idctn(waves, overwrite_x=True, workers=thread_count()))
