"""Procedural surface patterns for simulators, from nearly blank plaster to bold print. This module loads OpenCV."""

import cv2
import numpy as np

from imgfw_sdk.arrays import FloatArray


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """A number between `low` and `high`, each octave equally likely."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth_noise(rng: np.random.Generator, size: int, cell: float, stretch: float = 1) -> FloatArray:
    """Noise of about unit deviation with features `cell` samples tall, (size, size)."""
    shape = int(size / cell) + 3, int(size / (cell * stretch)) + 3
    coarse = rng.standard_normal(shape, dtype=np.float32)
    fine = cv2.resize(coarse, None, fx=cell * stretch, fy=cell, interpolation=cv2.INTER_CUBIC)
    return np.asarray(fine[:size, :size], np.float32)


def _fractal(rng: np.random.Generator, size: int) -> FloatArray:
    slope, cell = rng.uniform(-0.3, 0.8), log_uniform(rng, 2, 7)
    stretch = log_uniform(rng, 1, 12) if rng.random() < 0.25 else 1
    octaves = [(2.3**i) ** slope * smooth_noise(rng, size, cell * 2.3**i, stretch) for i in range(5)]
    total: FloatArray = np.sum(octaves, axis=0)
    return total.T if rng.random() < 0.5 else total


def _patches(rng: np.random.Generator, size: int) -> FloatArray:
    field = smooth_noise(rng, size, log_uniform(rng, 6, 90))
    return np.where(field > rng.random(), np.float32(1), np.float32(-1))


def _speckles(rng: np.random.Generator, size: int) -> FloatArray:
    spots = smooth_noise(rng, size, log_uniform(rng, 2.5, 9)) + smooth_noise(rng, size, 40) / 3
    return (rng.uniform(1, 2) - spots).clip(max=0)


def _veins(rng: np.random.Generator, size: int) -> FloatArray:
    field = smooth_noise(rng, size, log_uniform(rng, 20, 120)) + smooth_noise(rng, size, 9) / 8
    return np.exp(-np.abs(field) * rng.uniform(5, 30))


def _stripes(rng: np.random.Generator, size: int) -> FloatArray:
    y, x = np.indices((size, size), dtype=np.float32) * (2 * np.pi / log_uniform(rng, 10, 120))
    angle = rng.uniform(0, np.pi) * rng.integers(2)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    wave = np.sin(x * cos + y * sin)
    if rng.random() < 0.5:
        wave *= np.sin(y * cos - x * sin)
    bands: FloatArray = np.tanh(log_uniform(rng, 1, 20) * (wave - rng.uniform(0, 0.7)))
    return bands.T if rng.random() < 0.5 else bands


def _print(rng: np.random.Generator, size: int) -> FloatArray:
    page = np.zeros((size, size), np.float32)
    for _ in range(int(log_uniform(rng, 8, 200) * (size / 384) ** 2) + 2):
        corners = rng.uniform(0, size, 2) + rng.normal(0, log_uniform(rng, 4, 60), (4, 2))
        outline, ink = [corners.astype(np.int32)], (rng.normal(),)
        if rng.random() < 0.5:
            cv2.fillPoly(page, outline, ink)
        else:
            cv2.polylines(page, outline, False, ink, int(rng.integers(1, 7)))
    return page


def random_albedo(rng: np.random.Generator, size: int, colour: FloatArray) -> FloatArray:
    """Linear RGB reflectance round `colour`, (size, size, 3): fine grain and maybe a pattern."""
    contrast = log_uniform(rng, 0.006, 0.4)
    layers = [(_fractal(rng, size), contrast)]
    if rng.random() < 0.7:
        pattern = (_patches, _speckles, _speckles, _veins, _stripes, _print)[rng.integers(6)]
        layers.append((pattern(rng, size), log_uniform(rng, contrast / 2, 0.8)))
    patterns = cv2.merge([(p - p.mean()) * (strength / (p.std() + 1e-3)) for p, strength in layers])
    tints = 1 + log_uniform(rng, 0.03, 1) * rng.standard_normal((3, len(layers)))
    variation = np.clip(cv2.transform(patterns, tints), -3, 1.5)
    return np.asarray(np.exp(variation) * colour.astype(np.float32), np.float32)
