"""Lamps: where they stand, their colours, and how their light follows the mains."""

from dataclasses import dataclass

import numpy as np

from imgfw_flicker.simulator.settings import Settings
from imgfw_sdk.arrays import FloatArray

PHASES = np.arange(512) / 512
"""One period of flicker, which is half a period of the mains."""

COLOURS = np.array([(1, 0.68, 0.38), (0.55, 0.75, 1), (0.72, 1, 0.6), (1, 0.62, 0.85), (0.85, 0.92, 1)])
"""Tungsten, a cool LED, a fluorescent tube, a pink LED and daylight, as a camera set to daylight might see them."""


def rectified_wave() -> FloatArray:
    """An LED driven straight from the rectified mains: round tops and sharp dips."""
    return np.abs(np.sin(np.pi * PHASES))


def capacitor_wave() -> FloatArray:
    """An LED behind a capacitor, which charges quickly and drains slowly."""
    return np.interp(PHASES, (0, 0.3, 1), (0, 1, 0))


def filament_wave() -> FloatArray:
    """A filament, whose heat smooths all but the fundamental away."""
    return np.sin(np.pi * PHASES) ** 2


def dimmed_wave() -> FloatArray:
    """A lamp behind a dimmer that cuts off the first part of each half wave."""
    return rectified_wave() * np.clip((PHASES - 0.35) * 20, 0, 1)


WAVES = (rectified_wave, capacitor_wave, filament_wave, dimmed_wave)


def with_depth(wave: FloatArray, depth: float) -> FloatArray:
    """`wave`, from 0 to 1, raised so that (max − min) / (max + min) is `depth`, with a mean of 1."""
    light = 1 - depth + 2 * depth * wave
    return light / float(light.mean())


def exposed(wave: FloatArray, starts: FloatArray, length: float) -> FloatArray:
    """The mean of one period `wave` over exposures of `length` from each of `starts`, both in periods."""
    edges, gathered = np.linspace(0, 1, len(wave) + 1), np.r_[0, np.cumsum(wave)] / len(wave)

    def light_until(time: FloatArray) -> FloatArray:
        return np.asarray(np.floor(time) * gathered[-1] + np.interp(time % 1, edges, gathered))

    return (light_until(starts + length) - light_until(starts)) / length


@dataclass(frozen=True)
class Lamp:
    """`place` is in image heights from the middle of the wall, x right, y down and z towards the camera."""

    place: FloatArray
    colour: FloatArray
    wave: FloatArray


def random_lamps(random: np.random.Generator, settings: Settings) -> list[Lamp]:
    """Lamps that differ in place, colour, wave and phase; then a steady one, if asked for."""
    count, depth = settings.lamps, settings.percent_flicker / 100
    total = count + settings.steady_light
    turns = random.random() + (np.arange(total) + random.uniform(-0.15, 0.15, total)) / total
    phases = random.random() + (np.arange(total) + random.uniform(-0.2, 0.2, total)) / max(count, 3)
    kinds, lamps = random.permutation(len(WAVES)), []
    for index, (turn, phase) in enumerate(zip(turns, phases, strict=True)):
        slant = np.radians(random.uniform(*settings.slant))
        way = np.sin(slant) * np.exp(2j * np.pi * turn)
        flickers = index < count
        wave = with_depth(WAVES[kinds[index % len(WAVES)]](), flickers * depth * random.uniform(0.6, 1))
        colour = COLOURS[index if flickers else -1] * random.uniform(0.9, 1.1, 3)
        place = settings.distance * np.array([way.real, way.imag, np.cos(slant)])
        lamps.append(Lamp(place, colour / colour.mean(), np.roll(wave, round(phase * len(wave)))))
    return lamps
