"""A capture's pixels in memory: one channel of each, inside the mask."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from imgfw_sdk import Frames, InputError, Mask, in_threads
from imgfw_sdk.arrays import Array, BoolArray, FloatArray
from imgfw_sdk.transfer import decoded
from imgfw_sdk.types.maps import require_same_size

COLOUR_FRAMES = 8
SAMPLE = 2000


def spread_evenly(count: int) -> slice:
    """About SAMPLE of `count` pixels."""
    return slice(None, None, max(1, count // SAMPLE) | 1)


def box_of(mask: BoolArray, margin: int = 0) -> tuple[slice, slice]:
    """The rows and columns that `mask` spans, and a `margin` round them."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.s_[max(0, top - margin) : top + height + margin, max(0, left - margin) : left + width + margin]


def places_of(pixels: Array, frames: Frames) -> Tensor:
    """Where pixels of these flat indices lie, (3, P, 1): from the uncropped image's middle, in its widths."""
    (height, width, _), window = frames.shape, frames.window
    rows, columns = np.divmod(pixels, width)
    x = window.left + (columns + 0.5) * window.width / width - window.whole_width / 2
    y = window.whole_height / 2 - window.top - (rows + 0.5) * window.height / height
    return torch.from_numpy(np.stack([x, y, 0 * x]) / window.whole_width).float()[..., None]


def _tints(colours: FloatArray) -> FloatArray:
    """Each lamp's colour beside the usual one, (L, C), from linear pixels, (L, P, C)."""
    total = colours.sum(2, keepdims=True)
    logs = np.log((colours + 0.01 * total + 1e-9) / (total + 1e-9))
    change, tints = logs - np.median(logs, 0), np.zeros(colours.shape[::2], np.float32)
    for index, level in enumerate(total[..., 0]):  # Shadows show the room's colour, and not the lamp's.
        tints[index] = np.median(change[index, level >= np.median(level)], 0)
    return np.asarray(np.exp(tints - tints.mean(1, keepdims=True)))


class Samples:
    """Each pixel's strongest channel in every frame, at the stored depth: colour adds little, and misleads.

    `inside` has the pixels' flat indices, `colour` their colours, and `strengths`, (L, C), what each frame is
    divided by: the lamps' `intensities` if known, or else their colours.
    """

    def __init__(self, frames: Frames, mask: Mask | None, intensities: FloatArray | None) -> None:
        height, width, channels = frames.shape
        if mask:
            require_same_size(mask=mask.values, photograph=np.broadcast_to(0, (height, width)))
        self.frames, self.mask = frames, mask.values if mask else np.ones((height, width), bool)
        self.inside = np.flatnonzero(self.mask)
        given = np.ones((len(frames), 3)) if intensities is None else intensities / intensities.mean()
        self.strengths = (given if channels == 3 else given.mean(1, keepdims=True)).astype(np.float32)

        def stored(index: int) -> Array:
            pixels = frames[index].reshape(-1, channels)
            pixels = pixels.take(self.inside, 0) if mask else pixels
            return np.nan_to_num(pixels, posinf=0, neginf=0).clip(min=0) if pixels.dtype.kind == "f" else pixels

        self.colour = self._typical_colour(stored)
        if not self.colour.any():
            raise InputError("The photographs are black, or the mask is empty.")
        self._channel = self.colour.argmax(1).astype(np.uint8)
        self.colour /= self.colour.max(1, keepdims=True) + 1e-12
        picks = np.arange(len(self.inside)) * channels + self._channel
        self._values = np.empty((len(frames), len(self.inside)), frames.dtype)

        def keep(index: int) -> Array:
            pixels = stored(index)
            self._values[index] = pixels.take(picks)
            return decoded(pixels[spread_evenly(len(pixels))], frames.encoding)

        colours = np.stack(list(in_threads(keep, range(len(frames)), "Reading images")))
        if intensities is None:
            self.strengths = _tints(colours)

    def _typical_colour(self, stored: Callable[[int], Array]) -> FloatArray:
        """The sum of a few frames, less the brightest, in which a highlight would show the lamp's colour."""
        chosen = np.unique(np.linspace(0, len(self.frames) - 1, COLOUR_FRAMES).astype(int)).tolist()
        total, brightest = np.zeros((2, len(self.inside), self.strengths.shape[1]), np.float32)
        for index, values in zip(chosen, in_threads(stored, chosen, "Reading colours"), strict=True):
            light = decoded(values, self.frames.encoding)
            light /= self.strengths[index]
            total += light
            np.maximum(brightest, light, out=brightest)
        brightest *= -0.99
        return np.asarray(total + brightest)

    def brightness(self, pixels: slice | Array, frames: Sequence[int]) -> Tensor:
        """Linear light over `strengths`, (P, L), at some of the pixels inside."""
        light = decoded(cv2.transpose(self._values[:, pixels][frames]), self.frames.encoding)
        return torch.from_numpy(light / self.strengths[frames].T.take(self._channel[pixels], 0))

    def places(self, pixels: slice | Array) -> Tensor:
        """Where some of the pixels inside lie."""
        return places_of(self.inside[pixels], self.frames)

    def numbers(self) -> Array:
        """Each pixel's place among those inside, (H, W); −1 outside."""
        numbers = np.full(self.mask.shape, -1, np.int32)
        numbers[self.mask] = np.arange(len(self.inside), dtype=np.int32)
        return numbers

    def small_copy(self, frames: Sequence[int], most_pixels: int) -> tuple[FloatArray, BoolArray]:
        """The brightness, (L, h, w), and the mask, cut to the box and shrunk to about `most_pixels` inside."""
        mask, scale = self.mask[box_of(self.mask)], min(1, math.sqrt(most_pixels / len(self.inside)))
        size = [max(1, round(side * scale)) for side in mask.shape[::-1]]
        cover = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        inside = cover >= cover.max() / 2

        def shrunk(index: int) -> FloatArray:
            image = np.zeros(mask.shape, np.float32)
            image[mask] = decoded(self._values[index], self.frames.encoding) / self.strengths[index][self._channel]
            return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA) * inside / (cover + 1e-6))

        return np.stack(list(in_threads(shrunk, frames, "Shrinking images"))), inside
