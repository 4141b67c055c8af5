"""Checks on a capture as a whole, from a sample of its pixels. Shapes are as in `vectors`."""

import numpy as np
import torch
from torch import Tensor

from imgfw_photometric.lambertian import matte_fit
from imgfw_photometric.vectors import unit
from imgfw_sdk import InputError
from imgfw_sdk.arrays import FloatArray

DARKEST = 0.008
FEWEST_PIXELS = 100
LEAST_CHANGE = 0.004  # Of the brightness, between images; less is noise.
FLATTEST = 0.02  # The lights' least spread, over their greatest, that still fixes a normal.
SPOILT_GAIN = 0.4  # In log; lamps and gloss alone differ from a matte fit by less.


def _require_three(count: int) -> None:
    if count < 3:
        raise InputError(f"Only {count} images are usable; shape needs three or more.")


def require_spread(lamps: Tensor) -> None:
    """Raise InputError unless the lights, (3, 1, L), can fix a normal."""
    _require_three(lamps.shape[2])
    spreads = torch.linalg.svdvals(unit(lamps)[:, 0])
    if spreads[2] < FLATTEST * spreads[0]:
        raise InputError("The lights lie in one plane, which leaves the slope across it open. Add a light to one side.")


def require_change(images: FloatArray) -> None:
    """Raise InputError unless the pixels, (L, P), show enough of the light's movement to find it."""
    _require_three(len(images))
    if images.shape[1] < FEWEST_PIXELS:
        raise InputError(f"The object has {images.shape[1]} pixels; finding the lights needs {FEWEST_PIXELS} or more.")
    own = images / (images.mean(1, keepdims=True) + 1e-12)
    if np.abs(own - own.mean(0)).mean() < LEAST_CHANGE:
        raise InputError("The shading is the same in all the images, so no lights can be found. Did the lamp move?")


def dark_images(brightness: Tensor) -> dict[int, float]:
    """The images that are nearly black, with their brightness beside the usual one."""
    level = brightness.quantile(0.99, 0)  # A grazing lamp lights little, but something.
    level = level / level.quantile(0.6)
    return {int(index): float(level[index]) for index in torch.nonzero(level < DARKEST)}


def spoilt_images(brightness: Tensor, lights: Tensor) -> dict[int, float]:
    """The images that are far brighter or darker than the others predict, with that factor."""
    if brightness.shape[1] < 6:  # With fewer, any one image can be made to fit.
        return dark_images(brightness)
    expected = matte_fit(brightness, lights)
    lit = expected > 0.5 * expected.mean(1, keepdim=True)
    ratios = torch.where(lit, (brightness / expected).clamp(min=1e-3).log(), torch.nan)
    low, gains, high = ratios.nanquantile(torch.tensor([0.1, 0.5, 0.95]), 0).nan_to_num()
    usual = gains.median()
    limit = max(SPOILT_GAIN, 4 * float((gains - usual).abs().median()))
    # A shadow or a highlight changes part of an image, but a fault all of it. A grazing lamp is dark by nature.
    is_spoilt = ((high < usual - limit) | (low > usual + limit)) & (lit.float().mean(0) > 0.15)
    return {int(index): float((gains[index] - usual).exp()) for index in torch.nonzero(is_spoilt)}
