"""Views and exact disparity of a layered scene."""

from dataclasses import dataclass

import cv2
import numpy as np

from imgfw_lightfield.simulator.scenes import OVERSAMPLING, Layer, oversampled
from imgfw_sdk.arrays import Array, FloatArray, quantised
from imgfw_sdk.textures import log_uniform
from imgfw_sdk.transfer import linear_to_srgb

NEWTON_STEPS = 3  # One is exact on a plane; the others follow bumps and rims.


def true_disparity(layers: list[Layer]) -> FloatArray:
    """The centre view's disparity, (S, S): the median over each pixel, as in the benchmark."""
    fields = [np.where(each.outline, oversampled(each.disparity), -np.inf) for each in layers]
    nearest = np.max(fields, axis=0).astype(np.float32)
    return np.array(cv2.medianBlur(nearest, OVERSAMPLING)[1::OVERSAMPLING, 1::OVERSAMPLING], np.float32)


def _sample(image: Array, x: Array, y: Array) -> Array:
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


class Renderer:
    """Renders a scene in linear light from any viewpoint, through a Gaussian pixel of `blur` px.

    Each layer is filtered once, with premultiplied alpha. A view then needs one ray a pixel.
    """

    def __init__(self, layers: list[Layer], blur: float) -> None:
        self._layers = layers
        self._colours = []
        for layer in layers:
            alpha = layer.outline.astype(np.float32)
            rgba = cv2.merge([layer.radiance * alpha[..., None], alpha])
            self._colours.append(cv2.GaussianBlur(rgba, (0, 0), blur * OVERSAMPLING))
        self._slopes = [np.gradient(layer.disparity) for layer in layers]
        self._y, self._x = np.indices(layers[0].disparity.shape, dtype=np.float32)

    def _hit(self, index: int, right: float, down: float) -> Array:
        """The disparity at which each of a view's rays meets a layer."""
        field, (slope_y, slope_x) = self._layers[index].disparity, self._slopes[index]
        gain = 1 / np.maximum(1 - slope_x * right - slope_y * down, 0.4)
        hit = field * gain
        for _ in range(NEWTON_STEPS):
            x, y = self._x + hit * right, self._y + hit * down
            hit += (_sample(field, x, y) - hit) * _sample(gain, x, y)
        return np.asarray(hit)

    def view(self, right: float, down: float) -> FloatArray:
        """Linear RGB, (S, S, 3), from `right` and `down` view spacings off the centre."""
        picture = np.zeros((*self._x.shape, 4), np.float32)
        front = np.full(self._x.shape, -np.inf, np.float32)
        for index, layer in enumerate(self._layers):
            hit = self._hit(index, right, down)
            x, y = self._x + hit * right, self._y + hit * down
            rgba = _sample(self._colours[index], OVERSAMPLING * x + 1, OVERSAMPLING * y + 1)
            # A ramp, not a step, so that the line where two surfaces cross is not jagged.
            visible = np.clip((hit - front) * 25 + 0.5, 0, 1)
            alpha = rgba[..., 3] * visible
            picture *= cv2.merge([1 - alpha] * 4)
            picture += rgba * cv2.merge([visible] * 4)
            if layer.gloss:
                gloss = sum(_sample(g.light, x - g.depth * right, y - g.depth * down) for g in layer.gloss)
                picture += cv2.merge([gloss * alpha] * 4)
            np.copyto(front, hit, where=alpha > 0.5)
        return np.ascontiguousarray(picture[..., :3])


@dataclass(frozen=True)
class Sensor:
    """How views are recorded. Noise is the deviation in 8-bit levels at mid grey."""

    noise: float = 0.5
    noise_in_colour: float = 0.5
    noise_blur: float = 0.0
    gain_spread: float = 0.0
    grey: bool = False

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Sensor":
        """Mostly clean, like a renderer or a gantry; at times noisy, like a lenslet camera."""
        poor = rng.random() < 0.2
        return cls(
            noise=log_uniform(rng, 1, 8) if poor else log_uniform(rng, 0.08, 1.2),
            noise_in_colour=rng.random(),
            noise_blur=rng.uniform(0.4, 1) if poor and rng.random() < 0.5 else 0,
            gain_spread=log_uniform(rng, 0.002, 0.02) if poor else 0,
            grey=rng.random() < 0.07,
        )

    def record(self, light: FloatArray, rng: np.random.Generator) -> Array:
        """8-bit sRGB, (S, S, 3), of linear light."""
        values = linear_to_srgb(light * (1 + self.gain_spread * rng.normal()))
        draws = rng.standard_normal((*light.shape[:2], 4), dtype=np.float32)
        if self.noise_blur:
            draws = np.asarray(2 * cv2.GaussianBlur(draws, (0, 0), self.noise_blur), np.float32)
        own, shared = np.sqrt(self.noise_in_colour), np.sqrt(1 - self.noise_in_colour)
        noise = cv2.transform(draws, np.hstack([own * np.eye(3), np.full((3, 1), shared)]))
        values += noise * (self.noise / 255) * (0.5 + values)
        if self.grey:
            values[:] = values[..., 1:2]
        return quantised(values, 8)
