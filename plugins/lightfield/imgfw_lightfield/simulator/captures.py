"""A whole simulated capture, as the readers would give it."""

import functools

import numpy as np

from imgfw_lightfield.grid import Offset
from imgfw_lightfield.scene import Scene
from imgfw_lightfield.simulator.render import Renderer, Sensor, true_disparity
from imgfw_lightfield.simulator.scenes import random_scene
from imgfw_sdk import Camera, ComputedFrames, Depth, Disparity, Image, LightField
from imgfw_sdk.projection import depth_from_disparity

PIXEL_BLUR = 0.4
FOCUS_DISTANCE_M = 2.0


def _view(renderer: Renderer, sensor: Sensor, offsets: tuple[Offset, ...], seed: int, index: int) -> Image:
    return Image(sensor.record(renderer.view(*offsets[index]), np.random.default_rng([seed, index])))


def simulated_scene(
    seed: int, size: int, grid: tuple[int, int], span: tuple[float, float], objects: int, noise: float
) -> Scene:
    """A random scene in a grid of (rows, columns), with disparity inside `span`. Views render on demand."""
    layers = random_scene(np.random.default_rng(seed), size, *span, objects)
    rows, columns = (range(-((count - 1) // 2), count // 2 + 1) for count in grid)
    offsets = tuple((right, down) for down in rows for right in columns)
    view = functools.partial(_view, Renderer(layers, PIXEL_BLUR), Sensor(noise), offsets, seed)
    light_field = LightField(ComputedFrames(view, len(offsets)), offsets)
    truth = true_disparity(layers)
    # The baseline puts infinity well behind the farthest point.
    at_infinity = 2 * float(np.abs(truth).max()) + 4
    focal_length, middle = 1.5 * size, (size - 1) / 2
    camera = Camera(focal_length, (middle, middle), at_infinity * FOCUS_DISTANCE_M / focal_length, FOCUS_DISTANCE_M)
    return Scene(
        light_field, light_field.at(0, 0), camera, Disparity(truth), Depth(depth_from_disparity(truth, camera))
    )
