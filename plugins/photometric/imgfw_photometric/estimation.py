"""Normals and albedo of a whole capture. Importing this loads torch."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from imgfw_photometric.calibration import Setup, lamps_of
from imgfw_photometric.lambertian import albedo_for
from imgfw_photometric.lamps import Lamps, places_of
from imgfw_photometric.methods import Method, batches
from imgfw_photometric.networks.normal_net import MULTIPLE, NormalNet
from imgfw_photometric.samples import Samples
from imgfw_photometric.types import Lights
from imgfw_photometric.vectors import unit
from imgfw_sdk import Image, LitImages, Mask, Normals
from imgfw_sdk.arrays import Array, BoolArray, FloatArray
from imgfw_sdk.learning.inference import Tile, in_tiles, infer_each, inference, trained_network

CONTEXT = 5  # The side of the square over which the network's corrections are evened out.
TILE, HALO = 72, 8


def _lit(samples: Samples, lamps: Lamps, part: slice | Array, device: torch.device) -> tuple[Tensor, Tensor]:
    """Some pixels' brightness under lamps of equal strength, and their lights."""
    lights, strengths = lamps.at(places_of(samples.inside[part], samples.frames))
    return (samples.brightness(part, lamps.frames) / strengths).to(device), lights.to(device)


def _evened(correction: FloatArray, mask: BoolArray) -> FloatArray:
    """The median round each pixel. Beyond the mask, the values inside are continued, so that its rim keeps its own."""
    if not mask.all():
        total, weight = (cv2.blur(each, (CONTEXT, CONTEXT)) for each in (correction, mask.astype(np.float32)))
        np.divide(total, weight + 1e-6, out=correction, where=~mask)
    return np.asarray(cv2.medianBlur(correction, CONTEXT))


def _by_pixel(samples: Samples, lamps: Lamps, method: Method) -> tuple[FloatArray, FloatArray]:
    """Normals, (3, H, W), and albedo, (H, W, C)."""
    height, width, channels = samples.frames.shape
    normals = np.full((3, height * width), np.nan, np.float32)
    corrections, albedo = np.zeros((3, height * width), np.float32), np.zeros((height * width, channels), np.float32)

    def fill(part: slice, device: torch.device) -> None:
        pixels, (brightness, lights) = samples.inside[part], _lit(samples, lamps, part, device)
        found = method(brightness, lights)
        albedo[pixels] = albedo_for(found[-1], brightness, lights).cpu().numpy() * samples.colour[part]
        is_seen = brightness.amax(1, keepdim=True) > 0  # A pixel that is always black shows no normal.
        normals[:, pixels] = torch.where(is_seen, found[0], torch.nan)[..., 0].cpu().numpy()
        if len(found) > 1:
            corrections[:, pixels] = ((found[-1] - found[0]) * is_seen)[..., 0].cpu().numpy()

    list(infer_each(fill, batches(len(samples.inside), len(lamps.frames)), "Normals"))
    # Least squares has the finest relief and little noise. What gloss and shadow do to it changes more slowly.
    for plane, correction in zip(normals, corrections, strict=True):
        if correction.any():
            plane += _evened(correction.reshape(height, width), samples.mask).ravel()
    return normals.reshape(3, height, width), albedo.reshape(height, width, channels)


def _by_tile(samples: Samples, lamps: Lamps, network: NormalNet) -> FloatArray:
    """The paper's network's normals in the mask's box, (3, h, w)."""
    box = samples.box()
    numbers = np.where(samples.mask, np.cumsum(samples.mask, dtype=np.int32).reshape(samples.mask.shape) - 1, -1)[box]
    padded = np.pad(numbers, (0, MULTIPLE), constant_values=-1)

    def work(tile: Tile) -> Tensor:
        part = padded[tile.top : tile.top + tile.height, tile.left : tile.left + tile.width]
        if not (inside := part >= 0).any():
            return torch.zeros(3, *part.shape)
        brightness, lights = _lit(samples, lamps, part[inside], device)
        images = brightness.new_zeros(len(lamps.frames), *part.shape)
        images[:, torch.from_numpy(inside)] = brightness.T
        return network.forward(images[None], unit(lights.mean(1))[None])[-1][0]

    with inference() as device:
        return in_tiles(work, numbers.shape, TILE, HALO, MULTIPLE)


def _lights(images: LitImages, samples: Samples, lamps: Lamps) -> Lights:
    count, vectors = len(images.frames), lamps.vectors[:, 0]
    directions, intensities = np.full((count, 3), np.nan), np.zeros(count)
    directions[lamps.frames] = unit(vectors).T.numpy()
    intensities[lamps.frames] = vectors.norm(dim=0).numpy() * samples.strengths[lamps.frames].mean(1)
    # A list's small corrections suit this object's material, so the next object gets the list as it was.
    return Lights(images.frames.names, directions if images.directions is None else images.directions, intensities)


def shape_of(
    images: LitImages, mask: Mask | None, setup: Setup, method: Method, cell_weights: Path | None = None
) -> tuple[Normals, Image, Lights]:
    """Normals, albedo and lights. With `cell_weights`, the paper's network has the last word on the normals."""
    samples = Samples(images.frames, mask, images.intensities)
    lamps = lamps_of(images, samples, setup)
    normals, albedo = _by_pixel(samples, lamps, method)
    if cell_weights:
        boxed = normals[:, *samples.box()]
        boxed[:] = np.where(np.isnan(boxed), boxed, _by_tile(samples, lamps, trained_network(NormalNet, cell_weights)))
    lights = _lights(images, samples, lamps)
    del samples  # Its memory is needed for the normals' copy.
    return Normals(np.moveaxis(normals, 0, 2)), Image(albedo, "linear"), lights
