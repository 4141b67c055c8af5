"""Light fields packed into one image: lenslets (ESLF), or a mosaic of whole views."""

from pathlib import Path
from typing import Literal, TypeAlias

import cv2
import numpy as np

from imgfw_lightfield.reading.names import Place
from imgfw_sdk import ArrayFrames, Frames, Image, InputError, note
from imgfw_sdk.arrays import Array, FloatArray

Layout: TypeAlias = Literal["lenslet", "mosaic"]

COUNTS = range(3, 18)
JPEG_PERIODS = (4, 8, 16)  # Compression leaves these in any image, so they are not taken for lenslets.
LENSLET_RIM = 3  # Of a Lytro's 14 or 15 pixels a lenslet, those this near the rim are dark or mixed.


def _lines(pixels: Array) -> FloatArray:
    """Up to 256 rows of an image in grey, (n, W)."""
    return np.asarray(np.nan_to_num(pixels[:: (len(pixels) // 256) | 1].mean(2, dtype=np.float32)))


def _lenslet_evidence(lines: FloatArray, pitch: int) -> float:
    """The share of the ripple in edge strength along the rows that repeats every `pitch` pixels."""
    if lines.shape[1] % pitch or lines.shape[1] < 16 * pitch:
        return 0
    strength = np.abs(np.diff(lines, append=lines[:, -1:])).mean(0)
    ripple = strength / (cv2.blur(strength[None], (31, 1))[0] + 1e-9) - 1
    return float(ripple.reshape(-1, pitch).mean(0).var() / (ripple.var() + 1e-9))


def _mosaic_count(lines: FloatArray) -> int:
    """How many views lie side by side: the image is far more like itself one view on than half a view on."""
    width = lines.shape[1]

    def change(shift: int) -> float:
        return float(np.abs(lines[:, shift:] - lines[:, :-shift]).mean())

    counts = [n for n in (2, *COUNTS) if width % n == 0 and width // n >= 32]
    ratios = {n: change(width // n) / (change(width // n // 2) + 1e-9) for n in counts}
    alike = [n for n in counts if ratios[n] < 0.6]
    return min(alike, key=lambda n: change(width // n), default=1)


def _found_packing(pixels: Array, layout: Layout | None) -> tuple[Layout, Place] | None:
    axes = _lines(pixels.swapaxes(0, 1)), _lines(pixels)
    evidence = {pitch: min(_lenslet_evidence(lines, pitch) for lines in axes) for pitch in COUNTS}
    # A multiple of the pitch explains as much as the pitch itself.
    pitch = min(each for each in COUNTS if evidence[each] >= 0.95 * max(evidence.values()))
    is_lenslet = layout != "mosaic" and evidence[pitch] > 0.4
    if is_lenslet and (layout == "lenslet" or pitch not in JPEG_PERIODS):
        return "lenslet", (pitch, pitch)
    rows, columns = map(_mosaic_count, axes)
    return ("mosaic", (rows, columns)) if rows * columns > 1 and layout != "lenslet" else None


def unpacked(image: Image, source: Path, layout: Layout | None, grid: Place | None) -> tuple[Frames, list[Place]]:
    """The views in `image` and their places. What is not given is found from the image."""
    found = (layout, grid) if layout and grid else _found_packing(image.pixels, layout)
    if found is None:
        raise InputError(
            f"{source}: one image, with no lenslets or repeated views to be seen. Give the folder of views, "
            "or say how it is packed, as in --set scene.layout=mosaic --set scene.grid=[9,9]."
        )
    layout, (rows, columns) = found[0], grid or found[1]
    height, width, _ = image.pixels.shape
    if height % rows or width % columns:
        raise InputError(f"{source}: {width}×{height} pixels do not divide into {rows} rows and {columns} columns.")
    note(f"Read {source.name} as a {layout} image of {rows}×{columns} views.")
    rim = LENSLET_RIM if layout == "lenslet" and min(rows, columns) >= 14 else 0
    places = [(row, column) for row in range(rim, rows - rim) for column in range(rim, columns - rim)]
    if layout == "lenslet":
        views = [image.pixels[row::rows, column::columns] for row, column in places]
    else:
        tiles = image.pixels.reshape(rows, height // rows, columns, width // columns, -1)
        views = [tiles[row, :, column] for row, column in places]
    return ArrayFrames(views, image.encoding), places
