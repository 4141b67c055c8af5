"""Normals and albedo a pixel at a time. Shapes are as in `vectors`."""

import numpy as np
import torch
from torch import Tensor

from imgfw_photometric.lambertian import albedo_for, robust_fit
from imgfw_photometric.lighting.lamps import Lamps
from imgfw_photometric.networks.pixel_net import PixelNet
from imgfw_photometric.samples import Samples
from imgfw_photometric.vectors import unit
from imgfw_sdk.arrays import Array, FloatArray
from imgfw_sdk.learning.devices import current_device
from imgfw_sdk.learning.inference import infer_each

NETWORK_SAMPLES, FIT_SAMPLES = 2**16, 2**18  # Pixels times lights at a time, so that the work stays in cache.


def batches(pixels: int, lights: int, samples: int) -> list[slice]:
    """Runs of the `pixels` that have about so many `samples` each, or more on an accelerator."""
    step = samples * (1 if current_device().type == "cpu" else 32) // lights
    return [slice(start, start + step) for start in range(0, pixels, step)]


def network_normals(network: PixelNet, brightness: Tensor, lights: Tensor) -> Tensor:
    """The network's last normals, for pixels that are all at hand."""

    def work(part: slice, device: torch.device) -> Tensor:
        own = lights[:, part] if lights.shape[1] > 1 else lights
        return network.forward(brightness[part].to(device), own.to(device))[-1].cpu()

    parts = batches(len(brightness), brightness.shape[1], NETWORK_SAMPLES)
    return torch.cat(list(infer_each(work, parts, "Refining the lights")), 1)


def under_equal_lamps(
    samples: Samples, lamps: Lamps, part: slice | Array, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Some pixels' brightness as if all lamps were equally strong there, and their lights."""
    lights, strengths = lamps.at(samples.places(part if lamps.are_near else slice(1)))
    return samples.brightness(part, lamps.frames).div_(strengths).to(device), lights.to(device)


def fitted_pixels(samples: Samples, lamps: Lamps, corrections: FloatArray | None) -> tuple[FloatArray, FloatArray]:
    """Normals, (H, W, 3), by least squares and any `corrections`, whose memory they take; and albedo, (H, W, C)."""
    height, width, channels = samples.frames.shape
    normals = np.zeros((height, width, 3), np.float32) if corrections is None else corrections
    normals[~samples.mask] = np.nan
    albedo = np.zeros((height, width, channels), np.float32)

    def fill(part: slice, device: torch.device) -> None:
        pixels, (brightness, lights) = samples.inside[part], under_equal_lamps(samples, lamps, part, device)
        added = torch.from_numpy(normals.reshape(-1, 3).take(pixels, 0)).to(device).T[..., None]
        found = unit(unit(robust_fit(brightness, lights)) + added)
        level = albedo_for(found, brightness, lights).cpu().numpy()
        albedo.reshape(-1, channels)[pixels] = level * samples.colour[part]
        is_seen = brightness.sum(1, keepdim=True) > 0  # A pixel that is always black shows no normal.
        normals.reshape(-1, 3)[pixels] = torch.where(is_seen, found, torch.nan)[..., 0].T.cpu().numpy()

    list(infer_each(fill, batches(len(samples.inside), len(lamps.frames), FIT_SAMPLES), "Normals"))
    return normals, albedo
