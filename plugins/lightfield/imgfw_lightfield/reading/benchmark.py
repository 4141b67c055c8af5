"""The 4D Light Field Benchmark's `parameters.cfg`."""

import math
import re
from pathlib import Path

from imgfw_sdk import Camera, InputError
from imgfw_sdk.files.tables import text_lines

_SETTING = re.compile(r"""\s*"?(\w+)"?\s*[=:]\s*["']?([^#;"']*)""")


class Parameters:
    """The settings of one file. Sections are ignored, since no name occurs in two."""

    def __init__(self, path: Path) -> None:
        found = {number: _SETTING.match(line) for number, line in text_lines(path).items()}
        self._path = path
        self._settings = [(each[1].lower(), number, each[2].strip()) for number, each in found.items() if each]
        if not self._settings:
            raise InputError(f'{path}: has no "name = value" lines in UTF-8.')

    def _number(self, name: str, infinite: bool = False) -> float:
        found = [(line, text) for key, line, text in self._settings if key == name]
        if not found:
            raise InputError(f"{self._path}: {name} is missing. Add it, or remove the file to do without a camera.")
        line, text = found[-1]
        if any(other != text for _, other in found):
            raise InputError(f"{self._path}:{line}: {name} is given twice, with different values.")
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not value > 0 or (math.isinf(value) and not infinite):
            raise InputError(f'{self._path}:{line}: {name} is "{text}", not a positive number.')
        return value

    def grid(self) -> tuple[int, int] | None:
        """Rows and columns of cameras, if the file gives them."""
        if not any(key.startswith("num_cams") for key, _, _ in self._settings):
            return None
        return math.ceil(self._number("num_cams_y")), math.ceil(self._number("num_cams_x"))

    def camera(self, height: int, width: int) -> Camera | None:
        """The reference camera for views of this size, unless the file gives only a grid."""
        if all(key.startswith("num_cams") for key, _, _ in self._settings):
            return None
        return Camera(
            focal_length_px=self._number("focal_length_mm") / self._number("sensor_size_mm") * max(height, width),
            centre_px=((width - 1) / 2, (height - 1) / 2),
            baseline_m=self._number("baseline_mm") / 1000,
            focus_distance_m=self._number("focus_distance_m", infinite=True),
        )
