"""What can be chosen about a simulated clip."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

Roughness: TypeAlias = Annotated[float, Field(ge=0.05, le=1)]
Slant: TypeAlias = Annotated[float, Field(ge=0, le=80)]


class Settings(BaseModel):
    """The scene, the lamps and the camera."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    seed: int = Field(0, ge=0, description="Each seed is another scene.")
    height: int = Field(144, ge=32, le=2160, description="In pixels.")
    width: int | None = Field(None, ge=32, le=4096, description="In pixels; if not set, the height.")
    hues: int = Field(6, ge=1, le=6, description="How many hues the six balls have.")
    roughness: tuple[Roughness, Roughness] | None = Field((0.1, 0.3), description="The balls' range; null is matte.")
    motion: float = Field(0, ge=0, description="Image heights that a seventh ball moves during the clip.")
    fill: float = Field(0.05, ge=0, le=1, description="The share of a lamp's light that the room sends into shadows.")
    lamps: int = Field(2, ge=1, le=4, description="How many lamps flicker.")
    slant: tuple[Slant, Slant] = Field((35, 55), description="The lamps' range of degrees from the camera's axis.")
    distance: float = Field(3, ge=1, description="The lamps', in image heights.")
    steady_light: bool = Field(False, description="Adds daylight.")
    percent_flicker: float = Field(40, ge=0, le=100, description="Each lamp has from 0.6 to 1 times this.")
    mains_hz: float = Field(50, gt=0, description="The lamps flicker at twice this.")
    frames: int = Field(25, ge=1, le=100_000, description="The clip's length.")
    rate: float = Field(2500, gt=0, description="Frames a second.")
    exposure_ms: float = Field(0.4, gt=0, description="At most one frame's time is used.")
    readout_ms: float = Field(0, ge=0, description="A rolling shutter's time from the top row to the bottom.")
    shake_px: float = Field(0, ge=0, description="How far the camera shakes.")
    electrons: float = Field(10_000, gt=0, description="How many a white pixel gathers; fewer give more noise.")
    bits: Literal[8, 16] = Field(16, description="The frames' depth.")
    encoding: Literal["srgb", "linear"] = Field("linear", description="The frames' transfer curve.")
