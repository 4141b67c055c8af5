"""From a scene to the light on the two half-pixels.

Each half sees the scene through its own weighting of the pupil. Defocus scales that weighting into a blur kernel, and
mirrors it in front of the plane of focus. Kernels are made as spectra, so that radii far under a pixel are exact.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from imgfw_autofocus.simulator.devices import Device
from imgfw_autofocus.simulator.scenes import Layers, tensor_like

PUPIL_SAMPLES = 48  # Enough for radii up to LARGEST_RADIUS.
PUPIL_REACH = 1.2
LARGEST_RADIUS = 32


class Shot(NamedTuple):
    """The left and right views, (B, 2, H, W), and the truth, each (B, H, W).

    `sharp` is the scene's light, `radius` is the blur's, positive beyond the plane of focus, and `disparity`
    is x_right − x_left.
    """

    pair: Tensor
    sharp: Tensor
    dioptres: Tensor
    radius: Tensor
    disparity: Tensor


def _on_device(device: Device, other: Tensor) -> dict[str, Tensor]:
    return {name: tensor_like(other, value).view(-1, 1, 1, 1) for name, value in device._asdict().items()}


def _pupils(lens: dict[str, Tensor], x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Each half's weights, (B, 2, P, P), at a place in the field, and the places of their samples, (P,)."""
    places = torch.linspace(-PUPIL_REACH, PUPIL_REACH, PUPIL_SAMPLES, device=x.device)
    u, v = places, places[:, None]
    outwards = (u * x + v * y) / math.sqrt(2)
    squared = u**2 + v**2 - 2 * lens["stretch"] * outwards**2
    disc = torch.sigmoid((1 - squared) * lens["edge"]) * (lens["rim"] * squared.clamp(max=1.3)).exp()
    # The microlenses overcorrect halfway out, and fall behind at the edge.
    shared = lens["lean"] * (u * torch.sin(4 * x) + v * y)
    apart = lens["split"] * (1 - lens["split_fall_x"] * x**2 - lens["split_fall_y"] * y**2) * (u + 0.15 * x * y * v)
    weights = disc * torch.cat([shared - apart, shared + apart], 1).exp()
    return weights / weights.sum((2, 3), keepdim=True), places


def disparity_of_radius(device: Device, x: Tensor, y: Tensor) -> Tensor:
    """Their ratio at (B,) places in the field."""
    pupils, places = _pupils(_on_device(device, x), x.view(-1, 1, 1, 1), y.view(-1, 1, 1, 1))
    return (pupils.sum(2) @ places).diff()[:, 0]


def _frequencies(shape: tuple[int, ...], device: torch.device) -> tuple[Tensor, Tensor]:
    return torch.fft.fftfreq(shape[0], device=device), torch.fft.rfftfreq(shape[1], device=device)


def _spectra(pupils: Tensor, across: Tensor, down: Tensor, radii: Tensor, shape: tuple[int, ...]) -> Tensor:
    """The kernels of (B, N) radii as (B, N, 2, H, W/2 + 1) spectra. `across` and `down`, (B, P), place the samples."""
    rows, columns = _frequencies(shape, radii.device)
    phases = (
        radii[..., None, None] * places[:, None, :, None] * (-2 * math.pi * cycles)
        for places, cycles in ((down, rows), (across, columns))
    )
    waves_y, waves_x = (torch.complex(each.cos(), each.sin())[:, :, None] for each in phases)
    return torch.matmul(waves_y.mT, pupils[:, None].to(waves_x.dtype) @ waves_x)


def _softening(deviation: Tensor, shape: tuple[int, ...]) -> Tensor:
    rows, columns = _frequencies(shape, deviation.device)
    return torch.exp(-2 * (math.pi * deviation).square() * (rows[:, None].square() + columns.square()))


def _shading(lens: dict[str, Tensor], x: Tensor, y: Tensor) -> Tensor:
    """What the two views show of a white sheet, (B, 2, H, W)."""
    fall = lens["corner_light"].pow((x**2 + y**2) / 2)
    imbalance = lens["imbalance"] + lens["imbalance_wave"] * torch.sin(3.6 * x) * (1 - 0.4 * y**2)
    return fall * torch.cat([imbalance / 2, -imbalance / 2], 1).exp()


def photographed(layers: Layers, device: Device, field: Tensor, focus: Tensor, margin: int, nodes: int) -> Shot:
    """What `device` sees of crops of the frame with its lens at `focus` dioptres, (B,), less their `margin`.

    `field`, (B, H, W, 2), places each pixel in the frame; a crop is blurred as its middle is. Each layer is blurred at
    `nodes` radii, and each of its pixels takes the two nearest.
    """
    lens = _on_device(device, field)
    shape, inner = field.shape[1:3], (..., slice(margin, -margin), slice(margin, -margin))
    x, y = field[:, None].unbind(-1)
    pupils, places = _pupils(lens, *(each.mean((2, 3), keepdim=True) for each in (x, y)))
    x, y, layers_inside = x[inner], y[inner], Layers(*(each[inner] for each in layers))
    centres_x, centres_y = (pupils.sum(2) @ places), (pupils.sum(3) @ places)
    across, down = (places - each.mean(1, keepdim=True) for each in (centres_x, centres_y))
    sharp_at = focus.view(-1, 1, 1, 1) + lens["curvature"] * (x**2 + y**2) / 2
    radius = (lens["blur"] * (sharp_at - layers_inside.dioptres)).clamp(-LARGEST_RADIUS, LARGEST_RADIUS)
    softening, steps = _softening(lens["softness"], shape), torch.arange(nodes, device=field.device)
    light_and_cover = torch.zeros(1, device=field.device)
    for light, alpha, radii in zip(layers.light.unbind(1), layers.alpha.unbind(1), radius.unbind(1), strict=True):
        low, high = radii.amin((1, 2), keepdim=True), radii.amax((1, 2), keepdim=True)
        gap = (high - low) / (nodes - 1) + 1e-6
        kernels = _spectra(pupils, across, down, (low + gap * steps)[:, 0], shape)
        sharp = torch.fft.rfft2(torch.stack([light * alpha, alpha], 1)) * softening
        blurred = torch.fft.irfft2(sharp[:, :, None, None] * kernels[:, None], shape)[inner]  # (B, 2, nodes, 2, H, W)
        shares = (1 - (((radii - low) / gap)[:, None] - steps[:, None, None]).abs()).clamp(min=0)
        layer = (blurred * shares[:, None, :, None]).sum(2)
        light_and_cover = layer + (1 - layer[:, 1:]) * light_and_cover
    pair = (light_and_cover[:, 0] / light_and_cover[:, 1].clamp(min=0.05)).clamp(min=0) * _shading(lens, x, y)
    sharp, dioptres, radius = map(layers_inside.seen, (layers_inside.light, layers_inside.dioptres, radius))
    return Shot(pair, sharp, dioptres, radius, radius * centres_x.diff()[..., None])
