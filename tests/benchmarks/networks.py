"""EPINET, for its time and size, and one way of counting for all networks."""

import numpy as np
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from imgfw_lightfield.grid import STAR
from imgfw_lightfield.networks.fen import LABELS, Fen
from imgfw_lightfield.networks.volume_net import VolumeNet
from imgfw_lightfield.weights import shipped_weights
from imgfw_lightfield.window import Crop, cut_window
from imgfw_sdk.learning.weights import load_weights


def _blocks(channels, width, count):
    layers = []
    for before in (channels, *[width] * (count - 1)):
        layers += [nn.Conv2d(before, width, 2), nn.ReLU(True), nn.Conv2d(width, width, 2)]
        layers += [nn.BatchNorm2d(width), nn.ReLU(True)]
    return nn.Sequential(*layers)


class Epinet(nn.Module):
    """Shin et al., CVPR 2018, with random weights."""

    def __init__(self):
        super().__init__()
        self.streams = nn.ModuleList(_blocks(9, 70, 3) for _ in range(4))
        self.trunk = nn.Sequential(_blocks(280, 280, 7), nn.Conv2d(280, 280, 2), nn.ReLU(True), nn.Conv2d(280, 1, 2))

    def forward(self, volumes):
        return self.trunk(torch.cat([stream(each) for stream, each in zip(self.streams, volumes, strict=True)], 1))

    @staticmethod
    def example(device):
        return ([torch.rand(1, 9, 512, 512, device=device).contiguous(memory_format=torch.channels_last)] * 4,)


def parameters_and_madds(network, example, device="meta"):
    """For 512² views. Multiplications and additions count apart, as in the FEN paper, whose EPINET has 2.6T."""
    with FlopCounterMode(display=False) as counter:
        network.eval().to(device)(*example(device))
    return sum(each.numel() for each in network.parameters()), counter.get_total_flops()


def _window(labels, device):
    views = dict.fromkeys(((0, 0), *STAR), np.zeros((3, 8, 8), np.uint8))
    return cut_window([Crop(views, 0, 0, 0)], STAR, (512, 512), labels, device)


def fen_counts(name):
    return parameters_and_madds(load_weights(Fen, shipped_weights(name)), lambda device: [_window(LABELS, device)])


def default_counts(passes):
    """For a range of 4 px, as on cotton."""
    network = load_weights(VolumeNet, shipped_weights("default"))
    parameters, madds = parameters_and_madds(network, lambda device: (_window(range(-8, 8), device), passes), "cpu")
    return parameters if passes else sum(each.numel() for each in network.coarse.parameters()), madds
