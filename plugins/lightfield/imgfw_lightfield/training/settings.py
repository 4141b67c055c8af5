"""The options of `imgfw lightfield train`."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from imgfw_sdk.learning.settings import TrainingSettings


class Settings(TrainingSettings):
    """Train a light-field network on simulated scenes, and on your own if you have them."""

    network: Literal["default", "fen_a", "fen_b2", "fen_b4"] = Field("default", description="What to train.")
    dense: bool = Field(False, description="Give a FEN all 81 views, as nine EPI volumes.")
    scenes: int = Field(3200, ge=0, description="Scenes to simulate; each takes 1.7 MB of memory, 4 if dense.")
    validation_scenes: int = Field(24, ge=1, description="Other simulated scenes, to score the network on.")
    pool: Path | None = Field(None, description="A folder that keeps the simulated scenes for later runs.")
    data: Path | None = Field(None, description="A folder of your own 9×9 scenes with true disparity.")
    batch_pixels: int = Field(18_432, ge=4096, description="Pixels a step; a GPU wants 200,000 or so.")

    @model_validator(mode="after")
    def _sensible(self) -> Self:
        if self.dense and self.network == "default":
            raise ValueError("--dense is for the FEN networks")
        if not (self.scenes or self.data):
            raise ValueError("--scenes 0 needs --data")
        return self
