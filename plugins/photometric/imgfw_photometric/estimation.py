"""Normals and albedo of a whole capture, by each method. Importing this loads torch."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from imgfw_photometric.lambertian import albedo_for, robust_fit
from imgfw_photometric.lamps import Lamps
from imgfw_photometric.networks.pixel_net import PixelNet
from imgfw_photometric.screening import require_spread, spoilt_images, spread_evenly
from imgfw_photometric.types import Lights
from imgfw_photometric.vectors import dot, unit
from imgfw_sdk import Image, InputError, LitImages, Mask, Normals, in_threads, note, progress
from imgfw_sdk.arrays import Array, FloatArray
from imgfw_sdk.learning.inference import inference, trained_network
from imgfw_sdk.transfer import decoded
from imgfw_sdk.types.maps import require_same_size

Method: TypeAlias = Callable[[Tensor, Tensor], Tensor]

BATCH_SAMPLES = 65_536  # Pixels times lights at a time; their features then stay in cache.
COLOUR_FRAMES = 8


def least_squares(brightness: Tensor, lights: Tensor) -> Tensor:
    """Unit normals by robust least squares."""
    return unit(robust_fit(brightness, lights))


def network_method(weights: Path) -> Method:
    """Unit normals by the per-pixel network."""
    network = trained_network(PixelNet, weights)
    return lambda brightness, lights: network(brightness, lights)[-1]


class _Samples:
    """Each pixel's strongest channel in every frame, at the stored depth: colour adds little, and misleads."""

    def __init__(self, images: LitImages, inside: Array) -> None:
        frames, self.inside = images.frames, inside
        channels, self._encoding = frames.shape[2], frames.encoding
        given = np.ones((len(frames), 3), np.float32) if images.intensities is None else images.intensities
        self._strengths = (given if channels == 3 else given.mean(1, keepdims=True)).astype(np.float32)
        self._strengths /= self._strengths.mean()

        def stored(index: int) -> Array:
            return np.nan_to_num(frames[index].reshape(-1, channels).take(inside, 0), copy=False, posinf=0, neginf=0)

        self.colour = self._typical_colour(stored, len(frames))
        self._channel = self.colour.argmax(1).astype(np.uint8)
        self.colour /= self.colour.max(1, keepdims=True) + 1e-12
        picks = np.arange(len(inside)) * channels + self._channel
        self._values = np.empty((len(frames), len(inside)), frames.dtype)
        for index, row in enumerate(in_threads(lambda i: stored(i).take(picks), range(len(frames)), "Reading images")):
            self._values[index] = row

    def _typical_colour(self, stored: Callable[[int], Array], count: int) -> FloatArray:
        """The sum of a few frames, less the brightest, in which a highlight would show the lamp's colour."""
        chosen = np.unique(np.linspace(0, count - 1, COLOUR_FRAMES).astype(int)).tolist()
        total, brightest = np.zeros((2, len(self.inside), self._strengths.shape[1]), np.float32)
        for index, values in zip(chosen, in_threads(stored, chosen, "Reading colours"), strict=True):
            light = decoded(values, self._encoding) / self._strengths[index]
            total += light
            np.maximum(brightest, light, out=brightest)
        return np.asarray(total - 0.99 * brightest)

    def brightness(self, pixels: slice, frames: list[int]) -> Tensor:
        """Linear light over the lamps' strength, (P, L)."""
        light = (
            decoded(self._values[frames, pixels], self._encoding) / self._strengths[frames][:, self._channel[pixels]]
        )
        return torch.from_numpy(np.ascontiguousarray(light.T).clip(min=0))


def _screened(samples: _Samples, lamps: Lamps, names: tuple[str, ...]) -> list[int]:
    """The frames that are not spoilt."""
    some, frames = spread_evenly(len(samples.inside)), list(range(len(names)))
    lights, falloff = lamps.at(torch.from_numpy(samples.inside[some]))
    spoilt = spoilt_images(samples.brightness(some, frames) / falloff, lights)
    for index, gain in spoilt.items():
        cause = "its lamp did not fire" if gain < 0.1 else f"it is {gain:.2g} times as bright as the others predict"
        note(f"Left out {names[index]}: {cause}.")
    return [index for index in frames if index not in spoilt]


def shape_of(
    images: LitImages, mask: Mask | None, method: Method, lamp_distance: float | None
) -> tuple[Normals, Image, Lights]:
    """Normals, albedo and the lights. `lamp_distance` is in image widths; None is far away."""
    if images.directions is None:
        raise InputError(
            "The lights are not known. Put an .lp file among the photographs, or give one with "
            "--set scene.lights=FILE, or a mirror ball with --set scene.ball=FOLDER."
        )
    require_spread(images.directions)
    height, width, channels = images.frames.shape
    if mask:
        require_same_size(mask=mask.values, photograph=np.broadcast_to(0, (height, width)))
    samples = _Samples(images, np.flatnonzero(mask.values) if mask else np.arange(height * width))
    if not samples.colour.any():
        raise InputError("The photographs are black, or the mask is empty.")
    lamps = Lamps(
        torch.tensor(images.directions.T[:, None]).float(), (height, width), lamp_distance and lamp_distance * width
    )
    frames = _screened(samples, lamps, images.frames.names)
    require_spread(images.directions[frames])
    lamps = dataclasses.replace(lamps, directions=lamps.directions[..., frames])
    normals = np.full((height * width, 3), np.nan, np.float32)
    albedo = np.zeros((height * width, channels), np.float32)
    with inference() as device:
        step = BATCH_SAMPLES * (1 if device.type == "cpu" else 32) // len(frames)
        for start in progress(range(0, len(samples.inside), step), "Normals"):
            part = slice(start, start + step)
            pixels = samples.inside[part]
            lights, falloff = lamps.at(torch.from_numpy(pixels).to(device))
            brightness = samples.brightness(part, frames).to(device) / falloff
            found = method(brightness, lights)
            albedo[pixels] = albedo_for(found, brightness, lights).cpu().numpy() * samples.colour[part]
            # A pixel that is always black shows no normal.
            is_seen = (brightness.amax(1, keepdim=True) > 0) & (dot(found, found) > 0.5)
            normals[pixels] = torch.where(is_seen, found, torch.nan)[..., 0].T.cpu().numpy()
    return (
        Normals(normals.reshape(height, width, 3)),
        Image(albedo.reshape(height, width, channels), "linear"),
        Lights(images.frames.names, images.directions),
    )
