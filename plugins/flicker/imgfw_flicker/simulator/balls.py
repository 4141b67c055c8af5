"""Glossy balls in front of a patterned wall, seen from far away. Lengths are in image heights."""

import colorsys
from dataclasses import dataclass

import numpy as np

from imgfw_sdk.arrays import FloatArray

PENUMBRA = 0.06  # Radians that a lamp spans, which blurs shadows.
FRESNEL = 0.04  # What plastic and paint mirror when seen head on.


@dataclass(frozen=True)
class Ball:
    """It touches the wall behind `centre`, (x, y). With no `roughness` it is matte."""

    centre: FloatArray
    radius: float
    colour: FloatArray
    roughness: float | None


@dataclass(frozen=True)
class Surfaces:
    """What each pixel sees: `points`, `normals` and `reflectance`, (H, W, 3); `roughness`, (H, W), 0 if matte."""

    points: FloatArray
    normals: FloatArray
    reflectance: FloatArray
    roughness: FloatArray


def random_balls(random: np.random.Generator, hues: int, roughness: tuple[float, float] | None) -> list[Ball]:
    """Six balls in two rows, of as many hues as `hues`."""
    first, balls = random.random(), []
    for index, slot in enumerate(random.permutation(6)):
        centre = np.array([(slot % 3 - 1) * 0.32, (slot // 3 - 0.5) * 0.44]) + random.uniform(-1, 1, 2) * (0.01, 0.07)
        colour = colorsys.hsv_to_rgb((first + index % hues / hues) % 1, *random.uniform((0.55, 0.5), (0.85, 0.8)))
        gloss = random.uniform(*roughness) if roughness else None
        balls.append(Ball(centre, random.uniform(0.11, 0.15), np.array(colour), gloss))
    return balls


def tiled_wall(random: np.random.Generator, height: int, width: int) -> FloatArray:
    """The reflectance of pale tiles with a fine grain, (H, W, 3)."""
    import cv2

    rows = 9
    columns = -(-rows * width // height)
    tiles = random.uniform(0.3, 0.55, (rows, columns, 1)) * random.uniform(0.8, 1.2, (rows, columns, 3))
    grain = cv2.resize(random.normal(1, 0.05, (5 * rows, 5 * columns)), (width, height), interpolation=cv2.INTER_CUBIC)
    wall = cv2.resize(tiles, (width, height), interpolation=cv2.INTER_NEAREST) * grain[..., None]
    return np.asarray(cv2.GaussianBlur(wall, (0, 0), 0.7), np.float32)


def visible_surfaces(wall: FloatArray, balls: list[Ball]) -> Surfaces:
    """The wall, with each ball drawn over those before it."""
    height, width, _ = wall.shape
    y, x = (np.indices((height, width)) - np.array([height - 1, width - 1])[:, None, None] / 2) / height
    points = np.stack([x, y, 0 * x], 2).astype(np.float32)
    normals, reflectance, roughness = np.zeros_like(wall), wall.copy(), np.zeros((height, width), np.float32)
    normals[..., 2] = 1
    for ball in balls:
        across, down = (x - ball.centre[0]) / ball.radius, (y - ball.centre[1]) / ball.radius
        inside = across**2 + down**2 < 1
        across, down = across[inside], down[inside]
        normals[inside] = np.stack([across, down, np.sqrt(1 - across**2 - down**2)], 1)
        points[inside, 2] = ball.radius * (1 + normals[inside, 2])
        stripes = 0.88 + 0.12 * np.tanh(4 * np.sin(7 * across + 4 * down))
        reflectance[inside], roughness[inside] = stripes[:, None] * ball.colour, ball.roughness or 0
    return Surfaces(points, normals, reflectance, roughness)


def _dot(first: FloatArray, second: FloatArray) -> FloatArray:
    return np.asarray(np.einsum("...i,...i", first, second))


def unshadowed(points: FloatArray, towards: FloatArray, balls: list[Ball]) -> FloatArray:
    """How much of a lamp in the direction `towards` each point sees past the balls, from 0 to 1."""
    seen = np.ones(points.shape[:2], np.float32)
    for ball in balls:
        offset = np.array([*ball.centre, ball.radius], np.float32) - points
        along, squared = _dot(offset, towards), _dot(offset, offset)
        clearance = np.sqrt(np.maximum(squared - along**2, 0)) - ball.radius
        in_the_way = (along > 0) & (squared > 1.01 * ball.radius**2)
        seen *= np.where(in_the_way, np.clip(0.5 + clearance / (PENUMBRA * np.abs(along) + 1e-3), 0, 1), 1)
    return seen


def gloss(surfaces: Surfaces, towards: FloatArray) -> FloatArray:
    """π times the GGX reflectance (Walter et al., 2007) with Kelemen's visibility, so that matte white would be 1."""
    half = towards + np.array([0, 0, 1], np.float32)
    squared = _dot(half, half)
    facing, width = _dot(surfaces.normals, half) ** 2 / squared, surfaces.roughness**2
    return np.asarray(FRESNEL * width / np.maximum(facing * (width - 1) + 1, 1e-6) ** 2 / squared)


def room_light(surfaces: Surfaces, fill: float) -> FloatArray:
    """What a white room sends back of a lamp's light: `fill` of it on the wall, and half of that sideways."""
    return fill * (1 + surfaces.normals[..., 2]) / 2


def shading(surfaces: Surfaces, balls: list[Ball], place: FloatArray, fill: float) -> tuple[FloatArray, FloatArray]:
    """The diffuse and specular shading, (H, W), by a lamp at `place`, whose light falls off with distance."""
    towards = place.astype(np.float32) - surfaces.points
    squared = _dot(towards, towards)
    towards /= np.sqrt(squared)[..., None]
    irradiance = np.maximum(_dot(surfaces.normals, towards), 0) * float(place @ place) / squared
    diffuse = irradiance * unshadowed(surfaces.points, towards, balls)
    return diffuse + room_light(surfaces, fill), diffuse * gloss(surfaces, towards)
