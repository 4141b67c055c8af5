"""Steps that give a stack or planes."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from imgfw_mpi.lens_settings import focus_of
from imgfw_mpi.scene import Scene
from imgfw_mpi.types.planes import Planes
from imgfw_sdk import Capture, FocusStack, note
from imgfw_sdk.keeping import KeptFrames
from imgfw_sdk.trial import TrialCapture, as_list

Positives = Annotated[tuple[PositiveFloat, ...], BeforeValidator(as_list), Field(min_length=1)]
Dioptres = Annotated[tuple[NonNegativeFloat, ...], BeforeValidator(as_list), Field(min_length=1)]


class ReadStack(TrialCapture):
    """Read a stack that varies focus, aperture or both, with its settings from a list or from EXIF."""

    path: Path = Field(description="A folder of frames, or one TIFF of many pages.")
    settings: Path | None = Field(None, description="A list of the frames' settings, in place of any in the folder.")
    distances_m: Positives | None = Field(None, description="Each frame's distance of focus.")
    dioptres: Dioptres | None = Field(None, description="Or each frame's focus in dioptres.")
    f_numbers: Positives | None = Field(None, description="Each frame's f-number, or one for all.")
    order: Literal["near_first", "far_first"] | None = Field(None, description="For even steps of unknown focus.")
    encoding: Literal["srgb", "linear"] | None = Field(None, description="Overrules the files' transfer curve.")

    @model_validator(mode="after")
    def _one_focus(self) -> Self:
        if sum(map(bool, (self.distances_m, self.dioptres, self.order))) > 1:
            raise ValueError('give only one of "distances_m", "dioptres" and "order"')
        return self

    def read(self) -> FocusStack:
        """The stack."""
        from imgfw_mpi.reading.stacks import read_stack

        given = {"metres": self.distances_m, "dioptres": self.dioptres, "f_number": self.f_numbers}
        stack = read_stack(self.path, self.settings, {k: np.array(v) for k, v in given.items() if v}, self.encoding)
        if self.order:
            if stack.focus is not None:
                note("Even steps in the order given took the place of the focus that the files state.")
            steps = focus_of(replace(stack, focus=None))
            stack = replace(stack, focus=steps if self.order == "far_first" else 1 - steps, focus_unit="relative")
        return replace(stack, frames=KeptFrames(self.trimmed(stack.frames)))


class ReadPlanes(Capture):
    """Read planes that were saved as a folder of layers."""

    path: Path = Field(description="The folder that holds planes.json.")

    def read(self) -> Planes:
        """The planes."""
        return Planes.read(self.path)


class SimulateStack(Capture):
    """Photograph a random scene by tracing the aperture, from far to near, with its sharp image and disparity."""

    seed: int = Field(0, ge=0, description="Each seed is another scene.")
    kind: Literal["two_planes", "objects", "hairs"] = Field("objects", description="What is in the scene.")
    size: int = Field(256, ge=32, le=384, description="Width and height in pixels.")
    steps: int = Field(10, ge=1, le=500, description="Settings of the focus.")
    blur: float = Field(8, ge=1, le=32, description="The radius of the widest blur, in pixels.")
    f_numbers: Positives = Field((2,), max_length=8, description="Each focus is photographed at all of these.")
    noise: float = Field(0, ge=0, le=50, description="In 255ths of white.")
    bits: Literal[8, 16] = Field(8, description="The frames' depth.")
    breathing: float = Field(0, ge=0, le=0.15, description="How much the image grows from far to near, as a share.")
    shake: float = Field(0, ge=0, le=8, description="How far the frames shift, in pixels.")

    def read(self) -> Scene:
        """The capture."""
        from imgfw_mpi.simulator.stacks import simulated_scene

        return simulated_scene(**dict(self))
