"""Values a pixel. Row 0 is the top, column 0 the left, and NaN means no value."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, TypeAlias

import numpy as np

from imgfw.data import Data, Panel
from imgfw.errors import InputError
from imgfw_sdk.arrays import Array, BoolArray, FloatArray, quantised, unit_range
from imgfw_sdk.files.images import write_values
from imgfw_sdk.pictures import Palette, coloured, map_panel, photo_panel, thinned, usual_range
from imgfw_sdk.types.formats import extension_for
from imgfw_sdk.types.image import Image

Convention: TypeAlias = Literal["opengl", "directx"]
_AXES = {"opengl": np.array([1, 1, 1], np.float32), "directx": np.array([1, -1, 1], np.float32)}


@dataclass(frozen=True, eq=False)
class Map(Data):
    """One float32 a pixel, (H, W). A PNG of it is a coloured picture; the other formats hold the values."""

    values: FloatArray

    formats = (".pfm", ".tif", ".tiff", ".npy", ".png")

    def __post_init__(self) -> None:
        if np.ndim(self.values) != 2:
            raise ValueError(f"A {type(self).__name__} is (H, W), not {np.shape(self.values)}.")
        object.__setattr__(self, "values", np.asarray(self.values, np.float32))

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """The values in a PFM, float TIFF or `.npy` file."""
        pixels = Image.read(path).pixels
        if pixels.dtype.kind != "f" or pixels.shape[2] != 1:
            raise InputError(f"{path}: a {cls.__name__} is one channel of floats, as in PFM, TIFF or .npy.")
        return cls(pixels[..., 0])

    def scale(self) -> tuple[tuple[float, float], Palette, str]:
        """The limits, palette and label of the colour bar."""
        return usual_range(self.values), "viridis", ""

    def save(self, path: Path | str) -> None:
        """Write the values, or their picture."""
        if extension_for(self, path) == ".png":
            limits, palette, _ = self.scale()
            Image(coloured(self.values, *limits, palette)).save(path)
        else:
            write_values(Path(path), self.values[..., None])

    def view(self) -> list[Panel]:
        """The map with its colour bar."""
        return [map_panel(self.values, *self.scale())]


@dataclass(frozen=True, eq=False)
class Disparity(Map):
    """Larger is nearer. "px" is pixels between neighbouring views, and zero on the plane of focus.

    A "relative" one is known only up to a positive scale and an offset.
    """

    unit: Literal["px", "relative"] = "px"

    def scale(self) -> tuple[tuple[float, float], Palette, str]:
        """Near is red."""
        return usual_range(self.values), "turbo", f"{self.unit}; larger is nearer"


@dataclass(frozen=True, eq=False)
class Depth(Map):
    """Distance along the optical axis, so larger is farther: in metres, or "relative".

    One in "mm" is measured from some plane in the scene, and not from the camera.
    """

    unit: Literal["m", "mm", "relative"] = "m"

    def scale(self) -> tuple[tuple[float, float], Palette, str]:
        """Near is red, as for disparity."""
        return usual_range(self.values), "turbo reversed", f"{self.unit}; larger is farther"


@dataclass(frozen=True, eq=False)
class Confidence(Map):
    """From 0, a guess, to 1, sure."""

    def scale(self) -> tuple[tuple[float, float], Palette, str]:
        """Always the whole range."""
        return (0, 1), "viridis", "0 is a guess, 1 is sure"


@dataclass(frozen=True)
class DisparityEstimate:
    """What a step gives to stand in for any other that estimates disparity: its two output ports."""

    disparity: Disparity
    confidence: Confidence | None = None


@dataclass(frozen=True, eq=False)
class ErrorMap(Map):
    """An estimate less the truth, in `unit`. Its picture spans ±`limit`, or from 0 if it is a size and not `signed`."""

    unit: str = ""
    limit: float = 1.0
    signed: bool = True

    def scale(self) -> tuple[tuple[float, float], Palette, str]:
        """No error is white, or for sizes dark."""
        if not self.signed:
            return (0, self.limit), "viridis", self.unit
        return (-self.limit, self.limit), "diverging", f"{self.unit}; estimate − truth"


@dataclass(frozen=True, eq=False)
class Mask(Data):
    """True inside, (H, W)."""

    values: BoolArray

    formats = (".png", ".tif", ".tiff")

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """The pixels of an image that are over half as bright as its brightest; of a plain PNG, as opaque."""
        from imgfw_sdk.files.png_jpeg import read_rgba

        brightness = unit_range(Image.read(path).pixels).max(2)
        if (
            np.ptp(brightness) == 0
            and Path(path).suffix.lower() == ".png"
            and np.ptp(alpha := read_rgba(Path(path))[..., 3])
        ):
            brightness = unit_range(alpha)
        return cls(brightness > brightness.max() / 2)

    def _image(self) -> Image:
        return Image(self.values * np.uint8(255))

    def save(self, path: Path | str) -> None:
        """Write it in black and white."""
        extension_for(self, path)
        self._image().save(path)

    def view(self) -> list[Panel]:
        """White inside."""
        return self._image().view()


@dataclass(frozen=True, eq=False)
class Normals(Data):
    """Unit vectors, (H, W, 3): x right, y up, z towards the camera. Others are scaled to unit length."""

    values: FloatArray

    formats = (".png", ".pfm", ".tif", ".tiff", ".npy")

    def __post_init__(self) -> None:
        if np.ndim(self.values) != 3 or np.shape(self.values)[2] != 3:
            raise ValueError(f"Normals are (H, W, 3), not {np.shape(self.values)}.")
        values = np.asarray(self.values, np.float32)
        lengths = np.sqrt(np.einsum("...i,...i", values, values))[..., None]
        object.__setattr__(self, "values", values / np.where(lengths > 0, lengths, np.float32(np.nan)))

    @classmethod
    def read(cls, path: Path | str, convention: Convention = "opengl") -> Self:
        """Vectors as floats, or a normal map. Its black, white and grey pixels are background."""
        pixels = Image.read(path).pixels
        if pixels.shape[2] != 3:
            raise InputError(f"{path}: is grey, but a normal map has three channels.")
        if pixels.dtype.kind == "f":
            return cls(pixels * _AXES[convention])
        vectors = 2 * unit_range(pixels) - 1
        is_unit = np.abs(np.linalg.norm(vectors, axis=2, keepdims=True) - 1) < 0.3
        return cls(vectors * is_unit * _AXES[convention])

    def save(self, path: Path | str, *, convention: Convention = "opengl") -> None:
        """Write the vectors, or as PNG a 16-bit normal map that is black where there is none."""
        vectors = self.values * _AXES[convention]
        if extension_for(self, path) == ".png":
            Image(quantised((vectors + 1) / 2, 16), "linear").save(path)
        else:
            write_values(Path(path), vectors)

    def view(self) -> list[Panel]:
        """The normal map."""
        return [photo_panel(quantised((thinned(self.values) + 1) / 2, 8), "srgb", "Red is right, green is up.")]


def require_same_size(**arrays: Array) -> None:
    """Raise InputError unless the arrays, given by their names for the user, are equally tall and wide."""
    if len({array.shape[:2] for array in arrays.values()}) > 1:
        sizes = ", ".join(f"the {name} is {array.shape[1]}×{array.shape[0]}" for name, array in arrays.items())
        raise InputError(f"The sizes differ: {sizes}.")
