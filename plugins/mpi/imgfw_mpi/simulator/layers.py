"""Random scenes of flat, slanted layers. A disparity here is a shift in pixels at the rim of the widest aperture."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import cv2
import numpy as np

from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.textures import log_uniform, random_albedo, smooth_noise

OVER = 2  # Samples of a layer along one pixel.

Kind: TypeAlias = Literal["two_planes", "objects", "hairs"]


@dataclass(frozen=True)
class Layer:
    """Premultiplied linear `rgba`, at `disparity` in its middle, which changes by `slant` a pixel along x and y."""

    rgba: FloatArray
    disparity: float
    slant: tuple[float, float] = (0, 0)


def _blobs(rng: np.random.Generator, side: int) -> FloatArray:
    field = smooth_noise(rng, side, side * rng.uniform(0.15, 0.5)) + smooth_noise(rng, side, 14) * rng.uniform(0, 0.2)
    return np.asarray(field > np.quantile(field[::4, ::4], rng.uniform(0.65, 0.9)), np.float32)


def _polygon(rng: np.random.Generator, side: int) -> FloatArray:
    corners = rng.uniform(0.15, 0.85, 2) + rng.normal(0, 0.2, (6, 2))
    outline = cv2.convexHull((corners * side).astype(np.int32))
    return np.asarray(cv2.fillPoly(np.zeros((side, side), np.uint8), [outline], (255,), cv2.LINE_AA) / 255, np.float32)


def _hairs(rng: np.random.Generator, side: int) -> FloatArray:
    page, along = np.zeros((side, side), np.uint8), np.linspace(-1, 1, 24)[:, None]
    for _ in range(rng.integers(2, 7)):
        curve = rng.uniform(0.2, 0.8, 2) + along * rng.normal(0, 0.35, 2) + along**2 * rng.normal(0, 0.12, 2)
        cv2.polylines(page, [(curve * side).astype(np.int32)], False, (255,), int(log_uniform(rng, 2, 10)), cv2.LINE_AA)
    return np.asarray(page / 255, np.float32)


def _painted(rng: np.random.Generator, alpha: FloatArray, softness: float) -> FloatArray:
    """A textured and unevenly lit surface, maybe with glints, as the lens shows it when in focus."""
    side = len(alpha)
    colour = log_uniform(rng, 0.04, 0.55) * np.exp(rng.normal(0, rng.uniform(0, 0.5), 3))
    grain = smooth_noise(rng, side, log_uniform(rng, 2.5, 8)) * log_uniform(rng, 0.03, 0.35) * (rng.random() < 0.7)
    light = random_albedo(rng, side, colour) * np.exp(grain + 0.3 * smooth_noise(rng, side, side / 3))[..., None]
    glints = (smooth_noise(rng, side, 5) > 3) * log_uniform(rng, 1, 12) * (rng.random() < 0.12)
    rgba = np.dstack([light.clip(max=1) + glints[..., None], np.ones_like(alpha)]) * alpha[..., None]
    return np.asarray(cv2.GaussianBlur(rgba, (0, 0), softness * OVER), np.float32)


def _bold(rng: np.random.Generator, layer: FloatArray) -> FloatArray:
    """`layer` with detail everywhere, without which no method could tell its depth."""
    grain = np.exp(0.3 * smooth_noise(rng, len(layer), 6) + 0.3 * smooth_noise(rng, len(layer), 20))[..., None]
    colour, alpha = layer[..., :3], layer[..., 3:]
    return np.dstack([np.minimum((0.35 * colour + 0.1 * alpha) * grain, alpha), alpha])


def random_layers(rng: np.random.Generator, kind: Kind, size: int, reach: float, softness: float) -> list[Layer]:
    """Layers from far to near, between disparities of ±`reach`, that cover `size` pixels.

    `softness` is the lens's own blur, as a Gaussian's deviation in pixels.
    """
    side = OVER * size
    wall = _painted(rng, np.ones((side, side), np.float32), softness)
    if kind == "two_planes":
        front = _painted(rng, np.maximum(_blobs(rng, side), _polygon(rng, side)), softness)
        return [Layer(_bold(rng, wall), -reach), Layer(_bold(rng, front), reach)]
    shapes = [_hairs] * 6 + [_blobs] if kind == "hairs" else [_blobs, _blobs, _polygon, _polygon, _hairs]
    count = 9 if kind == "hairs" else rng.integers(2, 6)
    surfaces = [wall, *(_painted(rng, shapes[rng.integers(len(shapes))](rng, side), softness) for _ in range(count))]
    # Each layer has a slab of depth to itself, so none passes through another.
    bounds = np.r_[0, rng.dirichlet([2] + [1] * count).cumsum()] * 2 * reach - reach
    layers = []
    for rgba, far, near in zip(surfaces, bounds, bounds[1:], strict=False):
        lean = rng.normal(size=2)
        x, y = lean / np.abs(lean).sum() * (near - far) / size * rng.uniform(0.3, 1)
        layers.append(Layer(rgba, (far + near) / 2, (x, y)))
    return layers
