"""The methods that judge defocus from one look."""

from pathlib import Path
from typing import NamedTuple, Protocol, get_args

import cv2
import numpy as np
import torch

from imgfw_autofocus.focusing.aim import Aim
from imgfw_autofocus.lens import STEP, dioptres_at, position_for
from imgfw_autofocus.mapping.matching import matched
from imgfw_autofocus.networks.answers import disparity_and_error
from imgfw_autofocus.networks.position_net import PositionNet, likeliest
from imgfw_autofocus.networks.region_net import RegionNet
from imgfw_autofocus.types.focus import OneLook
from imgfw_autofocus.weights import shipped_weights
from imgfw_sdk import InputError
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.learning.inference import trained_network

STILL = 0.6  # Steps.
SURE = 1.5  # Steps: the largest expected error at which a look can end a search.
RULED = 0.1  # Slopes along the split over those across it: lines within 6°.
NO_IDEA = 100  # Dioptres.
TOLERANCE = 0.15  # Of a long move, which a second look will mend.


class Verdict(NamedTuple):
    """How many dioptres nearer to focus, and by how many that is expected to be wrong. `step` is the `Aim`'s."""

    move: float
    error: float
    step: float

    @property
    def is_open(self) -> bool:
        """Whether the look leaves even the direction open."""
        return self.error > max(SURE * self.step, 0.6 * abs(self.move))

    @property
    def is_there(self) -> bool:
        """Whether the move is too short to be worth the hunting, or to be told from none."""
        return abs(self.move) <= max(STILL * self.step, min(self.error, self.step))

    @property
    def confidence(self) -> float:
        """The chance that the move is right to one step, or to TOLERANCE of its length."""
        return float(1 - np.exp(-max(self.step, TOLERANCE * abs(self.move)) / self.error))


class Method(Protocol):
    """Anything that judges patches."""

    def __call__(self, patches: FloatArray, aim: Aim, focus: float) -> tuple[FloatArray, FloatArray]:
        """Each patch's move and its error in dioptres, (N,), when the lens is at `focus` dioptres."""


def _zncc(patches: FloatArray, aim: Aim, focus: float) -> tuple[FloatArray, FloatArray]:
    disparity, error = np.array([matched(each) for each in patches])[..., 0, 0].T
    return -disparity / aim.gain, error / np.abs(aim.gain)


def _default(network: RegionNet) -> Method:
    device = network.places.device

    def judge(patches: FloatArray, aim: Aim, focus: float) -> tuple[FloatArray, FloatArray]:
        with torch.inference_mode():
            disparity, error = disparity_and_error(network.forward(torch.from_numpy(patches).to(device)).cpu().numpy())
        return -disparity / aim.gain, error / np.abs(aim.gain)

    return judge


def _papers(network: PositionNet) -> Method:
    device = network.leave.weight.device

    def judge(patches: FloatArray, aim: Aim, focus: float) -> tuple[FloatArray, FloatArray]:
        patches = patches if aim.gain[0] > 0 else patches[:, ::-1].copy()
        given = patches, aim.field, np.full(len(patches), position_for(focus), np.float32)
        with torch.inference_mode():
            position, error = likeliest(network.forward(*(torch.from_numpy(each).to(device) for each in given)))
        return dioptres_at(position.cpu().numpy()) - focus, STEP * error.cpu().numpy()

    return judge


def method_named(name: str, weights: Path | None = None) -> Method:
    """The default "network", "zncc", or one of the paper's networks. `weights` replace the shipped ones."""
    if name not in get_args(OneLook):
        raise InputError(f'There is no method "{name}". The methods are {", ".join(get_args(OneLook))}.')
    if name == "zncc":
        if weights:
            raise InputError(f'{weights}: the method "zncc" takes no weights.')
        return _zncc
    if name == "network":
        return _default(trained_network(RegionNet, weights or shipped_weights("region")))
    network = trained_network(PositionNet, weights or shipped_weights(name))
    if not name.startswith(backbone := network.config["backbone"]):
        raise InputError(f'{weights}: is for the method "{backbone}", not "{name}".')
    return _papers(network)


def _is_ruled(patch: FloatArray) -> bool:
    """Whether a patch is flat or holds only lines along the split, which look the same in both views at any focus."""
    small = cv2.resize(patch[0], None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return bool(cv2.norm(small[:, 1:], small[:, :-1]) <= RULED * cv2.norm(small[1:], small[:-1]))


def verdict(method: Method, views: FloatArray, aim: Aim, focus: float) -> Verdict:
    """What a method makes of one look. Of several patches, the median counts, in which sure ones weigh more."""
    moves, errors = method(patches := aim.patches(views), aim, focus)
    errors = np.where([_is_ruled(each) for each in patches], NO_IDEA, errors)
    order = moves.argsort()
    weights = (1 / (errors[order] + aim.step)).cumsum()
    middle = order[np.searchsorted(weights, weights[-1] / 2)]
    return Verdict(float(moves[middle]), float(errors[middle]) + 1e-6, aim.step)
