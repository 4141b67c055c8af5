"""How bright reflectance is, which colours leave open: Retinex (Land and McCann, 1971), helped by the other lamps."""

import numpy as np

from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.poisson import field_from_steps

SHARP = 0.02  # Steps in the logarithm between neighbours, at 256 pixels a side; gentler ones are shading.
SHARED = 0.1  # Paint changes all lamps' light alike, so their shares move by less than this much of the step.
LEAK = 3.0  # Brightness fades towards its mean over about the picture's side over this, so wrong steps do not add up.
DARK = 0.01  # Of the mean light, under which steps are noise.
PALEST = 0.9  # The reflectance given to the 99th percentile, as of white paint.


def reflectance_and_shading(matte: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Reflectance, (H, W, 3), and diffuse shading, (N, H, W), of white-balanced `matte` images, (N, H, W, 3)."""
    planes = np.moveaxis(matte, 3, 1)
    total = planes.sum(0)
    light = np.sqrt(np.square(total).sum(0))
    colour = total / (light + 1e-12)
    amounts, floor = (planes * colour).sum(1), DARK * light.mean() + 1e-12
    logarithm, lit = np.log(light + floor), light > 5 * floor

    def steps_of_paint(axis: int) -> FloatArray:
        step = np.diff(logarithm, axis=axis)
        size = np.abs(step)
        is_shared = np.abs(np.diff(amounts / (light + floor), axis=axis)).sum(0) < SHARED * size
        is_lit = np.delete(lit, 0, axis) & np.delete(lit, -1, axis)
        return np.asarray(step * (is_lit & (size > SHARP * (256 / max(light.shape)) ** 0.5) & is_shared))

    brightness = np.exp(field_from_steps(steps_of_paint(-2), steps_of_paint(-1), reach=max(light.shape) / LEAK))
    brightness *= PALEST / np.percentile((brightness * colour.max(0))[lit], 99)
    return np.moveaxis(colour * brightness, 0, 2), amounts / brightness
