"""Still images given together, as in `*.jpg`. A step is handed their folder, which then lists no other images."""

import os
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imgfw.errors import InputError

if TYPE_CHECKING:
    _SystemPath = Path
else:
    _SystemPath = type(Path())  # Python 3.11 cannot subclass Path itself.

_DEVELOPED = ".png .jpg .jpeg .tif .tiff .pfm .npy .exr .bmp .webp .heic .avif .jxl .pgm .ppm"
_RAW = ".dng .cr2 .cr3 .nef .nrw .arw .raf .orf .rw2 .pef .srw"
STILLS = frozenset(f"{_DEVELOPED} {_RAW}".split())
LARGEST_COMPANION = 10_000_000  # Bytes: above any list of lights or settings, and below the videos on a camera's card.


def is_still(path: Path) -> bool:
    """Whether `path` is named like a still image."""
    return path.suffix.lower() in STILLS and not path.is_dir()


class Selection(_SystemPath):
    """A folder that lists the `chosen` images and the small files beside them, such as a list of lights."""

    chosen: tuple[str, ...] = ()  # Empty in the paths that pathlib derives from this one, which list everything.
    was_listed = False

    @classmethod
    def of(cls, files: Sequence[Path]) -> "Selection":
        """The selection of some files in one folder."""
        if absent := [each for each in files if not each.is_file()]:
            raise InputError(f"{absent[0]}: no such file.")
        folders = {os.path.abspath(each.parent) for each in files}
        if len(folders) != 1:
            raise InputError("The images of one capture must be in one folder. With --batch, each is an input.")
        selection = cls(folders.pop())
        selection.chosen = tuple(sorted({each.name for each in files}))
        return selection

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self),), {"chosen": self.chosen}

    def files(self) -> list[Path]:
        """All that the folder shows."""
        others = (each for each in Path(self).iterdir() if each.name[0] != "." and not is_still(each))
        companions = (each for each in others if each.is_file() and each.stat().st_size <= LARGEST_COMPANION)
        return sorted({*(Path(self, name) for name in self.chosen), *companions})

    def iterdir(self) -> Generator[Path, None, None]:  # type: ignore[override]
        """As `Path.iterdir`."""
        self.was_listed = True
        yield from self.files() if self.chosen else Path(self).iterdir()

    def glob(self, pattern: str, **options: Any) -> Generator[Path, None, None]:  # type: ignore[override]
        """As `Path.glob`."""
        shown = set(self.iterdir())
        yield from (each for each in Path(self).glob(pattern, **options) if each in shown or not self.chosen)


def chosen_files(path: Path) -> list[Path]:
    """The images that `path` selects; none if it is an ordinary path."""
    return [Path(path, name) for name in path.chosen] if isinstance(path, Selection) else []
