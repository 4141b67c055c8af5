"""Normals and albedo a pixel at a time: least squares, and the network's corrections. Shapes are as in `vectors`.

Least squares has the finest relief and little noise. What gloss and shadow do to it changes more slowly.
"""

import math

import cv2
import numpy as np
import torch
from torch import Tensor

from imgfw_photometric.lambertian import albedo_for, robust_fit
from imgfw_photometric.lighting.lamps import Lamps
from imgfw_photometric.networks.pixel_net import PixelNet
from imgfw_photometric.samples import Samples
from imgfw_photometric.vectors import unit
from imgfw_sdk.arrays import Array, BoolArray, FloatArray
from imgfw_sdk.learning.devices import current_device
from imgfw_sdk.learning.inference import infer_each
from imgfw_sdk.pyramids import resized

NETWORK_SAMPLES, FIT_SAMPLES = 2**16, 2**18  # Pixels times lights at a time, so that the work stays in cache.
CONTEXT = 5  # The side of the square over which the network's corrections are evened out.
NETWORK_PIXELS, WIDEST_STRIDE = 300_000, 6  # Of more pixels, the network sees a grid.


def _batches(pixels: int, lights: int, samples: int) -> list[slice]:
    step = samples * (1 if current_device().type == "cpu" else 32) // lights
    return [slice(start, start + step) for start in range(0, pixels, step)]


def network_normals(network: PixelNet, brightness: Tensor, lights: Tensor) -> Tensor:
    """The network's last normals, for pixels that are all at hand."""

    def work(part: slice, device: torch.device) -> Tensor:
        own = lights[:, part] if lights.shape[1] > 1 else lights
        return network.forward(brightness[part].to(device), own.to(device))[-1].cpu()

    parts = _batches(len(brightness), brightness.shape[1], NETWORK_SAMPLES)
    return torch.cat(list(infer_each(work, parts, "Refining the lights")), 1)


def under_equal_lamps(
    samples: Samples, lamps: Lamps, part: slice | Array, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Some pixels' brightness as if all lamps were equally strong there, and their lights."""
    lights, strengths = lamps.at(samples.places(part if lamps.are_near else slice(1)))
    return samples.brightness(part, lamps.frames).div_(strengths).to(device), lights.to(device)


def _evened(corrections: FloatArray, mask: BoolArray) -> FloatArray:
    """The median round each pixel. Beyond the mask, the values inside are continued, so that its rim keeps its own."""
    if not mask.all():
        total, weight = (cv2.blur(each, (CONTEXT, CONTEXT)) for each in (corrections, mask.astype(np.float32)))
        np.divide(total, weight[..., None] + 1e-6, out=corrections, where=~mask[..., None])
    return np.asarray(cv2.medianBlur(corrections, CONTEXT))


def _corrections(samples: Samples, lamps: Lamps, network: PixelNet) -> FloatArray:
    """What the network adds to the unit normals of least squares, (H, W, 3)."""
    stride = min(math.ceil(math.sqrt(len(samples.inside) / NETWORK_PIXELS)), WIDEST_STRIDE, *samples.mask.shape)
    numbers = samples.numbers()[stride // 2 :: stride, stride // 2 :: stride]
    chosen, grid = numbers[numbers >= 0], np.zeros((*numbers.shape, 3), np.float32)
    places = np.flatnonzero(numbers >= 0)

    def fill(part: slice, device: torch.device) -> None:
        brightness, lights = under_equal_lamps(samples, lamps, chosen[part], device)
        first, *_, last = network.forward(brightness, lights)
        grid.reshape(-1, 3)[places[part]] = ((last - first) * brightness.any(1, keepdim=True))[..., 0].T.cpu().numpy()

    list(infer_each(fill, _batches(len(chosen), len(lamps.frames), NETWORK_SAMPLES), "Gloss and shadows"))
    return resized(_evened(grid, numbers >= 0), samples.mask.shape)


def fitted_pixels(samples: Samples, lamps: Lamps, network: PixelNet | None) -> tuple[FloatArray, FloatArray]:
    """Normals, (H, W, 3), and albedo, (H, W, C)."""
    height, width, channels = samples.frames.shape
    normals = _corrections(samples, lamps, network) if network else np.zeros((height, width, 3), np.float32)
    normals[~samples.mask] = np.nan
    albedo = np.zeros((height, width, channels), np.float32)

    def fill(part: slice, device: torch.device) -> None:
        pixels, (brightness, lights) = samples.inside[part], under_equal_lamps(samples, lamps, part, device)
        corrections = torch.from_numpy(normals.reshape(-1, 3).take(pixels, 0)).to(device).T[..., None]
        found = unit(unit(robust_fit(brightness, lights)) + corrections)
        level = albedo_for(found, brightness, lights).cpu().numpy()
        albedo.reshape(-1, channels)[pixels] = level * samples.colour[part]
        is_seen = brightness.sum(1, keepdim=True) > 0  # A pixel that is always black shows no normal.
        normals.reshape(-1, 3)[pixels] = torch.where(is_seen, found, torch.nan)[..., 0].T.cpu().numpy()

    list(infer_each(fill, _batches(len(samples.inside), len(lamps.frames), FIT_SAMPLES), "Normals"))
    return normals, albedo
