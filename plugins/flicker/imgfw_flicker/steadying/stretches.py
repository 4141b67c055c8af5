"""A long clip, steadied stretch by stretch. Frames are only multiplied by gains, never mixed, so nothing ghosts."""

import threading
from typing import Any

import numpy as np

from imgfw_flicker.steadying.gains import Stretch, flicker_logarithms
from imgfw_flicker.steadying.motion import flow_between
from imgfw_flicker.steadying.pixels import brightened, small_light
from imgfw_flicker.steadying.timing import FEWEST_FRAMES, flicker_frequency, strip_signals, unbroken_parts
from imgfw_flicker.windows import lapses, middle
from imgfw_sdk import Frames, Image, InputError, in_threads
from imgfw_sdk.arrays import FloatArray

SHORTEST, LONGEST = 48, 300  # Frames in a stretch, which should hold PERIODS of the flicker as the frames show it.
PERIODS = 3.2
LONGER_SIDE = 8  # Beside a break, a fit counts by this power of its length: that from a longer run is far surer.


class Steadier:
    """Makes the frames of a clip without their flicker, when asked. They are quickest to get in order."""

    def __init__(self, frames: Frames) -> None:
        if len(frames) < FEWEST_FRAMES:
            raise InputError(f"Too few frames: steadying takes {FEWEST_FRAMES}, but the clip has {len(frames)}.")
        self._frames = frames
        self._forget()
        for length in (SHORTEST, LONGEST):
            signals = strip_signals(steps := self._read(middle(len(frames), length)).steps())
            part = max(unbroken_parts(steps, signals), key=len)
            frequency = flicker_frequency(signals[part.start : part.stop - 1])
            if len(frames) <= length or (frequency and frequency * len(part) > PERIODS):
                break
        length = min(len(frames), int(np.clip(PERIODS / frequency, SHORTEST, LONGEST)) if frequency else SHORTEST)
        count = 1 + -(-2 * (len(frames) - length) // length)
        self._stretches = [range(n, n + length) for n in np.linspace(0, len(frames) - length, count, dtype=int)]
        fits = (found for each in self._stretches for found in self._flicker_in(each).values())
        if frequency is None and all(found is None for found in fits):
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
        return self._small[index] if index in self._small else small_light(self._frames.image(index))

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
        return image if total is None else brightened(image, total / -weights)
