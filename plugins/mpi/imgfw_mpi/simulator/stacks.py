"""A whole simulated capture."""

import math
from collections.abc import Sequence

import numpy as np

from imgfw_mpi.scene import Scene
from imgfw_mpi.simulator.layers import Kind, Layer, random_layers
from imgfw_mpi.simulator.sensor import moved, recorded
from imgfw_mpi.simulator.tracing import TracedLens, pinhole_view, seen_from, true_disparity
from imgfw_mpi.types.layers import ArrayLayers
from imgfw_mpi.types.planes import Planes
from imgfw_sdk import ArrayFrames, Disparity, FocusStack, Image, progress
from imgfw_sdk.arrays import quantised
from imgfw_sdk.transfer import linear_to_srgb

SOFTNESS = 0.5


def _as_planes(layers: list[Layer], inner: tuple[slice, slice], f_number: float) -> Planes:
    light = np.stack([seen_from(each, np.zeros(2))[inner] for each in layers])
    colours = linear_to_srgb(light[..., :3] / light[..., 3:].clip(min=1e-6))
    positions = np.array([each.disparity for each in layers])
    stored = quantised(np.concatenate([colours, light[..., 3:]], 3), 16)
    return Planes(ArrayLayers(stored), positions, "px", 1, f_number)


def simulated_scene(
    seed: int,
    kind: Kind,
    size: int,
    steps: int,
    blur: float,
    f_numbers: Sequence[float],
    noise: float,
    bits: int,
    breathing: float,
    shake: float,
) -> Scene:
    """A stack from far to near, at each of the `f_numbers`. The truth is in the geometry of the last frame."""
    rng, margin = np.random.default_rng(seed), math.ceil(blur / 2 + 2 + breathing * size + 4 * shake)
    layers = random_layers(rng, kind, size + 2 * margin, blur / 2, SOFTNESS)
    inner = np.s_[margin:-margin, margin:-margin]
    lens, widest, frames = TracedLens(layers, blur), min(f_numbers), []
    settings = [(focus, f_number) for focus in np.linspace(-blur / 2, blur / 2, steps) for f_number in f_numbers]
    for index, (focus, f_number) in enumerate(progress(settings, "Simulating"), 1):
        light = lens.photograph(focus, widest / f_number)
        if (breathing or shake) and index < len(settings):
            light = moved(light, 1 - breathing * (0.5 - focus / blur), rng.normal(0, shake, 2))
        frames.append(recorded(rng, light[inner], noise, bits))
    return Scene(
        FocusStack(ArrayFrames(frames), np.array(settings)[:, 0], "px", np.array(settings)[:, 1]),
        Image(recorded(rng, pinhole_view(layers, np.zeros(2))[inner], 0, bits)),
        Disparity(true_disparity(layers)[inner]),
        _as_planes(layers, inner, widest) if kind == "two_planes" else None,
    )
