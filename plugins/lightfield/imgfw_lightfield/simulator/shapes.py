"""Outlines of objects, from solid bodies to wires thinner than a pixel."""

import cv2
import numpy as np

from imgfw_sdk.arrays import Array, BoolArray
from imgfw_sdk.textures import log_uniform, smooth_noise


def _turned_axes(rng: np.random.Generator, size: int) -> tuple[Array, Array]:
    """Coordinates in frame widths about a random point; made things often stand upright."""
    y, x = np.indices((size, size), dtype=np.float32) / size
    x, y = x - rng.random(), y - rng.random()
    upright = rng.integers(2) * np.pi / 2 + rng.normal(0, 0.04)
    angle = upright if rng.random() < 0.4 else rng.uniform(0, np.pi)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return x * cos + y * sin, y * cos - x * sin


def _body(rng: np.random.Generator, size: int) -> Array:
    """Between a diamond, an ellipse and a box, with a smooth or ragged edge."""
    u, v = _turned_axes(rng, size)
    power = (1, 2, 2, 4, 30)[rng.integers(5)]
    across, along = np.abs(u) / log_uniform(rng, 0.05, 0.6), np.abs(v) / log_uniform(rng, 0.1, 0.9)
    radius = (np.minimum(across, 3) ** power + np.minimum(along, 3) ** power) ** (1 / power)
    if rng.random() < 0.6:
        cell = size * log_uniform(rng, 0.04, 0.3)
        radius += smooth_noise(rng, size, cell) * rng.uniform(0, 0.8) * cell / size
    return np.asarray(radius < 1)


def _blobs(rng: np.random.Generator, size: int) -> Array:
    return smooth_noise(rng, size, size * log_uniform(rng, 0.05, 0.6)) > rng.uniform(0, 1.3)


def _bars(rng: np.random.Generator, size: int) -> Array:
    u, v = _turned_axes(rng, size)
    pitch, duty = log_uniform(rng, 0.06, 0.5), rng.uniform(0.07, 0.45)
    bars = u / pitch % 1 < duty
    if rng.random() < 0.5:
        bars |= v / pitch % 1 < duty
    return np.asarray(bars & _body(rng, size))


def _drawn(rng: np.random.Generator, size: int) -> Array:
    """Wires and wedges."""
    canvas = np.zeros((size, size), np.uint8)
    for _ in range(rng.integers(1, 5)):
        corners = [(rng.uniform(-0.2, 1.2, (3, 2)) * size).astype(np.int32)]
        if rng.random() < 0.3:
            cv2.fillPoly(canvas, corners, (1,))
        else:
            cv2.polylines(canvas, corners, False, (1,), int(log_uniform(rng, 2, 20)))
    return canvas > 0


def random_outline(rng: np.random.Generator, size: int) -> BoolArray:
    """Where one object is, (size, size)."""
    shape = (_body, _blobs, _bars, _drawn)[rng.choice(4, p=(0.6, 0.22, 0.07, 0.11))]
    return shape(rng, size)
