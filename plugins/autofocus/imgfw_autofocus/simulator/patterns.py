"""What scenes are made of: surface patterns and outlines, drawn once and then used at many sizes and angles."""

import string
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from imgfw_sdk import in_threads
from imgfw_sdk.arrays import Array, FloatArray
from imgfw_sdk.textures import log_uniform, random_albedo, smooth_noise

SIDE = 512
OUTLINE_SIDE = 256


def _draw_shape(rng: np.random.Generator, page: Array, size: float, ink: int) -> None:
    """An ellipse, a triangle or an oblong, somewhere on an 8-bit page."""
    centre, kind = rng.uniform(0, len(page), 2), rng.random()
    axes, angle = (size, size * log_uniform(rng, 0.08, 1)), rng.uniform(0, 180) * (rng.random() < 0.5)
    box = tuple(centre), axes[:: rng.choice((-1, 1))], angle
    if kind < 0.3:
        cv2.ellipse(page, box, (ink,), -1, cv2.LINE_AA)
        return
    corners = centre + rng.normal(0, size / 2, (3, 2)) if kind < 0.5 else cv2.boxPoints(box)
    cv2.fillPoly(page, [(16 * corners).astype(np.int32)], (ink,), cv2.LINE_AA, 4)


def _clutter(rng: np.random.Generator) -> Array:
    """Shapes that cover one another, small ones the commonest, which gives the statistics of photographs."""
    page, smallest = np.full((SIDE, SIDE), 128, np.uint8), log_uniform(rng, 4, 80)
    for size in smallest / np.sqrt(
        rng.uniform(1e-4, 1, int(min(2000, log_uniform(rng, 0.04, 1) * (SIDE / smallest) ** 2)) + 3)
    ):
        _draw_shape(rng, page, min(size, SIDE), int(rng.integers(256)))
    return page


def _lettering(rng: np.random.Generator) -> Array:
    page, height = np.full((SIDE, SIDE), 128, np.uint8), log_uniform(rng, 7, 70)
    for baseline in np.arange(height, SIDE, height * rng.uniform(1.3, 4)):
        text = "".join(rng.choice(list(string.ascii_letters + 9 * " "), rng.integers(3, 80)))
        start = int(rng.integers(SIDE // 2)), int(baseline)
        cv2.putText(page, text, start, cv2.FONT_HERSHEY_SIMPLEX, height / 24, (0,), int(height / 12) + 1, cv2.LINE_AA)
    return page


def _joints(rng: np.random.Generator) -> Array:
    """The lines between tiles, boards or shelves."""
    page = np.full((SIDE, SIDE), 128, np.uint8)
    for lines in (page, page.T)[: rng.integers(1, 3)]:
        for place in np.cumsum(log_uniform(rng, 12, 200) * (1 + rng.random() * rng.uniform(-0.8, 0.8, 50))).astype(int):
            lines[place : place + int(rng.integers(1, 5))] = rng.integers(90)
    return page


def _surface(rng: np.random.Generator) -> FloatArray:
    """The log of one material's reflectance: grain, and on most a drawing."""
    grain = np.log(random_albedo(rng, SIDE, np.ones(3))[..., 1])
    if rng.random() < 0.3:
        return grain * log_uniform(rng, 1.5, 3)
    drawing = (_clutter, _clutter, _clutter, _lettering, _joints)[rng.integers(5)](rng)
    # Edges mix in light, not in its logarithm.
    light = 0.03 + (drawing / np.float32(255)) ** 2
    return np.asarray(np.log(light / light.mean()) * rng.choice((-0.7, 1)) + grain * log_uniform(rng, 0.08, 1.5))


def _outline(rng: np.random.Generator, side: int) -> FloatArray:
    """How far each point lies inside some shapes; negative outside."""
    page = np.zeros((side, side), np.uint8)
    if rng.random() < 0.25:
        cell = log_uniform(rng, side / 8, side / 2)
        page[smooth_noise(rng, side, cell) + rng.random() ** 3 / 2 * smooth_noise(rng, side, cell / 6) > 0.4] = 255
    else:
        for _ in range(rng.integers(2, 9)):
            _draw_shape(rng, page, side * log_uniform(rng, 0.15, 1.3), 255)
    inside, outside = (cv2.distanceTransform(each.view(np.uint8), cv2.DIST_L2, 5) for each in (page > 127, page <= 127))
    return np.asarray(cv2.GaussianBlur((inside - outside).clip(-side, side), (0, 0), 1.2), np.float32)


def _pattern(rng: np.random.Generator) -> FloatArray:
    """One surface, perhaps with parts of another on it, as a poster on a wall."""
    pattern = _surface(rng)
    if rng.random() < 0.45:
        ground = log_uniform(rng, 0.03, 1.5) * pattern + rng.normal(0, 0.5)
        pattern = ground + (_surface(rng) - ground) * (_outline(rng, SIDE) + 0.5).clip(0, 1)
    if rng.random() < 0.1:  # Glints and lamps.
        pattern = pattern + 4 * (smooth_noise(rng, SIDE, log_uniform(rng, 3, 12)) - 2.6).clip(0, 0.25) * 3
    return np.asarray(pattern - np.median(pattern[::8, ::8]), np.float32)


class Patterns(NamedTuple):
    """Logs of reflectance, (N, 1, SIDE, SIDE), and signed distances to outlines, (N, 1, OUTLINE_SIDE, OUTLINE_SIDE)."""

    surfaces: Tensor
    outlines: Tensor


def random_patterns(seed: tuple[int, ...], count: int, device: torch.device) -> Patterns:
    """`count` surfaces and as many outlines."""

    def draw(index: int) -> tuple[FloatArray, FloatArray]:
        rng = np.random.default_rng([*seed, index])
        return _pattern(rng), _outline(rng, OUTLINE_SIDE)

    drawn = zip(*in_threads(draw, range(count), "Drawing patterns"), strict=True)
    return Patterns(*(torch.from_numpy(np.stack(each))[:, None].to(device) for each in drawn))
