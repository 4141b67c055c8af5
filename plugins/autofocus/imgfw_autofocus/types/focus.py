"""One decision."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from imgfw_autofocus.types.rigs import Region
from imgfw_sdk import Data, Panel
from imgfw_sdk.files.stored import Stored
from imgfw_sdk.types.formats import extension_for

OneLook = Literal["network", "zncc", "mobilenet", "mcunet", "mobilenet_no_field"]


class Advice(Stored):
    """What focus.json holds. A number is None if the direction is unknown, or if it needs the lens's position."""

    method: str
    region: Region
    direction: Literal["nearer", "farther", "stay", "unknown"]
    confidence: float
    defocus_px: float | None = None
    move_dioptres: float | None = None
    move_positions: float | None = None
    position: float | None = None
    position_of_49: int | None = None
    distance_m: float | None = None


@dataclass(frozen=True, eq=False)
class Focus(Data):
    """Where to move the lens, and a picture of the region that was judged."""

    advice: Advice
    picture: Panel = field(repr=False)

    formats = (".json",)

    def save(self, path: Path | str) -> None:
        """Write the advice as JSON."""
        extension_for(self, path)
        Path(path).write_text(self.advice.model_dump_json(indent=1) + "\n", "utf-8")

    def view(self) -> list[Panel]:
        """The region in the frame."""
        return [self.picture]
