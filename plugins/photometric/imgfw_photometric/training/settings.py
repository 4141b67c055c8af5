"""The options of `imgfw photometric train`."""

from pydantic import Field

from imgfw_sdk.learning.settings import TrainingSettings


class Settings(TrainingSettings):
    """Train the per-pixel network on simulated pixels."""

    batch_samples: int = Field(16_384, ge=2048, description="Pixels times lights a step; a GPU wants 400,000 or so.")
