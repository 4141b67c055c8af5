"""The scenes that training draws its crops from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from imgfw_lightfield.grid import Offset
from imgfw_lightfield.simulator.render import Renderer, Sensor, true_disparity
from imgfw_lightfield.simulator.scenes import random_scene
from imgfw_sdk import in_threads
from imgfw_sdk.arrays import Array, FloatArray
from imgfw_sdk.textures import log_uniform

SCENE_SIZE = 128


@dataclass(frozen=True)
class Example:
    """8-bit sRGB views, each (3, H, W), by offset, and the true disparity of view (0, 0)."""

    views: dict[Offset, Array]
    truth: FloatArray


def simulated_example(seed: tuple[int, ...], offsets: tuple[Offset, ...]) -> Example:
    """One random scene with disparity inside ±4, seen from (0, 0) and `offsets`."""
    rng = np.random.default_rng(seed)
    span = rng.uniform(1, 4) if rng.random() < 0.7 else rng.uniform(4, 7)
    far = rng.uniform(-1, 1) * min(1.5, 4 - span / 2) - span / 2
    layers = random_scene(rng, SCENE_SIZE, far, far + span, int(rng.integers(1, 6)))
    sharp = rng.random() < 0.85
    renderer = Renderer(layers, rng.uniform(0.28, 0.5) if sharp else log_uniform(rng, 0.5, 1.1))
    sensor = Sensor.random(rng)
    views = {
        offset: np.ascontiguousarray(sensor.record(renderer.view(*offset), rng).transpose(2, 0, 1))
        for offset in ((0, 0), *offsets)
    }
    return Example(views, true_disparity(layers))


def _kept_example(seed: tuple[int, ...], offsets: tuple[Offset, ...], folder: Path | None) -> Example:
    if folder is None:
        return simulated_example(seed, offsets)
    stem = folder / "_".join(map(str, (len(offsets) + 1, *seed)))
    views, truth = Path(f"{stem}.views.npy"), Path(f"{stem}.truth.npy")
    if not truth.exists():
        example = simulated_example(seed, offsets)
        folder.mkdir(parents=True, exist_ok=True)
        np.save(views, np.stack(list(example.views.values())))
        np.save(truth, example.truth)  # Last, so that its presence means a whole scene.
    return Example(dict(zip(((0, 0), *offsets), np.load(views), strict=True)), np.load(truth))


def simulated_pool(
    seed: tuple[int, ...], count: int, offsets: tuple[Offset, ...], folder: Path | None = None
) -> list[Example]:
    """`count` scenes. With a `folder`, they are kept there, and later calls read them back."""
    seeds = [(*seed, index) for index in range(count)]
    return list(in_threads(lambda each: _kept_example(each, offsets, folder), seeds, "Rendering scenes"))
