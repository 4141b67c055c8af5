"""A scene as RGBA planes."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeFloat, PositiveFloat

from imgfw_sdk import Data, Image, InputError, Panel, in_threads
from imgfw_sdk.arrays import Array, FloatArray, unit_range
from imgfw_sdk.files.images import read_header
from imgfw_sdk.files.stored import Stored, read_stored
from imgfw_sdk.pictures import fitted, photo_panel
from imgfw_sdk.transfer import decoded

MOST_PLANES = 128
MOST_PIXELS = 1_000_000_000  # Of all planes together.
INDEX = "planes.json"
SUBJECT = 0.3  # Of the middle of the picture, the share that a subject is taken to fill.

Unit = Literal["1/m", "px", "relative"]


class _Layer(BaseModel):
    file: str = Field(pattern=r"^[^/\\:]+\.(?i:png)$")
    position: FiniteFloat


class _File(Stored):
    unit: Unit
    blur_px: NonNegativeFloat
    f_number: PositiveFloat
    encoding: Literal["srgb"] | PositiveFloat
    layers: list[_Layer] = Field(min_length=1, max_length=MOST_PLANES)


@dataclass(frozen=True, eq=False)
class Planes(Data):
    """`layers`, (K, H, W, 4), from far to near: 8- or 16-bit colours under the curve `encoding`, and straight alpha.

    `positions`, (K,), rise with inverse depth, in `unit`. At `f_number`, a plane that is one unit from the focus
    is blurred by a disc of radius `blur_px`.
    """

    layers: Array
    positions: FloatArray
    unit: Unit
    blur_px: float
    f_number: float
    encoding: Literal["srgb"] | float = "srgb"
    profile: bytes | None = field(default=None, repr=False)

    formats = ("/", ".html")

    def __post_init__(self) -> None:
        if self.layers.ndim != 4 or self.layers.shape[::3] != (len(self.positions), 4) or self.layers.dtype.kind != "u":
            raise ValueError(f"Layers are integers, (K, H, W, 4), with K positions; not {self.layers.shape}.")
        if (np.diff(self.positions) < 0).any():
            raise ValueError("The positions must rise from far to near.")

    def extent(self, index: int, margin: int) -> tuple[slice, slice]:
        """The rows and columns beyond which, by `margin` pixels, a plane is clear. They hold a pixel at least."""
        import cv2

        left, top, width, height = cv2.boundingRect((cv2.extractChannel(self.layers[index], 3) > 0).view(np.uint8))
        bottom, right = top + max(1, height) + margin, left + max(1, width) + margin
        return np.s_[max(0, top - margin) : bottom, max(0, left - margin) : right]

    def light(self, index: int, box: tuple[slice, slice] = np.s_[:, :]) -> FloatArray:
        """One plane, or a part of it, as linear light times alpha, and then alpha, (4, H, W)."""
        import cv2

        *colours, alpha = cv2.split(self.layers[index][box])
        light = np.empty((4, *alpha.shape), np.float32)
        light[3] = unit_range(alpha)
        for target, colour in zip(light, colours, strict=False):
            np.multiply(decoded(colour, self.encoding), light[3], out=target)
        return light

    def picture(self, light: FloatArray) -> Image:
        """Linear `light` as an image that is encoded like the layers."""
        return Image(self.layers[0, ..., :3], self.encoding, self.profile).with_light(light)

    def seen_positions(self, every: int = 1) -> FloatArray:
        """The position of what every n-th pixel shows."""
        seen = np.full(self.layers[0, ::every, ::every].shape[:2], self.positions[0], np.float32)
        for layer, position in zip(self.layers, self.positions.tolist(), strict=True):
            seen += unit_range(layer[::every, ::every, 3]) * (position - seen)
        return seen

    def position_at(self, point: tuple[float, float] | None) -> float:
        """The position of what shows at a `point`, given as shares of the width and height.

        With no point it is that of the subject: as in a camera's autofocus, the nearest large thing about the middle.
        """
        seen = self.seen_positions(max(1, min(self.layers.shape[1:3]) // 128))
        if point is None:
            middle = seen[tuple(slice(side // 4, side - side // 4) for side in seen.shape)]
            return float(np.quantile(middle, 1 - SUBJECT / 2, method="nearest"))
        x, y = (round(share * (side - 1)) for share, side in zip(point, seen.shape[::-1], strict=True))
        return float(np.median(seen[max(0, y - 1) : y + 2, max(0, x - 1) : x + 2]))

    @classmethod
    def read(cls, folder: Path | str) -> Self:
        """The planes in a folder that `save` wrote. Its layers may have been retouched since."""
        from imgfw_sdk.files.png_jpeg import read_rgba

        if not Path(folder, INDEX).exists():
            raise InputError(f"{folder}: holds no {INDEX}. Give the folder of layers, such as out/layers.")
        file = read_stored(_File, Path(folder, INDEX))
        listed = sorted(file.layers, key=lambda each: each.position)
        paths = [Path(folder, each.file) for each in listed]
        headers = list(map(read_header, paths))
        for path, header in zip(paths, headers, strict=True):
            if (header.shape[:2], header.dtype) != (headers[0].shape[:2], headers[0].dtype):
                raise InputError(f"{path}: differs from {paths[0].name} in size or bit depth.")
        if len(paths) * math.prod(headers[0].shape[:2]) > MOST_PIXELS:
            raise InputError(f"{folder}: the layers have over {MOST_PIXELS:,} pixels in all.")
        layers = np.empty((len(paths), *headers[0].shape[:2], 4), headers[0].dtype)
        for index, layer in enumerate(in_threads(read_rgba, paths, "Reading layers")):
            layers[index] = layer
        positions = np.array([each.position for each in listed])
        return cls(layers, positions, file.unit, file.blur_px, file.f_number, file.encoding, headers[0].profile)

    def save(self, path: Path | str) -> None:
        """Write the viewer if `path` ends in .html; otherwise a folder with a PNG a layer and planes.json."""
        from imgfw_mpi.layering.viewer import viewer_page
        from imgfw_sdk.files.png_jpeg import png_bytes

        if Path(path).suffix.lower() == ".html":
            Path(path).write_text(viewer_page(self), "utf-8")
            return
        Path(path).mkdir(exist_ok=True)
        layers = [_Layer(file=f"layer_{n:03}.png", position=each) for n, each in enumerate(self.positions, 1)]

        def write(index: int) -> None:
            Path(path, layers[index].file).write_bytes(
                png_bytes(self.layers[index], self.encoding == "srgb", self.profile)
            )

        list(in_threads(write, range(len(layers)), "Saving layers"))
        file = _File(
            unit=self.unit, blur_px=self.blur_px, f_number=self.f_number, encoding=self.encoding, layers=layers
        )
        Path(path, INDEX).write_text(file.model_dump_json(indent=1), "utf-8")

    def view(self) -> list[Panel]:
        """The layers side by side, over a chequerboard."""
        columns = int(np.ceil(np.sqrt(len(self.layers))))
        every = max(1, max(self.layers.shape[1:3]) * columns // 2048)
        tiles = [unit_range(fitted(each[::every, ::every], 1024 // columns)) for each in self.layers]
        board = 0.5 + 0.1 * ((np.indices(tiles[0].shape[:2]) // 8).sum(0) % 2)[..., None]
        shown = [np.pad(board + each[..., 3:] * (each[..., :3] - board), [(2, 2), (2, 2), (0, 0)]) for each in tiles]
        shown += [0 * shown[0]] * (-len(shown) % columns)
        sheet = np.vstack([np.hstack(shown[start : start + columns]) for start in range(0, len(shown), columns)])
        return [photo_panel(sheet, self.encoding, f"{len(self.layers)} planes, from far to near", self.profile)]
