"""The options of `imgfw photometric train` and `imgfw photometric search`."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from imgfw_sdk.learning.settings import TrainingSettings


class _Shared(TrainingSettings):
    batch_scale: float = Field(1, ge=0.1, le=1000, description="Multiplies the batch's size; a GPU wants 16 or so.")


class Settings(_Shared):
    """Train the per-pixel network, or the paper's network for lights or for normals, on simulated captures."""

    network: Literal["pixels", "lights", "normals"] = Field("pixels", description="What to train.")
    cells: Path | None = Field(None, description="A cell file, in place of the paper's cells.")
    random_cells: bool = Field(False, description="Draw the cells at random by the seed, to judge a search by.")

    @model_validator(mode="after")
    def _sensible(self) -> Self:
        if self.network == "pixels" and (self.cells or self.random_cells):
            raise ValueError("the per-pixel network has no cells; add --network lights or --network normals")
        if self.cells and self.random_cells:
            raise ValueError("give --cells or --random-cells, not both")
        return self


class SearchSettings(_Shared):
    """Search for the cells of one of the paper's networks by DARTS, and write them as a cell file."""

    network: Literal["lights", "normals"] = Field("lights", description="Whose cells to search for.")
    choice_rate: float = Field(0.01, gt=0, description="The learning rate of the choices between operations.")
