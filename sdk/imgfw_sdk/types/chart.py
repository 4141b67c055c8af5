"""Lines on a pair of axes."""

import csv
import io
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from imgfw.data import Data, Panel
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.types.formats import extension_for

# Okabe and Ito's, which colour-blind eyes tell apart.
INKS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
GREY = "#555555"
WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM = 1600, 1200, 150, 200, 1520, 1020  # Twice the size, for smooth lines.


def _ticks(values: FloatArray) -> FloatArray:
    """A few round numbers that span the finite `values`."""
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    least = max(np.ptp(known), np.abs(known).max() / 50) / 6 or 1
    step = next(each for digit in (1, 2, 5, 10) if (each := digit * 10.0 ** math.floor(math.log10(least))) >= least)
    first = math.floor(known.min() / step + 1e-6)
    return step * np.arange(first, max(first + 1, math.ceil(known.max() / step - 1e-6)) + 1)


@dataclass(frozen=True, eq=False)
class Chart(Data):
    """Named `lines`, each with a value or NaN at every `x`. One named "truth" is drawn in grey, under the others.

    With `even`, the x are placed at even steps and labelled with their values, which suits a few octaves.
    """

    x: FloatArray
    lines: Mapping[str, FloatArray]
    x_label: str
    caption: str
    even: bool = False

    formats = (".png", ".csv")

    def _picture(self) -> bytes:
        import PIL.Image
        from PIL import ImageDraw, ImageFont

        picture = PIL.Image.new("RGB", (WIDTH, HEIGHT), "white")
        draw, font = ImageDraw.Draw(picture), ImageFont.load_default(50)
        levels, marks = (
            _ticks(np.concatenate([np.zeros(0), *self.lines.values()])),
            self.x if self.even else _ticks(self.x),
        )
        across = np.interp(self.x, marks, np.linspace(LEFT, RIGHT, len(marks)))
        for level, y in zip(levels, np.linspace(BOTTOM, TOP, len(levels)), strict=True):
            draw.line([(LEFT, y), (RIGHT, y)], "#dddddd", 3)
            draw.text((LEFT - 24, y), f"{level:.6g}", GREY, font, anchor="rm")
        for mark, x in zip(marks, np.linspace(LEFT, RIGHT, len(marks)), strict=True):
            draw.text((x, BOTTOM + 26), f"{mark:.6g}", GREY, font, anchor="ma")
        draw.text((RIGHT, BOTTOM + 100), self.x_label, GREY, font, anchor="ra")
        inks = itertools.cycle(INKS)
        for index, (name, values) in enumerate(sorted(self.lines.items(), key=lambda each: each[0] != "truth")):
            ink, width = ("#bbbbbb", 24) if name == "truth" else (next(inks), 9)
            down = np.interp(values, levels[[0, -1]], (BOTTOM, TOP))
            if points := [point for point in zip(across, down, strict=True) if np.isfinite(point[1])]:
                draw.line(points, ink, width, "curve")
            draw.text((LEFT + 470 * (index % 3), 25 + 70 * (index // 3)), name, ink, font, stroke_width=1)
        stream = io.BytesIO()
        picture.reduce(2).save(stream, "PNG")
        return stream.getvalue()

    def save(self, path: Path | str) -> None:
        """Write the picture, or the values with a column for each line."""
        if extension_for(self, path) == ".png":
            Path(path).write_bytes(self._picture())
            return
        rows = np.column_stack([self.x, *self.lines.values()])
        with Path(path).open("w", newline="", encoding="utf-8") as file:
            cells = ([f"{each:.6g}" if np.isfinite(each) else "" for each in row] for row in rows)
            csv.writer(file).writerows([[self.x_label, *self.lines], *cells])

    def view(self) -> list[Panel]:
        """The plot."""
        return [Panel(self._picture(), "image/png", self.caption)]
