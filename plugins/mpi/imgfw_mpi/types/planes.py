"""A scene as RGBA planes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeFloat, PositiveFloat

from imgfw_mpi.types.layers import ArrayLayers, Layers, read_layers
from imgfw_sdk import Data, Image, InputError, Panel, in_threads
from imgfw_sdk.arrays import Array, FloatArray, unit_range
from imgfw_sdk.files.stored import Stored, read_stored
from imgfw_sdk.pictures import PREVIEW_SIDE, fitted, photo_panel
from imgfw_sdk.transfer import Encoding, decoded

MOST_PLANES = 128
INDEX = "planes.json"
SUBJECT = 0.3  # Of the middle of the picture, the share that a subject is taken to fill.
SPOT = 0.01  # Of the shorter side: how far round a point its depth is looked for.
STRIP = 64  # Rows that are encoded at a time.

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


def premultiplied(rgba: Array, encoding: Encoding) -> FloatArray:
    """Stored pixels, (H, W, 4), as linear light times alpha, and then alpha, (4, H, W)."""
    import cv2

    *colours, alpha = cv2.split(rgba)
    light = np.empty((4, *alpha.shape), np.float32)
    light[3] = unit_range(alpha)
    for target, colour in zip(light, colours, strict=False):
        np.multiply(decoded(colour, encoding), light[3], out=target)
    return light


def _picked(seen: FloatArray, point: tuple[float, float] | None) -> float:
    """The value of a map of positions at a `point`, or at the subject. It cannot fall if the map rises."""
    if point is None:
        middle = seen[tuple(slice(side // 4, side - side // 4) for side in seen.shape)]
        return float(np.quantile(middle, 1 - SUBJECT / 2, method="nearest"))
    x, y = (round(share * (side - 1)) for share, side in zip(point, seen.shape[::-1], strict=True))
    reach = max(1, round(SPOT * min(seen.shape)))
    return float(np.median(seen[max(0, y - reach) : y + reach + 1, max(0, x - reach) : x + reach + 1]))


@dataclass(frozen=True, eq=False)
class Planes(Data):
    """`layers`, (K, H, W, 4), from far to near: 8- or 16-bit colours under the curve `encoding`, and straight alpha.

    `positions`, (K,), rise with inverse depth, in `unit`. At `f_number`, a plane that is one unit from the focus
    is blurred by a disc of radius `blur_px`. An array may be given for the layers.
    """

    layers: Layers
    positions: FloatArray
    unit: Unit
    blur_px: float
    f_number: float
    encoding: Literal["srgb"] | float = "srgb"
    profile: bytes | None = field(default=None, repr=False)

    formats = ("/", ".html")

    def __post_init__(self) -> None:
        shape = self.layers.shape
        if len(shape) != 4 or shape[::3] != (len(self.positions), 4) or self.layers.dtype.kind != "u":
            raise ValueError(f"Layers are integers, (K, H, W, 4), with K positions; not {shape}.")
        if (np.diff(self.positions) < 0).any():
            raise ValueError("The positions must rise from far to near.")
        if isinstance(self.layers, np.ndarray):
            object.__setattr__(self, "layers", ArrayLayers(self.layers))

    @property
    def size(self) -> tuple[int, ...]:
        """The height and the width."""
        return self.layers.shape[1:3]

    def light(self, index: int) -> FloatArray:
        """One plane as linear light times alpha, and then alpha, (4, H, W)."""
        return premultiplied(self.layers[index], self.encoding)

    def picture(self, light: FloatArray) -> Image:
        """Linear `light` as an image that is encoded like the layers."""
        image = Image(np.empty((*light.shape[:2], 3), self.layers.dtype), self.encoding, self.profile)

        def encode(top: int) -> None:
            image.pixels[top : top + STRIP] = image.with_light(light[top : top + STRIP]).pixels

        list(in_threads(encode, range(0, len(light), STRIP), "Encoding"))
        return image

    def seen_positions(self, small: bool = False) -> FloatArray:
        """The position of what each pixel shows: (H, W), or if `small`, at the size of the layers' thumbnails."""
        layers: Iterable[Array] = self.layers.thumbnails() if small else self.layers
        seen = np.array(self.positions[0], np.float32)
        for layer, position in zip(layers, self.positions.tolist(), strict=True):
            seen = seen + unit_range(layer[..., 3]) * (position - seen)
        return seen

    def position_at(self, point: tuple[float, float] | None) -> float:
        """The position of what shows at a `point`, given as shares of the width and height.

        With no point it is that of the subject: as in a camera's autofocus, the nearest large thing about the middle.
        """
        far, gained, clear = self.positions[0], np.zeros((1, 1)), np.ones((1, 1))
        for layer, ahead in zip(self.layers.thumbnails(near_first=True), self.positions[::-1] - far, strict=True):
            share = clear * unit_range(layer[..., 3])
            gained, clear = gained + share * ahead, clear - share
            # Large layers are slow to read, so the farther ones are left once they cannot change the answer.
            if _picked(gained + clear * ahead, point) == (found := _picked(gained, point)):
                break
        return float(far + found)

    @classmethod
    def read(cls, folder: Path | str) -> Self:
        """The planes in a folder that `save` wrote. Its layers may have been retouched since."""
        if not Path(folder, INDEX).exists():
            raise InputError(f"{folder}: holds no {INDEX}. Give the folder of layers, such as out/layers.")
        file = read_stored(_File, Path(folder, INDEX))
        listed = sorted(file.layers, key=lambda each: each.position)
        layers, profile = read_layers([Path(folder, each.file) for each in listed])
        positions = np.array([each.position for each in listed])
        return cls(layers, positions, file.unit, file.blur_px, file.f_number, file.encoding, profile)

    def save(self, path: Path | str) -> None:
        """Write the viewer if `path` ends in .html; otherwise a folder with a PNG a layer and planes.json."""
        from imgfw_mpi.layering.viewer import viewer_page
        from imgfw_sdk.files.png_jpeg import png_bytes

        if Path(path).suffix.lower() == ".html":
            Path(path).write_text(viewer_page(self), "utf-8")
            return
        Path(path).mkdir(exist_ok=True)
        listed = [_Layer(file=f"layer_{n:03}.png", position=each) for n, each in enumerate(self.positions, 1)]
        # All are packed before one is written, since they may be read from these very files.
        packed = self.layers.each(lambda layer: png_bytes(layer, self.encoding == "srgb", self.profile), "Saving")
        for entry, data in zip(listed, packed, strict=True):
            Path(path, entry.file).write_bytes(data)
        lens = {name: getattr(self, name) for name in ("unit", "blur_px", "f_number", "encoding")}
        Path(path, INDEX).write_text(_File(**lens, layers=listed).model_dump_json(indent=1), "utf-8")

    def view(self) -> list[Panel]:
        """The layers side by side, over a chequerboard."""
        columns = int(np.ceil(np.sqrt(len(self.layers))))
        tiles = [unit_range(fitted(each, PREVIEW_SIDE // columns)) for each in self.layers.thumbnails()]
        board = 0.5 + 0.1 * ((np.indices(tiles[0].shape[:2]) // 8).sum(0) % 2)[..., None]
        shown = [np.pad(board + each[..., 3:] * (each[..., :3] - board), [(2, 2), (2, 2), (0, 0)]) for each in tiles]
        shown += [0 * shown[0]] * (-len(shown) % columns)
        sheet = np.vstack([np.hstack(shown[start : start + columns]) for start in range(0, len(shown), columns)])
        return [photo_panel(sheet, self.encoding, f"{len(self.layers)} planes, from far to near", self.profile)]
