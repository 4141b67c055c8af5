"""The options of `imgfw mpi train`."""

from pydantic import Field

from imgfw_sdk.learning.settings import TrainingSettings


class Settings(TrainingSettings):
    """Train the network that fuses a stack and finds its depth, on simulated stacks."""

    scenes: int = Field(800, ge=1, description="Scenes to simulate, with four stacks each; each takes 4 MB of memory.")
    batch: int = Field(4, ge=1, description="Stacks a step; a GPU wants 64 or so.")
