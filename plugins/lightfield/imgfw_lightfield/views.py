"""A light field's views as the estimators want them: in memory, planar, evenly exposed, in sRGB."""

from collections.abc import Iterable

import cv2
import numpy as np

from imgfw_lightfield.exposure import block_light, evened_light, is_too_dark, relative_gain
from imgfw_lightfield.grid import Offset, ring, star_views
from imgfw_sdk import InputError, LightField, in_threads, note
from imgfw_sdk.arrays import Array, quantised
from imgfw_sdk.transfer import linear_to_srgb

BRIGHT_BLOCK = 0.6  # Linear data has no agreed white; its brightest parts are brought to this.


class Views:
    """Loads views on demand, each (C, H, W) in uint8 or, if the source is deeper, int16."""

    def __init__(self, light_field: LightField) -> None:
        self._light_field = light_field
        reference = light_field.at(0, 0)
        self._blocks = block_light(reference)
        brightest = float(np.percentile(self._blocks, 99))
        self._exposure = BRIGHT_BLOCK / brightest if reference.encoding == "linear" and brightest > 0 else 1
        self._usable = set(light_field.offsets)
        self.loaded: dict[Offset, Array] = {}
        self.size = reference.pixels.shape[0], reference.pixels.shape[1]
        self.load([(0, 0)])

    def _prepared(self, offset: Offset) -> Array | None:
        image = self._light_field.at(*offset)
        gain = relative_gain(block_light(image), self._blocks)
        if is_too_dark(gain):
            return None
        pixels = image.pixels
        if gain is not None or image.encoding != "srgb" or pixels.dtype.kind == "f":
            values = linear_to_srgb(evened_light(image, gain) * self._exposure)
            pixels = quantised(values, 8 if pixels.dtype == np.uint8 else 16)
        if pixels.dtype == np.uint16:
            pixels = (pixels >> 1).view(np.int16)  # Not every device has unsigned 16-bit integers.
        return np.stack(cv2.split(pixels))

    def load(self, offsets: Iterable[Offset]) -> list[Offset]:
        """Load these views, and give those that are missing or too dark to use."""
        offsets = list(offsets)
        wanted = [each for each in offsets if each in self._usable and each not in self.loaded]
        for offset, view in zip(wanted, in_threads(self._prepared, wanted, "Reading views"), strict=True):
            if view is None:
                self._usable.remove(offset)
            else:
                self.loaded[offset] = view
        if dark := sum(each not in self._usable for each in wanted):
            note(f"Left out {dark} of the views as too dark.")
        return [each for each in offsets if each not in self._usable]

    def star(self, reach: int) -> list[Offset]:
        """The loaded views to match within `reach` rings, or within the nearest ring that has any."""
        while others := sorted(self._usable - {(0, 0)}):
            chosen = star_views(others, max(reach, min(map(ring, others))))
            if not self.load(chosen):
                return chosen
        raise InputError("The light field has no usable view besides its reference view.")
