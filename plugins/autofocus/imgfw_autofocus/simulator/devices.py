"""What sets one camera apart from another. The field's x and y run from −1 to 1, and x is along the split."""

from typing import NamedTuple, TypeAlias

import numpy as np

from imgfw_sdk.arrays import FloatArray

Values: TypeAlias = float | FloatArray

PHONE_FRAME = 2016, 1512
DIM, BRIGHT = 10, 4000  # The phone's electrons at mid-grey, from a candlelit room to daylight.


class Device(NamedTuple):
    """One camera, or a batch of them if the fields are arrays. The defaults are those of the reference phone.

    That is a 4.4 mm f/1.8 lens over 2016×1512 pairs of half-pixels, with the field's effects as strong as on a Pixel.
    """

    blur: Values = 1.95
    """The blur's radius in pixels, for each dioptre of defocus."""
    split: Values = 0.97
    """How steeply each half-pixel favours its side of the pupil: the log of the gain over one radius."""
    split_fall_x: Values = 0.33
    """The share of `split` that is lost at the frame's sides."""
    split_fall_y: Values = 0.08
    lean: Values = 0.6
    """A ramp that both halves share, where the microlenses miss the chief ray."""
    stretch: Values = 0.15
    """How much longer than wide the blur is in a corner."""
    rim: Values = 0.3
    """The log of how much brighter the blur is at its rim."""
    edge: Values = 12.0
    """How sharply the blur ends."""
    curvature: Values = 0.5
    """How many dioptres nearer a corner is focused than the centre."""
    corner_light: Values = 0.33
    imbalance: Values = 0.17
    """The log of left over right at the centre."""
    imbalance_wave: Values = 0.15
    """How far that swings along the split."""
    softness: Values = 0.6
    """The deviation in pixels of the blur that is left in focus."""
    breathing: Values = 0.0045
    """How much the picture grows for each dioptre that the lens focuses nearer."""


def octaves(rng: np.random.Generator, low: float, high: float, size: int | tuple[int, ...]) -> FloatArray:
    """Numbers between `low` and `high`, each octave equally likely."""
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def random_devices(rng: np.random.Generator, count: int, blur: Values = 1.95) -> Device:
    """Cameras from phones to full-frame bodies, whose disparity is from a tenth to two thirds of the blur's radius."""

    def between(low: float, high: float) -> FloatArray:
        return rng.uniform(low, high, count)

    return Device(
        blur=blur,
        split=octaves(rng, 0.3, 1.6, count),
        split_fall_x=between(0.1, 0.6),
        split_fall_y=between(-0.05, 0.15),
        lean=between(-0.9, 0.9),
        stretch=between(-0.3, 0.25),
        rim=between(-1.2, 0.9),
        edge=octaves(rng, 6, 20, count),
        curvature=between(-0.3, 0.5),
        corner_light=between(0.3, 0.9),
        imbalance=between(-0.2, 0.2),
        imbalance_wave=between(-0.25, 0.25),
        softness=octaves(rng, 0.2, 1.2, count),
        breathing=between(0, 0.008),
    )
