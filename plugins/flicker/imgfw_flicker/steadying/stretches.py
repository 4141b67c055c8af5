"""A long clip, steadied stretch by stretch. Frames are only multiplied by gains, never mixed, so nothing ghosts."""

import threading
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from imgfw_flicker.light import strips
from imgfw_flicker.steadying.gains import Stretch, flicker_logarithms
from imgfw_flicker.steadying.motion import flow_between
from imgfw_flicker.steadying.timing import FEWEST_FRAMES, flicker_frequency, strip_signals
from imgfw_flicker.windows import lapses, middle
from imgfw_sdk import Frames, Image, InputError, in_threads
from imgfw_sdk.arrays import FloatArray, unit_range, white_level
from imgfw_sdk.pictures import fitted
from imgfw_sdk.transfer import Encoding

SIDE = 240  # Gains are found on copies of this size.
SHORTEST, LONGEST = 48, 300  # Frames in a stretch, which should hold PERIODS of the flicker as the frames show it.
PERIODS = 3.2
LONGER_SIDE = 8  # Beside a break, a fit counts by this power of its length: that from a longer run is far surer.
DEPTHS = {1: cv2.CV_8U, 2: cv2.CV_16U, 4: cv2.CV_32F}  # By bytes a value.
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
    gain = cv2.resize(np.exp(logarithm / power), pixels.shape[1::-1]).reshape(len(pixels), -1)
    stored, result = pixels.reshape(gain.shape), np.empty(gain.shape, pixels.dtype)
    for rows in strips(pixels):
        values = np.add(stored[rows], offset * white, dtype=np.float32)
        values *= gain[rows]
        # OpenCV rounds and clips as it converts.
        result[rows] = cv2.addWeighted(values, 1, values, 0, -offset * white, dtype=DEPTHS[pixels.itemsize])
    return replace(image, pixels=result.reshape(pixels.shape))


class Steadier:
    """Makes the frames of a clip without their flicker, when asked. They are quickest to get in order."""

    def __init__(self, frames: Frames) -> None:
        if len(frames) < FEWEST_FRAMES:
            raise InputError(f"Too few frames: steadying takes {FEWEST_FRAMES}, but the clip has {len(frames)}.")
        self._frames = frames
        self._forget()
        for length in (SHORTEST, LONGEST):
            frequency = flicker_frequency(strip_signals(self._read(middle(len(frames), length)).steps()))
            if len(frames) <= length or (frequency and frequency * length > PERIODS):
                break
        length = min(len(frames), int(np.clip(PERIODS / frequency, SHORTEST, LONGEST)) if frequency else SHORTEST)
        count = 1 + -(-2 * (len(frames) - length) // length)
        self._stretches = [
            range(each, each + length) for each in np.linspace(0, len(frames) - length, count, dtype=int)
        ]
        if frequency is None and all(
            found is None for each in self._stretches for found in self._flicker_in(each).values()
        ):
            raise InputError("No flicker: the light does not change regularly, so there is nothing to take out.")

    def _forget(self) -> None:
        self._small: dict[int, FloatArray] = {}
        self._flows: dict[int, FloatArray] = {}
        self._flicker: dict[range, dict[range, FloatArray | None]] = {}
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

    def _flicker_in(self, frames: range) -> dict[range, FloatArray | None]:
        if frames in (kept := self._flicker):
            return kept[frames]
        with self._lock:
            if frames not in self._flicker:
                newest = dict(list(self._flicker.items())[-3:])
                self._flicker = newest | {frames: flicker_logarithms(self._read(frames))}
            return self._flicker[frames]

    def frame(self, index: int) -> Image:
        """One frame, stored as the clip's own are. The stretches that hold it are cross-faded."""
        total, weights = None, 0.0
        for stretch in (each for each in self._stretches if index in each):
            at = index - stretch.start
            part, found = next(each for each in self._flicker_in(stretch).items() if at in each[0])
            weight = min(at + 1, len(stretch) - at) * (len(part) / len(stretch)) ** LONGER_SIDE
            weights += weight
            if found is not None:
                total = weight * found[at - part.start] + (0 if total is None else total)
        image = self._frames.image(index)
        return image if total is None else _brightened(image, total / -weights)
