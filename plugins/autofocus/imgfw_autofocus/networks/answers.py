"""The scale on which the default networks answer: even near zero, and in proportion beyond."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from imgfw_sdk.arrays import FloatArray

KNEES = 0.5, 3.0  # Of disparity and of the radius, in pixels.
TOLERANCE = 0.15  # On that scale: 0.08 px of disparity near focus, and 15% far from it.


class Defocus(NamedTuple):
    """Each is (B, ...). `disparity` is x_right − x_left, and the blur's `radius` has the same sign.

    `confidence` is the chance that the disparity is within TOLERANCE, and `radius_confidence` likewise.
    """

    disparity: Tensor
    radius: Tensor
    confidence: Tensor
    radius_confidence: Tensor


def compressed(disparity: Tensor, radius: Tensor) -> Tensor:
    """Two (B, ...) truths as one (B, 2, ...) on the networks' scale."""
    return torch.stack([(disparity / KNEES[0]).asinh(), (radius / KNEES[1]).asinh()], 1)


def expanded(answer: Tensor) -> Defocus:
    """From a network's (B, 4, ...): two values on its scale, and the logs of their expected errors."""
    values, chances = answer[:, :2].sinh(), 1 - (-TOLERANCE * (-answer[:, 2:]).exp()).exp()
    return Defocus(KNEES[0] * values[:, 0], KNEES[1] * values[:, 1], chances[:, 0], chances[:, 1])


def disparity_and_error(answer: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Both in pixels, from (B, 4). An error that is large on the networks' scale may reach far up that scale."""
    size, error = np.abs(answer[:, 0]), np.exp(answer[:, 2])
    return KNEES[0] * np.sinh(answer[:, 0]), KNEES[0] * (np.sinh(size + error) - np.sinh(size - error)) / 2
