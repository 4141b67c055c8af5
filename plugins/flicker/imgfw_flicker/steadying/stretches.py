"""A long clip, steadied stretch by stretch. Frames are only multiplied by gains, never mixed, so nothing ghosts."""

import threading
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from imgfw_flicker.light import lapses, middle, strips
from imgfw_flicker.steadying.gains import Stretch, flicker_frequency, flicker_logarithms
from imgfw_flicker.steadying.motion import flow_between
from imgfw_sdk import Frames, Image, InputError, in_threads
from imgfw_sdk.arrays import FloatArray, unit_range, white_level
from imgfw_sdk.pictures import fitted
from imgfw_sdk.transfer import Encoding

SIDE = 240  # Gains are found on copies of this size.
FEWEST_FRAMES = 8
SHORTEST, LONGEST = 48, 300  # Frames in a stretch, which should hold PERIODS of the flicker as the frames show it.
PERIODS = 3.2
DARK = 0.003  # Added to the light, so that noise in black is no flicker.


def _power_law(encoding: Encoding) -> tuple[float, float]:
    """The offset and the power that take stored values to light, up to a factor and but for the very darkest."""
    if encoding == "srgb":
        return 0.055, 2.4
    power = 1.0 if encoding == "linear" else encoding
    return DARK ** (1 / power), power


def _brightened(image: Image, logarithm: FloatArray) -> Image:
    """`image` with its light times a gain, of the small `logarithm`. Under a power law that needs no decoding."""
    (offset, power), pixels, white = _power_law(image.encoding), image.pixels, white_level(image.pixels)
    gain, result = np.atleast_3d(cv2.resize(np.exp(logarithm / power), pixels.shape[1::-1])), np.empty_like(pixels)
    for rows in strips(pixels):
        values = (pixels[rows] + np.float32(offset * white)) * gain[rows] - np.float32(offset * white)
        result[rows] = values if pixels.dtype.kind == "f" else np.clip(values + 0.5, 0, white)
    return replace(image, pixels=result)


class Steadier:
    """Makes the frames of a clip without their flicker, when asked. They are quickest to get in order."""

    def __init__(self, frames: Frames) -> None:
        if len(frames) < FEWEST_FRAMES:
            raise InputError(f"Too few frames: steadying takes {FEWEST_FRAMES}, but the clip has {len(frames)}.")
        self._frames = frames
        self._forget()
        for length in (SHORTEST, LONGEST):
            frequency = flicker_frequency(self._read(middle(len(frames), length)).steps())
            if len(frames) <= length or (frequency and frequency * length > PERIODS):
                break
        length = min(len(frames), int(np.clip(PERIODS / frequency, SHORTEST, LONGEST)) if frequency else SHORTEST)
        count = 1 + -(-2 * (len(frames) - length) // length)
        self._stretches = [
            range(each, each + length) for each in np.linspace(0, len(frames) - length, count, dtype=int)
        ]
        if frequency is None and all(self._flicker_in(each) is None for each in self._stretches):
            raise InputError("No flicker: the light does not change regularly, so there is nothing to take out.")

    def _forget(self) -> None:
        self._small: dict[int, FloatArray] = {}
        self._flows: dict[int, FloatArray] = {}
        self._flicker: dict[range, FloatArray | None] = {}
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {"_frames": self._frames, "_stretches": self._stretches}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state
        self._forget()

    def _small_frame(self, index: int) -> FloatArray:
        if index in self._small:
            return self._small[index]
        offset, power = _power_law(self._frames.encoding)
        # The last halving is in floats, which averages the rounding of the first away.
        values = fitted(unit_range(fitted(self._frames[index], 2 * SIDE)), SIDE)
        return np.asarray((np.nan_to_num(values, posinf=0).clip(0) + offset) ** power)

    def _flow(self, index: int) -> FloatArray:
        return self._flows[index] if index in self._flows else flow_between(self._small[index], self._small[index - 1])

    def _read(self, frames: range) -> Stretch:
        """What the last stretch had of these frames is not read again."""
        self._small = dict(zip(frames, in_threads(self._small_frame, frames, "Finding the flicker"), strict=True))
        odd = lapses(np.array([each.mean() for each in self._small.values()]))
        usual = np.array(frames)[~odd]
        for index in np.array(frames)[odd]:  # Its steps would drown the flicker's, so the nearest frame stands in.
            self._small[index] = self._small[usual[np.abs(usual - index).argmin()]]
        self._flows = dict(zip(frames[1:], in_threads(self._flow, frames[1:], "Following motion"), strict=True))
        return Stretch(np.log(np.stack(list(self._small.values()))), np.stack(list(self._flows.values())))

    def _flicker_in(self, frames: range) -> FloatArray | None:
        if frames in (kept := self._flicker):
            return kept[frames]
        with self._lock:
            if frames not in self._flicker:
                newest = dict(list(self._flicker.items())[-3:])
                self._flicker = newest | {frames: flicker_logarithms(self._read(frames))}
            return self._flicker[frames]

    def frame(self, index: int) -> Image:
        """One frame, stored as the clip's own are. The stretches that hold it are cross-faded."""
        stretches = [each for each in self._stretches if index in each]
        fades = [min(index - each.start + 1, each.stop - index) for each in stretches]
        flicker = [
            fade / sum(fades) * found[index - stretch.start]
            for stretch, fade in zip(stretches, fades, strict=True)
            if (found := self._flicker_in(stretch)) is not None
        ]
        image = self._frames.image(index)
        return _brightened(image, -np.sum(flicker, 0)) if flicker else image
