"""Random scenes: a wall, maybe a floor, and objects, each a layer with its own disparity field."""

from dataclasses import dataclass

import cv2
import numpy as np

from imgfw_lightfield.simulator.shapes import random_outline
from imgfw_sdk.arrays import Array, BoolArray, FloatArray
from imgfw_sdk.textures import log_uniform, random_albedo, smooth_noise

OVERSAMPLING = 3  # Odd, so that one sample lies on each pixel's centre.
STEEPEST = 0.13  # Disparity a pixel; much steeper, and a surface would hide itself from outer views.


@dataclass(frozen=True)
class Gloss:
    """Reflected `light`, (S, S), which moves as if it lay `depth` of disparity behind its surface."""

    light: FloatArray
    depth: float


@dataclass(frozen=True)
class Layer:
    """One surface as the centre view would see it with nothing in front.

    `disparity` is (S, S); `outline` and the linear RGB `radiance` have OVERSAMPLING samples a pixel.
    """

    disparity: FloatArray
    outline: BoolArray
    radiance: FloatArray
    gloss: tuple[Gloss, ...] = ()


def oversampled(field: Array) -> Array:
    """A field of one value a pixel, interpolated to OVERSAMPLING samples a pixel."""
    return cv2.resize(field, None, fx=OVERSAMPLING, fy=OVERSAMPLING)


def _plane(rng: np.random.Generator, size: int, level: float, slope: float) -> FloatArray:
    y, x = np.indices((size, size), dtype=np.float32) - size / 2
    level_floor = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.03)
    angle = level_floor if rng.random() < 0.6 else rng.uniform(0, 2 * np.pi)
    return np.asarray(level + slope * (np.cos(angle) * x + np.sin(angle) * y), np.float32)


def _bumps(rng: np.random.Generator, size: int) -> FloatArray:
    cells = [log_uniform(rng, 6, 25), log_uniform(rng, 25, 80)]
    fine, broad = (smooth_noise(rng, size, c) * c * log_uniform(rng, 0.001, 0.014) for c in cells)
    return fine + broad


def _rounded_rim(rng: np.random.Generator, outline: BoolArray) -> FloatArray:
    """How far a round body falls away towards its silhouette, in disparity."""
    inside = outline[1::OVERSAMPLING, 1::OVERSAMPLING].astype(np.uint8)
    radius = log_uniform(rng, 3, 50)
    towards_edge = 1 - np.minimum(cv2.distanceTransform(inside, cv2.DIST_L2, 5) / radius, 1)
    fall = (1 - np.sqrt(1 - 0.97 * towards_edge**2)) * radius * log_uniform(rng, 0.005, 0.04)
    return np.asarray(cv2.GaussianBlur(fall, (0, 0), 0.8), np.float32)


def _shading(rng: np.random.Generator, disparity: FloatArray, lamp: FloatArray) -> FloatArray:
    """Diffuse light on the relief, with soft pools and shadows, (S, S)."""
    slope_y, slope_x = np.gradient(disparity * log_uniform(rng, 15, 80))
    facing = (lamp[0] * slope_x + lamp[1] * slope_y + 1) / np.sqrt(1 + slope_x**2 + slope_y**2)
    pools = smooth_noise(rng, len(disparity), log_uniform(rng, 30, 120))
    shadows = np.exp(rng.uniform(0, 0.6) * np.tanh(pools * log_uniform(rng, 0.3, 30)))
    return np.asarray((0.25 + 0.75 * np.maximum(facing, 0)) * shadows, np.float32)


def _with_grazing_rim(rng: np.random.Generator, radiance: FloatArray, outline: BoolArray, around: Array) -> FloatArray:
    """Where a round body turns away, it darkens or catches the light, and mirrors the colour `around` it."""
    inside = cv2.distanceTransform(outline.astype(np.uint8), cv2.DIST_L2, 3) / OVERSAMPLING
    grazing = np.exp(-inside / log_uniform(rng, 0.7, 4))
    lighting = oversampled(smooth_noise(rng, len(outline) // OVERSAMPLING, 40)) * 0.5 + rng.normal(-0.2, 0.4)
    rim = radiance * np.exp(lighting * grazing)[..., None]
    return np.asarray(rim + (around - rim) * (rng.random() * grazing)[..., None], np.float32)


def _glints(rng: np.random.Generator, size: int, brightness: float) -> Gloss:
    """Highlights of a curved surface: the tighter the curve, the smaller and nearer they are."""
    width = log_uniform(rng, 5, 50)
    glints = np.maximum(smooth_noise(rng, size, width) - rng.uniform(0, 1.5), 0) ** 2
    return Gloss(glints * (brightness * log_uniform(rng, 0.02, 0.8)), width * rng.normal(0.015, 0.03))


def _sheen(rng: np.random.Generator, size: int, brightness: float) -> Gloss:
    """The broad reflection of a rough surface, which makes it brighter from one side."""
    width = log_uniform(rng, 30, 150)
    sheen = 1 + np.tanh(0.7 * smooth_noise(rng, size, width))
    return Gloss(sheen * (brightness * log_uniform(rng, 0.05, 0.5)), width * rng.normal(0.02, 0.04))


def _surfaces(
    rng: np.random.Generator, size: int, far: float, near: float, objects: int
) -> list[tuple[FloatArray, BoolArray]]:
    """Disparity fields and outlines, back to front."""
    span, everywhere = near - far, np.ones((size * OVERSAMPLING,) * 2, bool)
    wall = _plane(rng, size, far + 0.2 * span, rng.uniform(0, 0.3) * span / size)
    if rng.random() < 0.4:
        wall += _bumps(rng, size) * min(1, span / 3)
    surfaces = [(np.clip(wall, far, near), everywhere)]
    if rng.random() < 0.45:
        floor = _plane(rng, size, rng.uniform(far - 0.3 * span, near), log_uniform(rng, 0.015, STEEPEST))
        ledge = oversampled(floor) < near if rng.random() < 0.5 else everywhere
        surfaces.append((np.minimum(floor, near), ledge))
    for level in np.sort(rng.uniform(far + 0.2 * span, near, objects)):
        outline = random_outline(rng, size * OVERSAMPLING)
        if rng.random() < 0.25 and len(surfaces) > 1:
            # A fold: it grows out of the surface before it, so its step shrinks to nothing.
            gap = (smooth_noise(rng, size, 50) + 0.8) * log_uniform(rng, 0.08, 0.5)
            field = surfaces[-1][0] + gap
        else:
            field = _plane(rng, size, level, log_uniform(rng, 0.001, 0.06))
        if rng.random() < 0.6:
            field = field + _bumps(rng, size) - _rounded_rim(rng, outline)
        elif rng.random() < 0.4:
            field = np.minimum(field, _plane(rng, size, level, log_uniform(rng, 0.01, 0.1)))
        surfaces.append((np.minimum(field, near), outline))
    return surfaces


def random_scene(rng: np.random.Generator, size: int, far: float, near: float, objects: int) -> list[Layer]:
    """Layers, back to front, of a square scene whose disparity lies between `far` and `near`."""
    lamp, exposure = rng.normal(0, 0.6, 2), log_uniform(rng, 0.03, 0.8)
    saturation = log_uniform(rng, 0.05, 0.7)
    colour = exposure * np.exp(rng.normal(0, saturation, 3))
    # Where objects share a colour, only parallax and shading show their edges.
    variety = log_uniform(rng, 0.15, 1.2)
    layers: list[Layer] = []
    for disparity, outline in _surfaces(rng, size, far, near, objects):
        if not layers or rng.random() < 0.75:
            tint = np.exp(variety * (rng.normal() + rng.normal(0, saturation, 3)))
            albedo = random_albedo(rng, size * OVERSAMPLING, np.minimum(colour * tint, 0.9))
        else:
            albedo = albedo[::-1]
        radiance = albedo * oversampled(_shading(rng, disparity, lamp))[..., None]
        if layers and rng.random() < 0.7:
            around = layers[rng.integers(len(layers))].radiance[::8, ::8].mean((0, 1))
            radiance = _with_grazing_rim(rng, radiance, outline, around)
        if layers and rng.random() < 0.5:
            _darken_behind(rng, layers, disparity, outline)
        brightness = float(radiance.mean())
        gloss = tuple(kind(rng, size, brightness) for kind in (_glints, _sheen) if rng.random() < 0.45)
        layers.append(Layer(disparity, outline, radiance, gloss))
    return layers


def _darken_behind(rng: np.random.Generator, behind: list[Layer], disparity: FloatArray, outline: BoolArray) -> None:
    """Cast an object's soft shadow on the layers behind it."""
    softness = log_uniform(rng, 0.7, 10)
    shift = tuple(rng.normal(0, softness, 2).astype(int))
    for layer in behind:
        cover = outline[1::OVERSAMPLING, 1::OVERSAMPLING] & (disparity > layer.disparity)
        shadow = cv2.GaussianBlur(np.roll(cover, shift, (0, 1)).astype(np.float32), (0, 0), softness)
        layer.radiance[:] *= oversampled(1 - rng.uniform(0.2, 0.7) * shadow)[..., None]
