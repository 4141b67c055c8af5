"""Steps that give a light field."""

from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeAlias

from pydantic import Field

from imgfw_lightfield.scene import Scene
from imgfw_lightfield.steps.parameters import Grid, Span
from imgfw_sdk import Capture
from imgfw_sdk.keeping import KeptFrames

AxesName: TypeAlias = Literal[
    "right-down", "right-up", "left-down", "left-up", "down-right", "down-left", "up-right", "up-left"
]


class ReadLightField(Capture):
    """Read a folder of views, or one lenslet or mosaic image.

    A benchmark folder also gives its camera and truth. Whatever is not set is found from the files.
    """

    path: Path = Field(description="A folder of views, a multi-page file, or one packed image.")
    grid: Grid | None = Field(
        None, description="Rows and columns, where the names do not give them; for lenslets, the pitch."
    )
    layout: Literal["lenslet", "mosaic"] | None = Field(None, description="How one image holds the views.")
    axes: AxesName | None = Field(None, description="How the camera moves to the next column, then to the next row.")
    encoding: Literal["srgb", "linear"] | None = Field(None, description="Overrules the files' transfer curve.")

    def read(self) -> Scene:
        """The light field and what comes with it."""
        from imgfw_lightfield.reading.scenes import read_scene

        scene = read_scene(self.path, self.grid, self.layout, self.axes, self.encoding)
        return replace(scene, light_field=replace(scene.light_field, frames=KeptFrames(scene.light_field.frames)))


class SimulateLightField(Capture):
    """Render a random scene of layers, with its exact truth and a camera."""

    seed: int = Field(0, ge=0, description="Each seed is another scene.")
    size: int = Field(256, ge=32, le=2048, description="Width and height in pixels.")
    grid: Grid = Field((9, 9), description="Rows and columns of views.")
    span: Span = Field((-2, 2), description="The lowest and highest disparity, in pixels.")
    objects: int = Field(4, ge=0, le=12, description="Layers in front of the wall and floor.")
    noise: float = Field(0.5, ge=0, le=50, description="Deviation in 8-bit levels at mid grey.")

    def read(self) -> Scene:
        """The scene."""
        from imgfw_lightfield.simulator.captures import simulated_scene

        return simulated_scene(self.seed, self.size, self.grid, self.span, self.objects, self.noise)
