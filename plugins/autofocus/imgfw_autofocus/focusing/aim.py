"""Which pixels a decision looks at."""

import itertools
import math

import numpy as np

from imgfw_autofocus.field import evaluated, field_of
from imgfw_autofocus.lens import PATCH, STEP
from imgfw_autofocus.types.profile import DeviceProfile
from imgfw_autofocus.types.rigs import Region
from imgfw_autofocus.views import require_finite, shrinking, shrunk, turned
from imgfw_sdk import InputError
from imgfw_sdk.arrays import FloatArray

MOST_ACROSS = 6
WIDEST_STEP = 0.25  # Pixels of disparity.


def _span(start: int, length: int, least: int, whole: int) -> tuple[int, int]:
    """A span, widened about its middle to at least `least`, and kept inside the frame."""
    wide = max(length, least)
    return min(max(start - (wide - length) // 2, 0), whole - wide), wide


class Aim:
    """A region of a device's frame, by default the middle, as N patches.

    `region` is what to ask the camera for. `field`, (N, 2, PATCH, PATCH), has the x and y of the patches' pixels, and
    `gain`, (N,), their disparity for a dioptre. `step` is the dioptres that count as one lens position: fewer than the
    49's for a lens with less depth of field than a phone's.
    """

    def __init__(self, profile: DeviceProfile, region: tuple[int, int, int, int] | None = None) -> None:
        (columns, rows), self._factor, self._axis = profile.size, shrinking(profile.size), profile.split
        side = PATCH * self._factor
        left, top, width, height = region or ((columns - side) // 2, (rows - side) // 2, side, side)
        if min(columns, rows) < side:
            raise InputError(f"The pair is {columns}×{rows}; focusing needs {side} pixels a side.")
        if min(left, top) < 0 or left + width > columns or top + height > rows:
            raise InputError(
                f"The region reaches to {left + width}, {top + height}, but the frame is {columns}×{rows}."
            )
        (left, width), (top, height) = _span(left, width, side, columns), _span(top, height, side, rows)
        self.region = Region(left, top, width, height)
        starts = (
            np.linspace(0, length - PATCH, min(MOST_ACROSS, math.ceil(length / PATCH))).astype(int)
            for length in (height // self._factor, width // self._factor)
        )
        self._corners = list(itertools.product(*starts))
        x, y = field_of((rows, columns))
        self.field = self.patches(np.array(np.broadcast_arrays(x[left : left + width], y[top : top + height])))
        self.field = self.field if self._axis == "x" else self.field[:, ::-1].copy()
        self.gain = evaluated(profile.gain, *self.field.mean((2, 3)).T) / self._factor
        self.step = min(STEP, WIDEST_STEP / float(np.abs(self.gain).mean()))

    def patches(self, views: FloatArray) -> FloatArray:
        """(N, 2, PATCH, PATCH), with the split along x, from the (2, height, width) that the camera gave."""
        views = np.asarray(views, np.float32)
        require_finite(views)
        if views.shape != (2, self.region.height, self.region.width):
            raise ValueError(f"The camera gave {views.shape} for {self.region}, not (2, height, width).")
        small = views if self._factor == 1 else np.stack([shrunk(each, self._factor) for each in views])
        cut = (turned(small[:, top : top + PATCH, left : left + PATCH], self._axis) for top, left in self._corners)
        return np.array(list(cut), np.float32, order="C")
