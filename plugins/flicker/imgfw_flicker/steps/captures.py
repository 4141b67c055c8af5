"""Steps that give a clip."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from imgfw_flicker.simulator.settings import Settings
from imgfw_flicker.types import Truth
from imgfw_sdk import Capture, Clip, ComputedFrames, Mask, Normals


@dataclass(frozen=True)
class Scene:
    """Only a simulation gives more than the `clip`.

    `steady` is the clip as a still camera would record it with no flicker and no noise. `mask` marks the balls.
    """

    clip: Clip
    truth: Truth | None = None
    steady: Clip | None = None
    normals: Normals | None = None
    mask: Mask | None = None


class ReadClip(Capture):
    """Read a video, a folder of frames, or a TIFF of many pages."""

    path: Path = Field(description="The file or the folder.")
    rate: float | None = Field(None, gt=0, description="Frames a second as captured; if not set, what a video states.")
    encoding: Literal["srgb", "linear"] | None = Field(None, description="Settles the frames' transfer curve.")

    def read(self) -> Scene:
        """The clip, still unread."""
        from imgfw_flicker.reading import read_footage

        return Scene(read_footage(self.path, self.rate, self.encoding))


class SimulateClip(Capture, Settings):
    """Render glossy balls under flickering lamps, with the exact truth."""

    def read(self) -> Scene:
        """The clip, whose frames are made when they are needed."""
        from imgfw_flicker.simulator.clips import Simulation

        simulation = Simulation(self)
        frames, steady = (ComputedFrames(each, self.frames) for each in (simulation.frame, simulation.steady_frame))
        return Scene(Clip(frames, self.rate), simulation.truth, Clip(steady, self.rate), *simulation.shape())
