"""From the light on the half-pixels to the values in a file. Pairs are (B, 2, H, W), with white at 1."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import ArrayLike
from torch import Tensor

from imgfw_autofocus.simulator.devices import BRIGHT, DIM, octaves
from imgfw_autofocus.simulator.scenes import MID_GREY, tensor_like

READ_NOISE = 2.0  # Electrons.


def _each(pair: Tensor, values: ArrayLike) -> Tensor:
    return tensor_like(pair, values).view(-1, 1, 1, 1)


def recorded(pair: Tensor, electrons: ArrayLike, generator: torch.Generator | None = None) -> Tensor:
    """Raw values less the black level, where mid-grey frees that many `electrons` in a half-pixel."""
    at_white = _each(pair, electrons) / MID_GREY
    noise = torch.randn(pair.shape, generator=generator, device=pair.device)
    return (pair + noise * (pair * at_white + READ_NOISE**2).sqrt() / at_white).clamp(max=1)


def _smoothed(pair: Tensor) -> Tensor:
    wide = F.pad(pair, (1, 1, 1, 1), "replicate")
    return F.avg_pool2d(F.avg_pool2d(wide, 2, 1), 2, 1)


def _developed(rng: np.random.Generator, pair: Tensor) -> Tensor:
    """Raw values as they come back from an 8-bit picture: sharpened or smoothed, and under a curve not quite undone."""
    count = len(pair)
    values = pair.clamp(min=0) ** _each(pair, rng.uniform(0.33, 0.55, count))
    values = torch.lerp(values, values**2 * (3 - 2 * values), _each(pair, rng.uniform(0, 0.9, count)))
    values = torch.lerp(values, _smoothed(values), _each(pair, rng.uniform(-1, 0.8, count)))
    return ((255 * values).round().clamp(0, 255) / 255) ** 2.2


def _mismatched(rng: np.random.Generator, pair: Tensor) -> Tensor:
    """The halves' balance depends a little on colour, which a grey picture shows as depending on brightness."""
    strength = rng.normal(0, 1, len(pair)) * octaves(rng, 0.001, 0.03, len(pair))
    hue = torch.sin((pair.mean(1, keepdim=True) + 0.01).log() * _each(pair, rng.uniform(0.3, 3, len(pair))))
    shift = _each(pair, strength) * hue
    return pair * torch.cat([1 + shift, 1 - shift], 1)


def _stretched(pair: Tensor) -> Tensor:
    """As from a sensor that adds up two rows, whose frames are then brought back to square pixels."""
    return F.interpolate(F.avg_pool2d(pair, (2, 1)), pair.shape[2:], mode="bilinear")


def from_phone(rng: np.random.Generator, pair: Tensor) -> Tensor:
    """The reference phone's raw values, in any light."""
    return recorded(pair, octaves(rng, DIM, BRIGHT, len(pair)))


def from_any_camera(rng: np.random.Generator, pair: Tensor) -> Tensor:
    """Raw values or a developed picture, at any exposure, and with some of the black level left in."""
    count = len(pair)
    electrons = np.sqrt(octaves(rng, 3, 80_000, count) * octaves(rng, 100, 80_000, count))
    raw = recorded(_mismatched(rng, pair * _each(pair, octaves(rng, 0.3, 3, count))), electrons)
    raw = raw + _each(pair, rng.random(count) * octaves(rng, 1e-4, 0.02, count))
    plain, stretched, pictures = raw.split(rng.multinomial(count, (0.35, 0.2, 0.45)).tolist())
    return torch.cat([plain, _stretched(stretched), _developed(rng, pictures)])
