"""Normals and albedo of a whole capture. Importing this loads torch."""

from pathlib import Path

import numpy as np

from imgfw_photometric.corrections import cell_corrections, pixel_corrections
from imgfw_photometric.lighting.calibration import Setup, lamps_of
from imgfw_photometric.lighting.lamps import Lamps
from imgfw_photometric.networks.normal_net import NormalNet
from imgfw_photometric.networks.pixel_net import PixelNet
from imgfw_photometric.per_pixel import fitted_pixels
from imgfw_photometric.samples import Samples
from imgfw_photometric.types import Lights
from imgfw_photometric.unlit import fill_unlit
from imgfw_photometric.vectors import unit
from imgfw_sdk import Image, LitImages, Mask, Normals
from imgfw_sdk.learning.inference import trained_network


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
    """Normals, albedo and lights, by least squares and the network whose weights are given, if any."""
    samples = Samples(images.frames, mask, images.intensities)
    lamps = lamps_of(images, samples, setup)
    corrections = None
    if cell_weights:
        corrections = cell_corrections(samples, lamps, trained_network(NormalNet, cell_weights))
    elif pixel_weights:
        corrections = pixel_corrections(samples, lamps, trained_network(PixelNet, pixel_weights))
    normals, albedo = fitted_pixels(samples, lamps, corrections)
    lights, inside = _lights(images, samples, lamps), samples.mask
    del samples  # Its memory is needed for the normals' copy.
    if not cell_weights:  # The paper's network sees its pixels' neighbours already.
        fill_unlit(normals, albedo, inside, unit(lamps.vectors).mean((1, 2)).numpy())
    return Normals(normals), Image(albedo, "linear"), lights
