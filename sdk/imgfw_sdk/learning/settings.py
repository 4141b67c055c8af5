"""The settings that every training command takes. This module does not load torch."""

import shlex
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field


class TrainingSettings(BaseModel):
    """A plugin subclasses this to add its own; each field becomes a command-line option."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    minutes: float | None = Field(None, gt=0, description="Time budget for the training steps.")
    steps: int | None = Field(None, gt=0, description="Step budget. The first budget to end counts.")
    learning_rate: float = Field(2e-3, gt=0, description="The highest learning rate.")
    seed: int = Field(0, ge=0, description="Seeds the first weights, the data and its order.")
    start_from: Path | None = Field(None, description="Weights to go on from, in place of random ones.")


def option_name(field: str) -> str:
    """The command-line option of a field."""
    return "--" + field.replace("_", "-")


def option_words(settings: BaseModel) -> list[str]:
    """The command-line options that give `settings`.

    Paths are cut to their last part, since weights get passed on and folders name their owner.
    """
    words = []
    for name, value in settings:
        option = option_name(name)
        if isinstance(value, bool):
            words += [option] * value
        elif value is not None:
            words += [option, shlex.quote(value.name if isinstance(value, Path) else str(value))]
    return words
