"""What the networks add to the unit normals of least squares, as (H, W, 3) maps.

Least squares has the finest relief and little noise. What gloss and shadow do to it changes more slowly, so a network
need not see every pixel.
"""

import math

import cv2
import numpy as np
import torch
from torch import Tensor

from imgfw_photometric.lambertian import robust_fit
from imgfw_photometric.lighting.lamps import Lamps
from imgfw_photometric.networks.light_net import GROUP
from imgfw_photometric.networks.normal_net import MULTIPLE, NormalNet
from imgfw_photometric.networks.pixel_net import PixelNet
from imgfw_photometric.per_pixel import NETWORK_SAMPLES, batches, under_equal_lamps
from imgfw_photometric.samples import Samples, box_of
from imgfw_photometric.vectors import unit
from imgfw_sdk.arrays import Array, BoolArray, FloatArray
from imgfw_sdk.learning.inference import Tile, in_tiles, infer_each, inference
from imgfw_sdk.pyramids import resized

NETWORK_PIXELS, WIDEST_STRIDE = 300_000, 6  # Of more pixels, a network sees a grid.
CONTEXT = 5  # The side of the square over which the per-pixel network's corrections are evened out.
AGREED = 0.1  # Radians. Between corrections whose spread is less, their mean is as good as the network's own.
TILE_SAMPLES = 1_200_000  # Pixels times lights that the paper's network sees at a time.
HALO = 8


def _grid(samples: Samples) -> Array:
    """`Samples.numbers` of the pixels that a network may see."""
    stride = min(math.ceil(math.sqrt(len(samples.inside) / NETWORK_PIXELS)), WIDEST_STRIDE, *samples.mask.shape)
    numbers = samples.numbers()
    grid = numbers[stride // 2 :: stride, stride // 2 :: stride]
    return grid if grid.max() >= 0 else numbers  # A mask of thin lines can slip between the grid's.


def _continued(corrections: FloatArray, inside: BoolArray) -> FloatArray:
    """`corrections`, carried a little beyond the mask, so that its rim keeps its own through filters."""
    if not inside.all():
        total, weight = (cv2.blur(each, (CONTEXT, CONTEXT)) for each in (corrections, inside.astype(np.float32)))
        np.divide(total, weight[..., None] + 1e-6, out=corrections, where=~inside[..., None])
    return corrections


def _between(corrections: FloatArray, known: BoolArray) -> tuple[FloatArray, BoolArray]:
    """From those `known`, at every second row and column and 0 elsewhere: all, and where that is in doubt."""
    tent = np.array([0.5, 1, 0.5], np.float32)
    cover, total, squares = (
        cv2.sepFilter2D(each, -1, tent, tent) for each in (known.astype(np.float32), corrections, corrections**2)
    )
    mean, mean_square = (each / np.maximum(cover, 0.25)[..., None] for each in (total, squares))
    # A mask's rim lacks some of its neighbours, and is where corrections change fastest.
    return mean, ~known & ((cover < 0.75) | ((mean_square - mean**2) @ np.ones(3, np.float32) > AGREED**2))


def pixel_corrections(samples: Samples, lamps: Lamps, network: PixelNet) -> FloatArray:
    """The per-pixel network's. It sees a quarter of the grid, and then the points between those that disagree."""
    whole = _grid(samples)
    result, box = np.zeros((*whole.shape, 3), np.float32), box_of(whole >= 0, CONTEXT)
    numbers = whole[box]

    def fill(corrections: FloatArray, wanted: BoolArray) -> FloatArray:
        chosen = numbers[wanted]

        def work(part: slice, device: torch.device) -> FloatArray:
            brightness, lights = under_equal_lamps(samples, lamps, chosen[part], device)
            first, *_, last = network.forward(brightness, lights)
            return ((last - first) * brightness.any(1, keepdim=True))[..., 0].T.cpu().numpy()

        if parts := batches(len(chosen), len(lamps.frames), NETWORK_SAMPLES):
            corrections[wanted] = np.concatenate(list(infer_each(work, parts, "Gloss and shadows")))
        return corrections

    inside, quarter = numbers >= 0, np.zeros(numbers.shape, bool)
    quarter[::2, ::2] = inside[::2, ::2]
    guessed, doubtful = _between(fill(result[box], quarter), quarter)
    found = fill(guessed * inside[..., None], doubtful & inside)
    result[box] = cv2.medianBlur(_continued(found, inside), CONTEXT)
    return resized(result, samples.mask.shape)


def cell_corrections(samples: Samples, lamps: Lamps, network: NormalNet) -> FloatArray:
    """Those of the paper's network, which takes the lamps to be far from each tile."""
    whole = _grid(samples)
    result, box = np.zeros((*whole.shape, 3), np.float32), box_of(whole >= 0)
    padded = np.pad(whole[box], (0, MULTIPLE), constant_values=-1)

    def work(tile: Tile) -> Tensor:
        part = padded[tile.top : tile.top + tile.height, tile.left : tile.left + tile.width]
        if not (inside := torch.from_numpy(part >= 0)).any():
            return torch.zeros(3, *part.shape)
        brightness, near_lights = under_equal_lamps(samples, lamps, part[part >= 0], device)
        lights = unit(near_lights.mean(1, keepdim=True))
        images, changes = (brightness.new_zeros(count, *part.shape) for count in (len(lamps.frames), 3))
        images[:, inside] = brightness.T
        normals = network.forward(images[None], lights.transpose(0, 1))[-1][0]
        changes[:, inside] = normals[:, inside] - unit(robust_fit(brightness, lights))[..., 0]
        return changes

    side = MULTIPLE * round(math.sqrt(TILE_SAMPLES / max(len(lamps.frames), GROUP)) / MULTIPLE)
    with inference() as device:
        result[box] = np.moveaxis(in_tiles(work, whole[box].shape, side, HALO, MULTIPLE), 0, 2)
    return resized(_continued(result, whole >= 0), samples.mask.shape)
