"""The plugin's own data types."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from imgfw_sdk import Clip, Data, Frames, Image, Panel
from imgfw_sdk.arrays import BoolArray, FloatArray
from imgfw_sdk.types.formats import extension_for


def _write_table(path: Path | str, heads: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        cells = ([f"{each:.6g}" if isinstance(each, float) else each for each in row] for row in rows)
        csv.writer(file).writerows([heads, *cells])


@dataclass(frozen=True, eq=False)
class Footage(Clip):
    """A clip as it was read. Unless `is_curve_known`, its frames' transfer curve is only what the files imply.

    If it `is_high_range`, its true curve is HLG or PQ.
    """

    is_curve_known: bool = False
    is_high_range: bool = False


@dataclass(frozen=True, eq=False)
class Video(Clip):
    """A clip that saves as a video too, with the timing and the sound of `source` if that is a video's frames."""

    source: Frames | None = None

    formats = (".mp4", ".mov", ".mkv", "/")

    def save(self, path: Path | str, *, quality: Annotated[int, Field(ge=1, le=51)] = 18) -> None:
        """Write a video or a folder of frames. `quality` is the video's constant rate factor: lower is better."""
        from imgfw_flicker.video.reading import VideoFrames
        from imgfw_flicker.video.writing import write_video

        if Path(path).is_dir() or not Path(path).suffix:
            super().save(path)
        else:
            extension_for(self, path)
            write_video(Path(path), self.frames, self.source if isinstance(self.source, VideoFrames) else None, quality)

    def view(self) -> list[Panel]:
        """The middle frame."""
        count = len(self.frames)
        return [self._panel(count // 2, f"Frame {count // 2 + 1} of {count}")]


@dataclass(frozen=True, eq=False)
class Unsmoothed(Data):
    """The lamps' images by plain least squares, (N, H, W, C): noisy, but with no bias in small details' colours.

    That holds only of larger details if the clip `is_compressed`.
    """

    values: FloatArray
    is_compressed: bool = False


@dataclass(frozen=True, eq=False)
class Profiles(Data):
    """Each lamp's strength in each frame, (T, N), with a mean of 1. `rate` is in frames a second, as stated."""

    values: FloatArray
    rate: float | None = None

    formats = (".csv",)

    @property
    def flickers(self) -> BoolArray:
        """For each lamp, whether it changes at all, (N,)."""
        return np.asarray(np.ptp(self.values, axis=0) > 0)

    def save(self, path: Path | str) -> None:
        """Write a row a frame."""
        extension_for(self, path)
        heads = ["frame", *(f"light_{number + 1}" for number in range(self.values.shape[1]))]
        _write_table(path, heads, ([frame, *row] for frame, row in enumerate(self.values.tolist(), 1)))

    def view(self) -> list[Panel]:
        """A plot of the first few periods."""
        from imgfw_flicker.views import profiles_panel

        return [profiles_panel(self.values)]


@dataclass(frozen=True, eq=False)
class Colours(Data):
    """The lamps' linear RGB, (N, 3), each with a mean of 1. Relative ones are all off by one unknown tint."""

    values: FloatArray
    is_relative: bool

    formats = (".csv",)

    def save(self, path: Path | str) -> None:
        """Write a row a lamp, with red, green and blue adding up to 1."""
        extension_for(self, path)
        kind = "relative" if self.is_relative else "absolute"
        rows = ([number, *row, kind] for number, row in enumerate((self.values / 3).tolist(), 1))
        _write_table(path, ["light", "red", "green", "blue", "kind"], rows)

    def view(self) -> list[Panel]:
        """A patch of each."""
        patches = (self.values / self.values.max(1, keepdims=True)).astype(np.float32)
        (panel,) = Image(patches[None].repeat(96, 0).repeat(384 // len(patches), 1), "linear").view()
        kind = "Relative to each other only." if self.is_relative else "Measured from highlights."
        return [Panel(panel.picture, panel.media_type, f"Light 1 is at the left. {kind}")]


class LampFigures(NamedTuple):
    """One lamp's flicker. `hertz`, and with it the class, needs a frame rate that fits the mains."""

    percent_flicker: float
    flicker_index: float
    hertz: float | None
    ieee_1789: str | None


@dataclass(frozen=True, eq=False)
class FlickerTable(Data):
    """Each lamp's figures."""

    lamps: tuple[LampFigures, ...]

    formats = (".csv",)

    def save(self, path: Path | str) -> None:
        """Write a row a lamp; what is not known is left empty."""
        extension_for(self, path)
        _write_table(path, ["light", *LampFigures._fields], ([n, *lamp] for n, lamp in enumerate(self.lamps, 1)))


@dataclass(frozen=True, eq=False)
class Mixer(Data):
    """Small linear images, (N, h, w, 3), of white lamps of the `colours`, (N, 3), for the report's sliders."""

    lights: FloatArray
    colours: FloatArray

    def view(self) -> list[Panel]:
        """The scene, and the viewer that takes its place where scripts run."""
        from imgfw_flicker.views import mixer_panel

        return [mixer_panel(self.lights, self.colours)]


@dataclass(frozen=True, eq=False)
class Truth(Data):
    """All that made a clip of N lamps.

    `colours` is (N, 3) and `reflectance` (H, W, 3). The shadings `diffuse` and `specular` are (N, H, W), and
    `profiles` is (frames, N).
    """

    colours: FloatArray
    reflectance: FloatArray
    diffuse: FloatArray
    specular: FloatArray
    profiles: FloatArray

    def at_mean_strength(self) -> "Truth":
        """The same, with each profile's mean over the clip moved into its lamp's shading."""
        means = self.profiles.mean(0)
        gains = means.astype(np.float32)[:, None, None]
        return Truth(self.colours, self.reflectance, self.diffuse * gains, self.specular * gains, self.profiles / means)

    @property
    def white_lights(self) -> FloatArray:
        """Each lamp's image if it were white, (N, H, W, 3)."""
        return self.diffuse[..., None] * self.reflectance + self.specular[..., None]

    @property
    def lights(self) -> FloatArray:
        """Each lamp's image at its mean strength, (N, H, W, 3)."""
        return self.white_lights * self.colours[:, None, None]
