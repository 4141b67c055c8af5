"""A first guess at unknown lights, from the light network. Shapes are as in `vectors`."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor

from imgfw_photometric.lighting.flat_things import azimuths
from imgfw_photometric.networks.light_net import GROUP, SIDE, LightNet, expected_lights
from imgfw_photometric.symmetries import turned_image, turned_vectors, turning
from imgfw_photometric.vectors import unit
from imgfw_sdk.arrays import BoolArray, FloatArray
from imgfw_sdk.learning.inference import inference

MARGINS = 0.02, 0.1  # Round a whole object, as shares of its size.
SURE = 0.85  # The mean answer's distance from the camera's axis, over the likeliest one's.
ONE_PEAK = 0.4  # Radians: the half-width of one answer, where the network gives two.


def _squares(images: FloatArray, mask: BoolArray) -> list[Tensor]:
    """Views of the network's size, (L + 1, SIDE, SIDE), with the mask last."""
    stack, (height, width) = np.concatenate([images, mask[None]]), mask.shape
    if mask.all():  # It goes on beyond the frame, so a margin would give it an outline that it does not have.
        side = min(height, width)
        views = [stack[:, :side, :side], stack[:, -side:, -side:]][: 1 + (height != width)]
    else:
        sides = (round(max(height, width) * (1 + 2 * margin)) for margin in MARGINS)
        gaps = ([((side - n) // 2, (side - n + 1) // 2) for n in mask.shape] for side in sides)
        views = [np.pad(stack, [(0, 0), *each]) for each in gaps]
    return [
        torch.from_numpy(np.stack([cv2.resize(each, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for each in view]))
        for view in views
    ]


def _guess(network: LightNet, images: FloatArray, mask: BoolArray) -> tuple[Tensor, Tensor, Tensor]:
    """The mean directions, (3, L), the z of the likeliest ones, and the strengths.

    They are means over the eight turns of each view, with the images grouped anew each time.
    """
    count, rng = len(images), np.random.default_rng(0)
    groups, directions, strengths, heights = math.ceil(count / GROUP), torch.zeros(3, count), [], []
    with inference() as device:
        for square in _squares(images, mask):
            inside = square[-1] >= square[-1].max() / 2
            small = square[:-1] / (square[-1] + 1e-6) * inside
            for way in range(8):
                order = np.resize(rng.permutation(count), (groups, math.ceil(count / groups)))
                given = turned_image(small[order], way), turned_image(inside, way).expand(groups, -1, -1)
                logits = network(*(each.to(device) for each in given))
                lights, shading = expected_lights(logits)
                back = torch.from_numpy(order.ravel()[:count].argsort())
                heights.append(expected_lights(logits, ONE_PEAK)[0][2].flatten().cpu()[back])
                directions += turned_vectors(lights.flatten(1), turning(way, device).T).cpu()[:, back]
                strengths.append((small.mean((1, 2)) + 1e-9) / shading.flatten().cpu()[back])
    return unit(directions), torch.stack(heights).mean(0), torch.stack(strengths).log().mean(0).exp()


def guessed_lamps(network: LightNet, images: FloatArray, mask: BoolArray) -> tuple[Tensor, bool]:
    """Vectors towards the lamps, as long as they are strong, from linear `images`; and whether the network was sure.

    A relief looks much like a hollow lit from the other side. The mean of both answers lies too near the camera,
    but their elevation still holds.
    """
    directions, heights, strengths = _guess(network, images, mask)
    across = (1 - heights**2).clamp(min=1e-4).sqrt()
    hint = directions[:2] / across.mean()
    if not (is_sure := bool(hint.norm(dim=0).mean() > SURE)):
        directions = torch.cat([torch.from_numpy(azimuths(images, mask, hint.numpy())).float() * across, heights[None]])
    return (directions * strengths / strengths.mean())[:, None], is_sure
