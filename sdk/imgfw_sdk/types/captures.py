"""The five kinds of capture. Each holds its pictures as lazy frames."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from imgfw.data import Data, Panel
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.frames import Frames, in_threads
from imgfw_sdk.pictures import photo_panel
from imgfw_sdk.types.image import Image


@dataclass(frozen=True, eq=False)
class FrameSet(Data):
    """What the captures share. Saved as a folder, one holds a PNG a frame, or a TIFF if they are floats."""

    frames: Frames

    formats: ClassVar[tuple[str, ...]] = ("/",)

    def _require_one_a_frame(self, **lists: FloatArray | tuple[object, ...] | None) -> None:
        for name, values in lists.items():
            if values is not None and len(values) != len(self.frames):
                raise ValueError(f"{len(self.frames)} frames need as many {name}, not {len(values)}.")

    def _stem(self, index: int) -> str:
        return f"frame_{index + 1:0{len(str(len(self.frames)))}}"

    def _panel(self, index: int, text: str) -> Panel:
        image, (height, width, _) = self.frames.image(index), self.frames.shape
        return photo_panel(image.pixels, image.encoding, f"{text}, {width}×{height}", image.profile)

    def save(self, path: Path | str) -> None:
        """Write the frames into the folder `path`."""
        Path(path).mkdir(exist_ok=True)
        extension = ".tif" if self.frames.dtype.kind == "f" else ".png"

        def write(index: int) -> None:
            self.frames.image(index).save(Path(path, self._stem(index) + extension))

        list(in_threads(write, range(len(self.frames)), "Saving frames"))

    def view(self) -> list[Panel]:
        """The first, middle and last frames."""
        count = len(self.frames)
        return [self._panel(index, f"Frame {index + 1} of {count}") for index in sorted({0, count // 2, count - 1})]


@dataclass(frozen=True, eq=False)
class LightField(FrameSet):
    """Views from a grid, which need not be full. Results belong to the view at offset (0, 0).

    A frame's offset is (right, down) from that view, in view spacings. What it shows at (x, y) with
    disparity d lies at (x − d·right, y − d·down) in the other.
    """

    offsets: tuple[tuple[int, int], ...]

    def __post_init__(self) -> None:
        self._require_one_a_frame(offsets=self.offsets)
        if (0, 0) not in self.offsets or len(set(self.offsets)) < len(self.offsets):
            raise ValueError("A LightField's offsets must differ, and one must be (0, 0).")

    def at(self, right: int, down: int) -> Image:
        """The view at an offset; `at(0, 0)` is the reference view."""
        return self.frames.image(self.offsets.index((right, down)))

    def _stem(self, index: int) -> str:
        (right, down), (rights, downs) = self.offsets[index], zip(*self.offsets, strict=True)
        return f"view_{down - min(downs):02}_{right - min(rights):02}"

    def view(self) -> list[Panel]:
        """The reference view."""
        columns, rows = (max(axis) - min(axis) + 1 for axis in zip(*self.offsets, strict=True))
        text = f"The reference view of {len(self.frames)}, in {rows} rows and {columns} columns"
        return [self._panel(self.offsets.index((0, 0)), text)]


@dataclass(frozen=True, eq=False)
class LitImages(FrameSet):
    """One view under several lights.

    Where known, `directions`, (N, 3), are unit vectors towards the lights on the axes of Normals,
    and `intensities`, (N, 3), are linear RGB up to one scale.
    """

    directions: FloatArray | None = None
    intensities: FloatArray | None = None

    def __post_init__(self) -> None:
        self._require_one_a_frame(directions=self.directions, intensities=self.intensities)


@dataclass(frozen=True, eq=False)
class FocusStack(FrameSet):
    """One view at several lens settings.

    Where known, `focus`, (N,), is what each frame has sharp, larger nearer: in dioptres, in pixels
    of disparity, or "relative". In "steps", it goes from 0 to 1, and which end is near is not known.
    `f_numbers` is (N,).
    """

    focus: FloatArray | None = None
    focus_unit: Literal["1/m", "px", "relative", "steps"] = "relative"
    f_numbers: FloatArray | None = None

    def __post_init__(self) -> None:
        self._require_one_a_frame(focus=self.focus, f_numbers=self.f_numbers)

    def save(self, path: Path | str) -> None:
        """Write the frames into the folder `path`, and what is known of their settings as settings.csv."""
        super().save(path)
        focus = {"1/m": "dioptres", "steps": None}.get(self.focus_unit, "nearness")
        known = {
            name: each
            for name, each in ((focus, self.focus), ("f_number", self.f_numbers))
            if name and each is not None
        }
        rows = [
            ["file", *known],
            *([self._stem(i), *(str(each[i]) for each in known.values())] for i in range(len(self.frames))),
        ]
        if known:
            Path(path, "settings.csv").write_text("".join(",".join(row) + "\n" for row in rows))

    def subset(self, indices: list[int]) -> "FocusStack":
        """Some of the frames, with their settings."""
        focus, f_numbers = (None if each is None else each[indices] for each in (self.focus, self.f_numbers))
        return FocusStack(self.frames.subset(indices), focus, self.focus_unit, f_numbers)


@dataclass(frozen=True, eq=False)
class Clip(FrameSet):
    """Frames at even steps of time; `rate` is how many were captured a second, where known."""

    rate: float | None = None


@dataclass(frozen=True, eq=False)
class DualPixelPair(FrameSet):
    """The left and the right half-pixels' frames, in that order, split along the image axis `axis`."""

    axis: Literal["x", "y"] = "x"

    def __post_init__(self) -> None:
        if len(self.frames) != 2:
            raise ValueError(f"A DualPixelPair has two frames, not {len(self.frames)}.")

    def _stem(self, index: int) -> str:
        return ("left", "right")[index]
