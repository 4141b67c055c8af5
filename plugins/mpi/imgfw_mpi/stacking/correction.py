"""The network's pass over a pyramid, in tiles. Importing this loads torch."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from imgfw_mpi.networks.evidence import MULTIPLE, evidence_of
from imgfw_mpi.networks.stack_net import StackNet, as_tensors
from imgfw_mpi.smoothing import smoothed
from imgfw_mpi.stacking.fusion import reference_of
from imgfw_mpi.stacking.pyramid import Pyramid
from imgfw_mpi.types.alignment import Alignment
from imgfw_sdk import FocusStack, Image
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.learning.inference import Tile, infer_each, tiles_of, trained_network

TILE, HALO = 960, 32  # A tile takes about 150 MB, and each core has one.
HALF_SURE = 0.06  # The expected error, as a share of the stack's depth, at which the confidence is a half.


def by_network(
    stack: FocusStack, places: FloatArray, weights: Path, alignment: Alignment | None
) -> tuple[Image, FloatArray, FloatArray, float]:
    """The sharp image; at half its size each pixel's place of focus and its confidence; and the order's log odds."""
    network, pyramid = trained_network(StackNet, weights), Pyramid(stack.frames, places)
    (sharp, means), like = pyramid.fused(), reference_of(stack.frames, alignment)
    pixels, maps = np.empty_like(like.pixels), np.empty((3, *sharp[1].shape[:2]), np.float32)

    def work(tile: Tile, device: torch.device) -> None:
        top, left, height, width, (rows, columns) = tile
        found = network.forward(as_tensors([evidence_of(pyramid, sharp, means, (top, left, height, width))], device))
        light, y, x = sharp[0][rows, columns], rows.start - top, columns.start - left
        correction = found.correction[0].permute(1, 2, 0)[y:, x:][tuple(map(slice, light.shape))]
        pixels[rows, columns] = pyramid.stored(light + correction.cpu().numpy(), (rows, columns), like)
        target = maps[:, rows.start // 2 : (rows.stop + 1) // 2, columns.start // 2 : (columns.stop + 1) // 2]
        values = torch.cat([found.place, found.log_error, found.order], 1)[0, :, y // 2 :, x // 2 :]
        target[:] = values[tuple(map(slice, target.shape))].cpu().numpy()

    list(infer_each(work, tiles_of(pixels.shape, TILE, HALO, MULTIPLE), "Tiles"))
    image, confidence = replace(like, pixels=pixels), 1 / (1 + (np.exp(maps[1].clip(max=5)) / HALF_SURE) ** 2)
    return image, *smoothed(maps[0].clip(0, 1), confidence, image), float(maps[2].mean())
