"""All that the core knows of data: it pickles, it saves in some formats, and it shows itself."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, TypeAlias

Figures: TypeAlias = dict[str, float]


@dataclass(frozen=True)
class ColourBar:
    """The scale of a picture: CSS `colours` at even steps from `low` to `high`."""

    colours: tuple[str, ...]
    low: float
    high: float
    unit: str


@dataclass(frozen=True)
class Panel:
    """One picture in the report: the bytes of a PNG or JPEG file, and plain text to go under it."""

    picture: bytes
    media_type: str
    caption: str = ""
    bar: ColourBar | None = None
    html: str = ""
    """Markup that follows the picture as it is, for a viewer. It must hold no text from the user."""


class Data:
    """The base of every type that passes between steps. The cache stores it by pickling."""

    formats: ClassVar[tuple[str, ...]] = ()
    """The lower-case extensions that `save` writes, such as ".pfm"; "/" stands for a folder."""

    def save(self, path: Path | str) -> None:
        """Write a file in the format of `path`'s extension.

        A subclass may add keyword-only options, which pipelines give under `with`.
        """
        raise NotImplementedError(f"{type(self).__name__} has no file format.")

    def view(self) -> list[Panel]:
        """Pictures for the report."""
        return []
