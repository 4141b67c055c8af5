"""What is known of one device."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

from imgfw_autofocus.field import Terms, evaluated, field_of, mean_of
from imgfw_autofocus.lens import DIOPTRES
from imgfw_sdk import Data, InputError, Map, Panel
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.files.stored import Stored, read_stored
from imgfw_sdk.types.formats import extension_for

Grid = tuple[tuple[PositiveFloat, ...], ...]
THE_49 = tuple(enumerate(DIOPTRES.tolist()))


class DeviceProfile(Stored, Data):
    """At a place in the field, disparity = gain · (focus + curvature − the subject's dioptres).

    `gain` is in pixels a dioptre, in frames of `size` (width, height) that are split along `split`. `lens` pairs the
    device's own lens positions with the dioptres that they focus at; a lens that was not moved has `focus` instead.
    `shading` is a white sheet's left and right view as coarse grids.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    size: tuple[PositiveInt, PositiveInt]
    split: Literal["x", "y"] = "x"
    gain: Terms
    curvature: Terms = (0, 0, 0, 0)
    lens: Annotated[tuple[tuple[float, float], ...], Field(min_length=2)] | None = THE_49
    focus: float | None = None
    black_level: float | None = None
    white_level: float | None = None
    shading: tuple[Grid, Grid] | None = None

    formats: ClassVar[tuple[str, ...]] = (".json",)

    @model_validator(mode="after")
    def _sensible(self) -> Self:
        steps = np.sign(np.diff(sorted(self.lens or THE_49), axis=0))
        if abs(steps.prod(1).sum()) < len(steps):
            raise ValueError("the lens's dioptres must rise or fall steadily with its position")
        if (evaluated(self.gain, *field_of((16, 32))) * mean_of(self.gain)).min() <= 0:
            raise ValueError("the gain must have one sign over the whole frame")
        shapes = {(len(grid), len(row)) for grid in self.shading or () for row in grid or [()]}
        if len(shapes) > 1 or any(0 in each for each in shapes):
            raise ValueError("the rows of the shading must be equally long, and not empty")
        return self

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """The profile in a JSON file."""
        return read_stored(cls, Path(path))

    def save(self, path: Path | str) -> None:
        """Write it as JSON."""
        extension_for(self, path)
        Path(path).write_text(self.model_dump_json(indent=1) + "\n", "utf-8")

    def view(self) -> list[Panel]:
        """The gain over the frame."""
        gain = evaluated(self.gain, *field_of((min(self.size) // 8 + 1, max(self.size) // 8 + 1)))
        (panel,) = Map(gain if self.split == "x" else gain.T).view()
        return [Panel(panel.picture, panel.media_type, "Pixels of disparity for a dioptre of defocus.", panel.bar)]

    def for_size(self, size: tuple[int, int]) -> Self:
        """The profile of the same device's frames when they are scaled, or turned between landscape and portrait."""
        scale = max(size) / max(self.size)
        if abs(min(size) - scale * min(self.size)) > 2:
            raise InputError(
                "The pair is {}×{}, but the device profile is for whole frames of {}×{}.".format(*size, *self.size)
            )
        changes: dict[str, object] = {"size": size, "gain": tuple(scale * each for each in self.gain)}
        if (size[0] < size[1]) != (self.size[0] < self.size[1]):
            # Which way it was turned is not known, and shading differs from side to side.
            changes |= {"split": "y" if self.split == "x" else "x", "shading": None}
        return self.model_copy(update=changes)

    def _table(self) -> FloatArray:
        """The positions, rising, and their dioptres."""
        if self.lens is None:
            raise InputError("The device profile is of a lens that was not moved, so it knows no lens positions.")
        return np.array(sorted(self.lens)).T

    @property
    def travel(self) -> tuple[float, float]:
        """The farthest and the nearest that the lens focuses, in dioptres."""
        _, dioptres = self._table()
        return float(dioptres.min()), float(dioptres.max())

    def dioptres_at(self, position: float) -> float:
        """Where one of the device's own lens positions focuses."""
        positions, dioptres = self._table()
        if not positions[0] <= position <= positions[-1]:
            raise InputError(
                f"The lens position is {position:g}, but it goes from {positions[0]:g} to {positions[-1]:g}."
            )
        return float(np.interp(position, positions, dioptres))

    def position_for(self, dioptres: float) -> float:
        """The device's own lens position that comes nearest to focusing at `dioptres`."""
        positions, known = self._table()
        return float(np.interp(dioptres, np.sort(known), positions[known.argsort()]))
