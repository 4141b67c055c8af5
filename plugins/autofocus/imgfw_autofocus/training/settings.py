"""The options of `imgfw autofocus train`."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from imgfw_sdk.learning.settings import TrainingSettings


class Settings(TrainingSettings):
    """Train a default network on many simulated devices, or one of the paper's on the simulated phone or on sweeps."""

    network: Literal["map", "region", "mobilenet", "mcunet"] = Field("map", description="What to train.")
    no_field: bool = Field(False, description="Keep a patch's place in the frame from the paper's network.")
    half_size: bool = Field(False, description="Start the paper's network on simulated patches of 64², which is quick.")
    data: Path | None = Field(None, description="A Learning to Autofocus folder, in place of the simulator.")
    near_m: float = Field(0.2, gt=0, lt=100, description="The distance of black in that folder's depth maps.")
    wrong_labels: float = Field(0, ge=0, lt=1, description="Spoil this share of the paper's network's labels.")
    patterns: int = Field(1000, ge=1, description="Surfaces to build scenes from; each takes 1.3 MB of memory.")
    batch: int = Field(64, ge=2, description="Patches a step; a map's crop counts as nine. A GPU wants 256 or so.")
    reuse: int = Field(8, ge=1, description="How often a simulated scene is shown, with new noise. A GPU wants 1.")

    @model_validator(mode="after")
    def _sensible(self) -> Self:
        if self.network in ("map", "region") and (self.no_field or self.half_size or self.data or self.wrong_labels):
            raise ValueError("--no-field, --half-size, --data and --wrong-labels are for the paper's networks")
        return self
