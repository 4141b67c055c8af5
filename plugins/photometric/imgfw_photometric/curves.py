"""Telling linear photographs from sRGB ones, by which a matte surface explains better."""

import numpy as np
import torch

from imgfw_photometric.lambertian import matte_fit
from imgfw_photometric.samples import spread_evenly
from imgfw_sdk import LitImages, Mask, in_threads
from imgfw_sdk.arrays import Array, unit_range
from imgfw_sdk.transfer import srgb_to_linear

FEWEST_IMAGES = 6
CLEARLY = 0.93  # Of sRGB's misfit.


def looks_linear(images: LitImages, mask: Mask | None) -> bool:
    """Whether a matte surface explains the stored values clearly better as linear light than as sRGB."""
    if images.directions is None or len(images.frames) < FEWEST_IMAGES:
        return False
    inside = np.flatnonzero(mask.values) if mask else np.arange(images.frames.shape[0] * images.frames.shape[1])
    chosen = np.unravel_index(inside[spread_evenly(len(inside))], images.frames.shape[:2])
    samples = in_threads(lambda index: images.frames[index][chosen], range(len(images.frames)), "Finding the curve")
    stored = unit_range(np.stack(list(samples), 1)).max(2)
    lights = torch.tensor(images.directions.T[:, None]).float()
    strengths = 1 if images.intensities is None else images.intensities.mean(1)

    def misfit(light: Array) -> float:
        """Relative to how much the light varies, which the curve changes too."""
        brightness = torch.tensor(light / strengths).float()
        spread = (brightness - brightness.mean(1, keepdim=True)).abs().mean(1) + 1e-6
        return float(((brightness - matte_fit(brightness, lights)).abs().mean(1) / spread).median())

    return misfit(stored) < CLEARLY * misfit(srgb_to_linear(stored))
