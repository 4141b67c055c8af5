"""A medal-like relief under a dome of lamps."""

import functools

import cv2
import numpy as np
import torch

from imgfw_photometric.scene import Scene
from imgfw_photometric.simulator.materials import gloss, matte
from imgfw_photometric.simulator.shadows import unshadowed
from imgfw_photometric.vectors import dot
from imgfw_sdk import ComputedFrames, Image, LitImages, Mask, Normals
from imgfw_sdk.arrays import FloatArray, quantised

EXPOSURE = 0.5
SHADOW_STEPS, PENUMBRA = 24, 0.05


def dome_directions(count: int, lowest: float) -> FloatArray:
    """Lamps on an even spiral from overhead down to `lowest` degrees above the table, (N, 3)."""
    z = 1 - (1 - np.sin(np.radians(lowest))) * (np.arange(count) + 1) / count
    azimuth = np.arange(count) * np.pi * (3 - np.sqrt(5))
    across = np.sqrt(1 - z * z)
    return np.stack([across * np.cos(azimuth), across * np.sin(azimuth), z], 1).astype(np.float32)


def _relief(rng: np.random.Generator, size: int) -> FloatArray:
    """Heights in pixels: a rim round a rosette and some beads."""
    y, x = np.indices((size, size)) / size - 0.5
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    petals = 0.2 + 0.07 * np.cos(rng.integers(5, 9) * angle + rng.uniform(0, 7))
    rim = 0.02 * np.exp(-(((radius - 0.43) / 0.025) ** 2))
    heights = rim + 0.05 * np.sqrt(np.maximum(1 - (radius / petals) ** 2, 0))
    for turn in np.linspace(0, 2 * np.pi, rng.integers(12, 24), endpoint=False):
        bead = 0.025**2 - (x - 0.34 * np.cos(turn)) ** 2 - (y - 0.34 * np.sin(turn)) ** 2
        heights += 0.7 * np.sqrt(np.maximum(bead, 0))
    return np.asarray(cv2.GaussianBlur(heights * size, (0, 0), size / 200), np.float32)


def _unshadowed(heights: FloatArray, direction: FloatArray) -> FloatArray:
    """As `unshadowed`, in even steps as far as the longest shadow can reach."""
    reach = float(np.ptp(heights) * np.hypot(*direction[:2]) / direction[2] + 1) / len(heights)
    steps = np.linspace(1 / len(heights), min(reach, 0.48), SHADOW_STEPS).tolist()
    return unshadowed(torch.from_numpy(heights), torch.tensor(direction)[:, None], steps, PENUMBRA)[0].numpy()


def _photograph(
    heights: FloatArray,
    normals: FloatArray,
    albedo: FloatArray,
    directions: FloatArray,
    distance: float | None,
    seed: int,
    index: int,
) -> Image:
    size = len(heights)
    towards = torch.tensor(directions[index]).view(3, 1, 1)
    if distance:
        rows, columns = np.indices(heights.shape, np.float32) - (size - 1) / 2
        towards = towards - torch.tensor(np.stack([columns, -rows, heights])) / (distance * size)
    falloff = 1 / dot(towards, towards)
    facing, lights = torch.tensor(normals).permute(2, 0, 1), towards * falloff.sqrt()
    diffuse = (matte(facing, lights, torch.tensor(0.05), torch.tensor(0.1)) * falloff).numpy()
    shine = (0.04 * gloss(facing, lights, torch.tensor(0.2)) * falloff).numpy()
    lit = _unshadowed(heights, directions[index])
    light = EXPOSURE * (albedo * diffuse[..., None] + shine[..., None]) * lit[..., None]
    noise = np.random.default_rng([seed, index]).standard_normal(light.shape, np.float32)
    return Image(quantised(light + 0.005 * np.sqrt(light + 0.01) * noise, 16), "linear")


def simulated_scene(seed: int, size: int, lights: int, lowest: float, relief: float, distance: float | None) -> Scene:
    """A glossy medal with cast shadows. The lamps are `distance` image widths away, or far off."""
    rng = np.random.default_rng(seed)
    shape = _relief(rng, size)
    heights = relief * shape
    down, right = np.gradient(heights)
    normals = np.stack([-right, down, np.ones_like(down)], -1)
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    worn = np.clip(shape / (0.03 * size), 0, 1)[..., None]
    albedo = ((1 - worn) * (0.2, 0.42, 0.38) + worn * (0.85, 0.55, 0.22)).astype(np.float32)
    directions = dome_directions(lights, lowest)
    photograph = functools.partial(_photograph, heights, normals, albedo, directions, distance, seed)
    frames = ComputedFrames(photograph, lights)
    y, x = np.indices((size, size)) / size - 0.5
    return Scene(LitImages(frames, directions), Mask(np.hypot(x, y) < 0.48), Normals(normals))
