"""Steps that give images under several lights, and their camera."""

from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from imgfw_photometric.scene import NEAREST_LAMPS, Scene
from imgfw_sdk import Camera, Capture, InputError, Mask, Normals
from imgfw_sdk.trial import TrialCapture, trimmed_like


class ReadPhotographs(TrialCapture):
    """Read a folder of photographs under changing light, with its mask, lights and truth where it has them."""

    path: Path = Field(description="The folder.")
    lights: Path | None = Field(None, description="An .lp file, in place of any list in the folder.")
    ball: Path | None = Field(None, description="A mirror ball's folder, or its mask if it is in these photographs.")
    encoding: Literal["srgb", "linear"] | None = Field(None, description="Overrules the files' transfer curve.")
    skip_bad_list: bool = Field(False, description="Go on without lights if the folder's list cannot be used.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.lights and self.ball:
            raise ValueError('give "lights" or "ball", not both')
        return self

    def read(self) -> Scene:
        """The capture."""
        from imgfw_photometric.reading.scenes import read_scene

        whole = read_scene(self.path, self.lights, self.ball, self.encoding, self.skip_bad_list)
        frames = self.trimmed(whole.images.frames)
        return Scene(
            replace(whole.images, frames=frames),
            whole.mask and Mask(trimmed_like(frames, whole.mask.values)),
            whole.truth and Normals(trimmed_like(frames, whole.truth.values)),
        )


class ReadCamera(Capture):
    """Read a camera from its 3×3 matrix, as in DiLiGenT's K.txt."""

    path: Path = Field(description="Three rows of three numbers.")

    def read(self) -> Camera:
        """The camera."""
        from imgfw_photometric.reading.tables import read_rows

        matrix = read_rows(self.path)[1].tolist()
        if len(matrix) != 3 or matrix[2] != [0, 0, 1] or min(matrix[0][0], matrix[1][1]) <= 0:
            raise InputError(f"{self.path}: a camera matrix has the rows fx 0 cx, 0 fy cy and 0 0 1.")
        return Camera(matrix[0][0], (matrix[0][2], matrix[1][2]), pixel_aspect=matrix[1][1] / matrix[0][0])


class SimulateRelief(Capture):
    """Render a glossy medal under a dome of lamps, with its exact normals."""

    seed: int = Field(0, ge=0, description="Each seed is another medal.")
    size: int = Field(256, ge=32, le=4096, description="Width and height in pixels.")
    lights: int = Field(24, ge=3, le=200, description="How many lamps.")
    lowest: float = Field(20, ge=3, le=70, description="The lowest lamp's degrees above the table.")
    relief: float = Field(1, ge=0, le=3, description="Scales the heights; 0 is a flat plate.")
    dome_radius: float | None = Field(
        None, gt=NEAREST_LAMPS, description="In image widths; if not set, the lamps are far off."
    )

    def read(self) -> Scene:
        """The capture."""
        from imgfw_photometric.simulator.reliefs import simulated_scene

        return simulated_scene(self.seed, self.size, self.lights, self.lowest, self.relief, self.dome_radius)
