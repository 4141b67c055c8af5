"""Simulated stacks, reduced to the network's evidence and the right answers."""

import math
from typing import NamedTuple

import numpy as np

from imgfw_mpi.networks.evidence import Evidence, evidence_of
from imgfw_mpi.simulator.layers import random_layers
from imgfw_mpi.simulator.sensor import compressed, realigned, recorded
from imgfw_mpi.simulator.tracing import TracedLens, pinhole_view, true_disparity
from imgfw_mpi.stacking.pyramid import Pyramid
from imgfw_sdk import ArrayFrames
from imgfw_sdk.arrays import Array, FloatArray
from imgfw_sdk.textures import log_uniform

SIDE = 128
SWEEPS = 2  # Of each scene, each taken both ways, since tracing it costs more than photographing it.


class Example(NamedTuple):
    """`answers` has the true correction (3), the slope of the sRGB curve there (3), and the true place (1)."""

    evidence: list[Evidence]
    answers: FloatArray
    is_near_last: bool


def _frames(rng: np.random.Generator, lights: list[FloatArray], inner: tuple[slice, slice]) -> list[Array]:
    """The frames of one camera: clean, noisy or compressed, and maybe resampled by the alignment."""
    noise, grain = log_uniform(rng, 0.2, 4) * (rng.random() < 0.65), rng.uniform(0.4, 1) * (rng.random() < 0.4)
    if rng.random() < 0.45:
        error = rng.uniform(0, 0.2) * (rng.random() < 0.4)
        lights = [realigned(each, rng.random(2), rng.normal(0, error, 2)) for each in lights]
    bits, quality = 16 if rng.random() < 0.15 else 8, int(rng.integers(80, 98)) * (rng.random() < 0.25)
    frames = [recorded(rng, each[inner], noise, bits, grain) for each in lights]
    return [compressed(each, quality) for each in frames] if quality and bits == 8 else frames


def _example(frames: list[Array], truth: FloatArray, places: FloatArray, is_near_last: bool) -> Example:
    pyramid = Pyramid(ArrayFrames(frames), np.linspace(0, 1, len(frames)))
    sharp, means = pyramid.fused()
    slope = 0.44 * np.maximum(truth, 0.0031) ** -0.583
    evidence = evidence_of(pyramid, sharp, means, (0, 0, SIDE, SIDE))
    answers = np.dstack([truth - sharp[0], slope, places])
    halves = [Evidence(*(each.astype(np.float16) for each in level)) for level in evidence]
    return Example(halves, answers.astype(np.float16), is_near_last)


def examples_of_scene(seed: tuple[int, ...]) -> list[Example]:
    """Stacks of one scene, at different apertures, exposures and steps of focus."""
    rng = np.random.default_rng(seed)
    reach = log_uniform(rng, 2.5, 12)
    softness = rng.uniform(0.35, 0.6) if rng.random() < 0.65 else rng.uniform(0.6, 1.6)
    margin = 8 * math.ceil(1.25 * reach / 8)
    layers = random_layers(rng, "hairs" if rng.random() < 0.12 else "objects", SIDE + 2 * margin, reach, softness)
    layers = layers[: rng.integers(1, 3)] if rng.random() < 0.3 else layers
    lens, inner = TracedLens(layers, 2 * reach), np.s_[margin:-margin, margin:-margin]
    truth, disparity, examples = pinhole_view(layers, np.zeros(2))[inner], true_disparity(layers)[inner], []
    for _ in range(SWEEPS):
        aperture, (first, last) = min(1, rng.uniform(0.5, 1.3)), reach * rng.uniform(0.9, 1.2, 2) * (-1, 1)
        count = int(np.clip(2 * reach * aperture / log_uniform(rng, 0.5, 2.6), 3, 24))
        lights = [lens.photograph(focus, aperture) for focus in np.linspace(first, last, count)]
        places = ((disparity - first) / (last - first)).clip(0, 1)
        for is_near_last in (True, False):
            gain = np.exp(rng.normal(0, 0.55) + rng.normal(0, 0.15, 3)).astype(np.float32)
            frames = _frames(rng, [gain * each for each in lights], inner)
            examples.append(_example(frames, (gain * truth).clip(0, 1), places, is_near_last))
            lights, places = lights[::-1], 1 - places
    return examples
