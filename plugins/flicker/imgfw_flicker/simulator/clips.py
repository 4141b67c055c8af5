"""A scene, lamps and a camera, put together."""

from dataclasses import replace

import numpy as np

from imgfw_flicker.simulator import camera
from imgfw_flicker.simulator.balls import Ball, random_balls, shading, tiled_wall, visible_surfaces
from imgfw_flicker.simulator.lamps import exposed, random_lamps
from imgfw_flicker.simulator.settings import Settings
from imgfw_flicker.types import Truth
from imgfw_sdk import Image, Mask, Normals
from imgfw_sdk.arrays import FloatArray

BRIGHT = 0.55  # Where the mean image's 99th percentile is exposed, which leaves room for the flicker's peaks.


class Simulation:
    """One clip. Each frame is made when asked for, and is the same each time."""

    def __init__(self, settings: Settings) -> None:
        random = np.random.default_rng(settings.seed)
        self._settings = settings
        self._lamps = random_lamps(random, settings)
        self._balls = random_balls(random, settings.hues, settings.roughness)
        self._wall = tiled_wall(random, settings.height, settings.width or settings.height)
        self._gain = 1.0
        self._gain = BRIGHT / float(np.percentile(self._parts(self._balls).lights.sum(0), 99))
        self.truth = self._parts(self._balls)
        self._still_lights = self.truth.lights

    def _profiles(self, seconds: FloatArray) -> FloatArray:
        """Each lamp's light in exposures that begin at `seconds`, (len(seconds), N)."""
        hertz = 2 * self._settings.mains_hz
        length = hertz * min(self._settings.exposure_ms / 1000, 1 / self._settings.rate)
        return np.stack([exposed(lamp.wave, hertz * seconds, length) for lamp in self._lamps], 1)

    def _parts(self, balls: list[Ball]) -> Truth:
        surfaces = visible_surfaces(self._wall, balls)
        shadings = [shading(surfaces, balls, lamp.place, self._settings.fill) for lamp in self._lamps]
        diffuse, specular = self._gain * np.stack(shadings, 1)
        colours = np.array([lamp.colour for lamp in self._lamps], np.float32)
        profiles = self._profiles(np.arange(self._settings.frames) / self._settings.rate)
        return Truth(colours, surfaces.reflectance, diffuse, specular, profiles)

    def _lights_at(self, index: int) -> FloatArray:
        """The lamps' images, (N, H, W, 3), with the moving ball where it is in that frame."""
        if not self._settings.motion:
            return self._still_lights
        across = self._settings.motion * (index / self._settings.frames - 0.5)
        mover = replace(self._balls[0], centre=np.array([across, 0.0]))
        return self._parts([*self._balls, mover]).lights

    def shape(self) -> tuple[Normals, Mask]:
        """The normals of all that stands still, and where the balls are."""
        surfaces = visible_surfaces(self._wall, self._balls)
        return Normals(surfaces.normals * np.array([1, -1, 1], np.float32)), Mask(surfaces.points[..., 2] > 0)

    def steady_frame(self, index: int) -> Image:
        """What a still camera would record without flicker or noise."""
        return camera.recorded(self._lights_at(index).sum(0), self._settings.bits, self._settings.encoding)

    def frame(self, index: int) -> Image:
        """What the camera records."""
        settings, random = self._settings, np.random.default_rng([self._settings.seed, index, 1])
        strengths = self._profiles(camera.row_times(index, settings.rate, settings.readout_ms / 1000, settings.height))
        light = np.einsum("nhwc,hn->hwc", self._lights_at(index), strengths.astype(np.float32))
        if settings.shake_px:
            light = camera.shaken(light, random, settings.shake_px)
        return camera.recorded(camera.with_noise(light, random, settings.electrons), settings.bits, settings.encoding)
