"""The ways from pixels and their lights to normals. Shapes are as in `vectors`."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import torch
from torch import Tensor

from imgfw_photometric.lambertian import robust_fit
from imgfw_photometric.networks.pixel_net import PixelNet
from imgfw_photometric.vectors import unit
from imgfw_sdk.learning.devices import current_device
from imgfw_sdk.learning.inference import infer_each, trained_network

Method: TypeAlias = Callable[[Tensor, Tensor], list[Tensor]]
"""Brightness and lights → ever better unit normals, of which the first are those of robust least squares."""

BATCH_SAMPLES = 65_536  # Pixels times lights at a time; their features then stay in cache.


def least_squares(brightness: Tensor, lights: Tensor) -> list[Tensor]:
    """Robust least squares."""
    return [unit(robust_fit(brightness, lights))]


def network_method(weights: Path) -> Method:
    """The per-pixel network."""
    return trained_network(PixelNet, weights)


def batches(pixels: int, lights: int) -> list[slice]:
    """As many pixels at a time as suits the device."""
    step = BATCH_SAMPLES * (1 if current_device().type == "cpu" else 32) // lights
    return [slice(start, start + step) for start in range(0, pixels, step)]


def in_batches(method: Method, brightness: Tensor, lights: Tensor) -> Tensor:
    """The method's best normals, for pixels that are all at hand."""

    def work(part: slice, device: torch.device) -> Tensor:
        own = lights[:, part] if lights.shape[1] > 1 else lights
        return method(brightness[part].to(device), own.to(device))[-1].cpu()

    return torch.cat(list(infer_each(work, batches(len(brightness), brightness.shape[1]), "Refining the lights")), 1)
