"""Small pictures of data, for reports and for saving as PNG."""

from typing import Literal, TypeAlias

import numpy as np

from imgfw.data import ColourBar, Panel
from imgfw_sdk.arrays import Array, FloatArray, quantised
from imgfw_sdk.transfer import Encoding, decoded, linear_to_srgb

PREVIEW_SIDE = 1024
NO_VALUE = (128, 128, 128)

Palette: TypeAlias = Literal["turbo", "turbo reversed", "viridis", "diverging"]


def _colour_table(palette: Palette) -> Array:
    """(256, 3) RGB bytes."""
    import cv2

    if palette == "diverging":
        stops = np.array([(20, 60, 150), (110, 170, 220), (247, 247, 247), (240, 150, 110), (160, 15, 35)])
        return np.stack([np.interp(np.linspace(0, 4, 256), range(5), each) for each in stops.T], 1).astype(np.uint8)
    name = cv2.COLORMAP_VIRIDIS if palette == "viridis" else cv2.COLORMAP_TURBO
    table = cv2.applyColorMap(np.arange(256, dtype=np.uint8).reshape(-1, 1), name)[:, 0, ::-1]
    return table[::-1] if palette == "turbo reversed" else table


def thinned(values: Array) -> Array:
    """Every n-th value, so that no side passes PREVIEW_SIDE. No value is made up at an edge."""
    step = -(-max(values.shape[:2]) // PREVIEW_SIDE)
    return values[::step, ::step]


def fitted(pixels: Array, side: int) -> Array:
    """(H, W, C) pixels, averaged down if need be so that no side passes `side`."""
    import cv2

    height, width = pixels.shape[:2]
    if (scale := side / max(height, width)) >= 1:
        return pixels
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return np.atleast_3d(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def usual_range(values: FloatArray) -> tuple[float, float]:
    """The range of all but the outermost half percent at each end, to three digits."""
    finite = (sample := thinned(values))[np.isfinite(sample)]
    low, high = np.percentile(finite, (0.5, 99.5)) if finite.size else (0.0, 1.0)
    digits = 2 - int(np.floor(np.log10(high - low))) if high > low else 6
    return round(float(low), digits), round(float(high), digits)


def coloured(values: FloatArray, low: float, high: float, palette: Palette) -> Array:
    """(H, W, 3) RGB bytes of a map; grey where it has no value."""
    colours: Array = _colour_table(palette)[quantised((values - low) / (high - low or 1), 8)]
    colours[~np.isfinite(values)] = NO_VALUE
    return colours


def map_panel(values: FloatArray, limits: tuple[float, float], palette: Palette, unit: str) -> Panel:
    """A map in colours, with its colour bar."""
    from imgfw_sdk.files.png_jpeg import png_bytes

    colours = tuple(f"#{bytes(colour).hex()}" for colour in _colour_table(palette)[::15])
    gaps = "" if np.isfinite(thinned(values)).all() else "Grey: no value."
    picture = png_bytes(coloured(thinned(values), *limits, palette))
    return Panel(picture, "image/png", gaps, ColourBar(colours, *limits, unit))


def photo_panel(pixels: Array, encoding: Encoding, caption: str = "", profile: bytes | None = None) -> Panel:
    """Stored pixels, (H, W, C), as a small JPEG."""
    from imgfw_sdk.files.png_jpeg import jpeg_bytes
    from imgfw_sdk.pyramids import quickly_fitted

    pixels = quickly_fitted(pixels, PREVIEW_SIDE)
    if encoding == "linear":
        shown, profile = quantised(linear_to_srgb(decoded(pixels, encoding)), 8), None
    else:
        shown = quantised(decoded(pixels, "linear"), 8)
    return Panel(jpeg_bytes(shown, 90, profile), "image/jpeg", caption)
