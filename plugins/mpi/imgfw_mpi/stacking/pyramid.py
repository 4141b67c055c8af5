"""The sharpest detail of a stack at each scale, gathered one frame at a time (Burt and Adelson, 1983)."""

import functools
import math
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from imgfw_sdk import Frames, Image, in_threads, thread_count
from imgfw_sdk.arrays import Array, FloatArray
from imgfw_sdk.pyramids import doubled, halved, without_gaps
from imgfw_sdk.transfer import decoded

FEWEST_LEVELS = 5
COARSEST_SIDE = 48  # Larger images get more levels, since their blurs are wider.
ENERGY_BLUR = 2  # With none, noise decides between the frames.
STRIP = 96  # Rows at a time, which stay in the cache.
HALO, NOISE_HALO = 10, 18  # The rows round a strip that the filters of the energy and of the noise reach.
AHEAD = 3  # Frames that are decoded while one is added.
NOISE_MARGIN = 1.7  # The highest of several noisy energies, over the lowest.


def _strip(top: int, halo: int) -> tuple[slice, slice, slice]:
    """The rows from `top`; those with a `halo` round them; and where the first lie in the second."""
    start = max(0, top - halo)
    return slice(top, top + STRIP), slice(start, top + STRIP + halo), slice(top - start, top - start + STRIP)


def band_of(level: FloatArray, smaller: FloatArray) -> FloatArray:
    """What a level of a Gaussian pyramid holds beyond the next."""
    band = doubled(smaller, level.shape)
    return np.subtract(level, band, out=band)


class Level:
    """At each pixel, the `band` of the frame with the most `energy` there, and the `lowest` energy of any frame.

    A detailed level has that frame's `light` too, and `moments`: the sums of 1, place and place² over the frames,
    weighted by a high power of the energy. The finest level has no light, and keeps every second moment.
    """

    def __init__(self, shape: tuple[int, ...], is_finest: bool, is_detailed: bool) -> None:
        self.band, self.energy = np.zeros(shape, np.float32), np.full(shape[:2], -1, np.float32)
        self.lowest, self.every = np.full_like(self.energy, np.inf), 1 + is_finest
        self.light = np.zeros_like(self.band) if is_detailed and not is_finest else None
        self.moments = np.zeros((3 * is_detailed, *self.energy[:: self.every, :: self.every].shape), np.float32)

    def offer(self, rows: slice, band: FloatArray, energy: FloatArray, light: FloatArray, place: float) -> None:
        """Keep a frame's values in `rows` wherever they have more energy."""
        wins = (energy > self.energy[rows]).view(np.uint8)
        cv2.copyTo(band, wins, self.band[rows])
        np.maximum(self.energy[rows], energy, out=self.energy[rows])
        np.minimum(self.lowest[rows], energy, out=self.lowest[rows])
        if self.light is not None:
            cv2.copyTo(light, wins, self.light[rows])
        if not math.isnan(place):
            weight = peak_weight(energy[:: self.every, :: self.every])
            for power, total in enumerate(self.moments[:, rows.start // self.every : rows.stop // self.every]):
                total += weight * place**power


def peak_weight(energy: FloatArray) -> FloatArray:
    """The fourth power, scaled to stay inside float32 from rounding noise to bright light."""
    return np.asarray(np.square(np.square(1e3 * energy.clip(1e-10, 1e4))))


class Pyramid:
    """What fusion needs of a stack, in linear light. Its memory does not depend on the number of frames.

    `places` order the frames by focus, from 0 to 1, with NaN for those that are to say nothing of depth.
    With them, the levels are detailed enough for the network.
    """

    def __init__(self, frames: Frames, places: FloatArray | None = None) -> None:
        shape, self.encoding, self.levels = frames.shape, frames.encoding, list[Level]()
        self.mean = np.zeros(shape, np.float32)
        while len(self.levels) < FEWEST_LEVELS or min(shape[:2]) > COARSEST_SIDE:
            self.levels.append(Level(shape, not self.levels, places is not None))
            shape = (-(-shape[0] // 2), -(-shape[1] // 2), shape[2])
        smaller = [np.empty_like(each.band) for each in self.levels[1:]] + [np.empty(shape, np.float32)]
        # A gap that is filled smoothly offers no detail.
        whole = in_threads(lambda index: without_gaps(frames[index]), range(len(frames)), "Fusing", AHEAD)
        with ThreadPoolExecutor(thread_count()) as workers:
            for index, pixels in enumerate(whole):
                if index == 0:
                    self.darkest, self.brightest = pixels.copy(), pixels.copy()
                place = math.nan if places is None else float(places[index])
                for level, source, target in zip(self.levels, [pixels, *smaller], smaller, strict=False):
                    add = functools.partial(self._add_strip, level, source, target, place)
                    list(workers.map(add, range(0, len(source), STRIP)))
        self.mean *= 1 / len(frames)

    def _add_strip(self, level: Level, source: Array, target: FloatArray, place: float, top: int) -> None:
        rows, wide, own = _strip(top, HALO)
        light = source[wide]
        if level is self.levels[0]:
            np.minimum(self.darkest[rows], light[own], out=self.darkest[rows])
            np.maximum(self.brightest[rows], light[own], out=self.brightest[rows])
            light = decoded(light, self.encoding)
            self.mean[rows] += light[own]
        smaller = halved(light)
        target[top // 2 : (top + STRIP) // 2] = smaller[own.start // 2 : own.stop // 2]
        band = band_of(light, smaller)
        energy = cv2.transform(band * band, np.ones((1, band.shape[2])))
        energy = cv2.GaussianBlur(energy, (13, 13), ENERGY_BLUR)
        level.offer(rows, band[own], np.asarray(energy[own]), light[own], place)

    def fused(self) -> tuple[list[FloatArray], list[FloatArray]]:
        """The Gaussian pyramids of the sharp image and of the mean image, from the finest level. Call it once."""
        means = [self.mean]
        for _ in self.levels:
            means.append(halved(means[-1]))
        sharp = [means[-1]]
        for level in self.levels[::-1]:  # Each band becomes its level of the sharp image, which saves memory.
            add = functools.partial(self._add_coarser, level, sharp[0], means[1])
            list(in_threads(add, range(0, len(level.band), STRIP), "Summing"))
            sharp.insert(0, level.band)
        return sharp, means

    def _add_coarser(self, level: Level, coarser: FloatArray, half_mean: FloatArray, top: int) -> None:
        rows, wide, own = _strip(top, NOISE_HALO)
        band, halves = level.band[rows], slice(wide.start // 2, wide.stop // 2)
        if level is self.levels[0]:
            # Where no frame has more than noise, the mean of all is the cleanest.
            noise = cv2.GaussianBlur(cv2.erode(level.lowest[wide], np.ones((5, 5), np.uint8)), (0, 0), 4)[own]
            share = np.minimum(1, NOISE_MARGIN * noise / (level.energy[rows] + 1e-20)) ** 2
            band += (band_of(self.mean[wide], half_mean[halves])[own] - band) * share[..., None]
        band += doubled(coarser[halves], level.energy[wide].shape)[own]

    def stored(self, light: FloatArray, box: tuple[slice, slice], like: Image) -> Array:
        """The fused `light` of a `box`, stored `like` a frame, and within the range that the frames show there.

        Halos lie beyond that range.
        """
        pixels = like.with_light(light).pixels.astype(self.darkest.dtype, copy=False)
        return np.asarray(np.minimum(np.maximum(pixels, self.darkest[box]), self.brightest[box]))
