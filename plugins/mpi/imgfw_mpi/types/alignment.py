"""How a stack's frames line up."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, PositiveFloat

from imgfw_sdk import Data, Frames, InputError, Panel
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.files.stored import Stored, read_stored
from imgfw_sdk.pictures import coloured, photo_panel
from imgfw_sdk.types.formats import extension_for

_Row = tuple[FiniteFloat, FiniteFloat, FiniteFloat]
Region = tuple[int, int, int, int]


def region_of(frames: Frames) -> Region:
    """The left and top of the frames' crop, and their width and height."""
    return frames.window.left, frames.window.top, frames.shape[1], frames.shape[0]


class _Frame(BaseModel):
    name: str
    map: tuple[_Row, _Row]
    bend: _Row
    gains: tuple[PositiveFloat] | tuple[PositiveFloat, PositiveFloat, PositiveFloat]


class _File(Stored):
    reference: str
    region: Region
    frames: list[_Frame] = Field(min_length=1)


@dataclass(frozen=True, eq=False)
class Alignment(Data):
    """For each of the frames called `names`, how it differs from the `reference`.

    `maps`, (N, 2, 3), and `bends`, (N, 3), take a pixel of the reference to its place in the frame, as a `Warp` does.
    `gains`, (N, channels), bring the frame's linear light to the reference's.
    """

    names: tuple[str, ...]
    reference: str
    region: Region
    maps: FloatArray
    bends: FloatArray
    gains: FloatArray

    formats = (".json",)

    @property
    def magnifications(self) -> FloatArray:
        """How large each frame shows things, beside the reference."""
        return np.asarray(np.abs(np.linalg.det(self.maps[:, :, :2])) ** 0.5)

    @classmethod
    def none(cls, frames: Frames, reference: int) -> Self:
        """The alignment that leaves the frames as they are."""
        channels, count = frames.shape[2], len(frames)
        maps, gains = np.tile(np.eye(3)[:2], (count, 1, 1)), np.ones((count, channels))
        return cls(frames.names, frames.names[reference], region_of(frames), maps, np.zeros((count, 3)), gains)

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """An alignment that `save` wrote."""
        file = read_stored(_File, Path(path))
        rows = [(each.name, each.map, each.bend, each.gains) for each in file.frames]
        names, maps, bends, gains = zip(*rows, strict=True)
        if file.reference not in names or len(set(map(len, gains))) > 1:
            raise InputError(f"{path}: its reference is not among its frames, or their gains differ in number.")
        return cls(names, file.reference, file.region, np.array(maps), np.array(bends), np.array(gains))

    def save(self, path: Path | str) -> None:
        """Write it as JSON."""
        extension_for(self, path)
        rows = zip(self.names, self.maps.tolist(), self.bends.tolist(), self.gains.tolist(), strict=True)
        frames = [_Frame(name=name, map=matrix, bend=bend, gains=gains) for name, matrix, bend, gains in rows]
        file = _File(reference=self.reference, region=self.region, frames=frames)
        Path(path).write_text(file.model_dump_json(indent=1), "utf-8")

    def view(self) -> list[Panel]:
        """The outline of each frame, in the reference's geometry."""
        import cv2

        size = np.array(self.region[2:])
        scale, canvas = 440 / size.max(), np.full((*(size[::-1] * 440 // size.max() + 100), 3), 24, np.uint8)
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size
        colours = coloured(np.linspace(0.1, 0.9, len(self.maps)), 0, 1, "turbo").tolist()
        for matrix, colour in zip(self.maps, colours, strict=True):
            outline = (corners - matrix[:, 2]) @ np.linalg.pinv(matrix[:, :2]).T
            cv2.polylines(canvas, [(16 * (scale * outline + 50)).astype(np.int32)], True, colour, 1, cv2.LINE_AA, 4)
        return [photo_panel(canvas, "srgb", "What each frame covers, from the first in blue to the last in red")]
