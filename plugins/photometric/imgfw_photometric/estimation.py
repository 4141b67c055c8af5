"""Normals and albedo of a whole capture. Importing this loads torch."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from imgfw_photometric.lighting.calibration import Setup, lamps_of
from imgfw_photometric.lighting.lamps import Lamps
from imgfw_photometric.networks.light_net import GROUP
from imgfw_photometric.networks.normal_net import MULTIPLE, NormalNet
from imgfw_photometric.networks.pixel_net import PixelNet
from imgfw_photometric.per_pixel import fitted_pixels, under_equal_lamps
from imgfw_photometric.samples import Samples, box_of
from imgfw_photometric.types import Lights
from imgfw_photometric.unlit import fill_unlit
from imgfw_photometric.vectors import unit
from imgfw_sdk import Image, LitImages, Mask, Normals
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.learning.inference import Tile, in_tiles, inference, trained_network

TILE_SAMPLES = 1_200_000  # Pixels times lights that the paper's network sees at a time.
HALO = 8


def _by_tile(samples: Samples, lamps: Lamps, network: NormalNet) -> FloatArray:
    """The paper's network's normals in the mask's box, (3, h, w)."""
    numbers = samples.numbers()[box_of(samples.mask)]
    padded = np.pad(numbers, (0, MULTIPLE), constant_values=-1)

    def work(tile: Tile) -> Tensor:
        part = padded[tile.top : tile.top + tile.height, tile.left : tile.left + tile.width]
        if not (inside := part >= 0).any():
            return torch.zeros(3, *part.shape)
        brightness, lights = under_equal_lamps(samples, lamps, part[inside], device)
        images = brightness.new_zeros(len(lamps.frames), *part.shape)
        images[:, torch.from_numpy(inside)] = brightness.T
        return network.forward(images[None], unit(lights.mean(1))[None])[-1][0]

    side = MULTIPLE * round(math.sqrt(TILE_SAMPLES / max(len(lamps.frames), GROUP)) / MULTIPLE)
    with inference() as device:
        return in_tiles(work, numbers.shape, side, HALO, MULTIPLE)


def _lights(images: LitImages, samples: Samples, lamps: Lamps) -> Lights:
    count, vectors = len(images.frames), lamps.vectors[:, 0]
    directions, intensities = np.full((count, 3), np.nan), np.zeros(count)
    directions[lamps.frames] = unit(vectors).T.numpy()
    intensities[lamps.frames] = vectors.norm(dim=0).numpy() * samples.strengths[lamps.frames].mean(1)
    # A list's small corrections suit this object's material, so the next object gets the list as it was.
    return Lights(images.frames.names, directions if images.directions is None else images.directions, intensities)


def shape_of(
    images: LitImages, mask: Mask | None, setup: Setup, pixel_weights: Path | None, cell_weights: Path | None
) -> tuple[Normals, Image, Lights]:
    """Normals, albedo and lights, by least squares and the networks whose weights are given."""
    samples = Samples(images.frames, mask, images.intensities)
    lamps = lamps_of(images, samples, setup)
    network = trained_network(PixelNet, pixel_weights) if pixel_weights else None
    normals, albedo = fitted_pixels(samples, lamps, network)
    if cell_weights:
        boxed, found = normals[box_of(samples.mask)], _by_tile(samples, lamps, trained_network(NormalNet, cell_weights))
        np.copyto(boxed, np.moveaxis(found, 0, 2), where=~np.isnan(boxed))
    lights, inside = _lights(images, samples, lamps), samples.mask
    del samples  # Its memory is needed for the normals' copy.
    if not cell_weights:  # The paper's network sees its pixels' neighbours already.
        fill_unlit(normals, albedo, inside, unit(lamps.vectors).mean((1, 2)).numpy())
    return Normals(normals), Image(albedo, "linear"), lights
