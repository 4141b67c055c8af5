"""Which files of a folder are the capture, and in what order."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from imgfw.errors import InputError
from imgfw.runtime import note
from imgfw_sdk.files.images import RAW_EXTENSIONS, READERS, reads_raw

_NOT_A_FRAME = re.compile(
    r"mask|preview|thumbnail|albedo|all.?in.?focus|(?:normal|depth).?map"
    r"|(?<![a-z])(?:thumb|normals?|gt|depth|stacked)(?![a-z])"
)


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts frame 10 after frame 9, in any letter case."""
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def stem_of(name: str) -> str:
    """A name in a list, without its folders, as any system writes them, its extension, case or spacing."""
    plain = unicodedata.normalize("NFKC", PureWindowsPath(name).name).casefold()  # macOS stores accents apart.
    return re.sub(r"\.[a-z]\w{1,3}$", "", " ".join(plain.split()))


def image_files(folder: Path) -> list[Path]:
    """The images in a folder, in natural order. Hidden files and other kinds of file are left out.

    Of a RAW and JPEG pair, the RAW file is taken if it can be read, and otherwise the JPEG.
    """
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: cannot be listed ({error.strerror}).") from error
    files = [each for each in entries if each.suffix.lower() in READERS and each.name[0] != "." and not each.is_dir()]
    raws = {each.stem.casefold(): each for each in files if each.suffix.lower() in RAW_EXTENSIONS}
    jpegs = {each.stem.casefold(): each for each in files if each.suffix.lower() in (".jpg", ".jpeg")}
    twins = {(jpegs if reads_raw() else raws)[stem] for stem in raws.keys() & jpegs.keys()}
    if not files:
        inner = [each.name for each in entries if each.is_dir() and each.name[0] != "."]
        hint = f' Did you mean a folder in it, such as "{inner[0]}"?' if inner else ""
        raise InputError(f"{folder}: holds no images (PNG, JPEG, TIFF, PGM, PFM, .npy or camera raw).{hint}")
    return sorted((each for each in files if each not in twins), key=natural_order)


def extras_among(files: Sequence[Path]) -> dict[Path, set[str]]:
    """The images that are not frames but masks, previews or results, with the words in their names that say so.

    A word that most names have is the subject's name, as in a series of "mask_01.jpg".
    """
    words = {each: set(_NOT_A_FRAME.findall(each.stem.casefold())) for each in files}
    counts = Counter(word for own in words.values() for word in own)
    usual = {word for word, count in counts.items() if count > len(files) / 2}
    telling = {each: own if own == {each.stem.casefold()} else own - usual for each, own in words.items()}
    return {each: own for each, own in telling.items() if own}


def without_extras(files: Sequence[Path]) -> list[Path]:
    """The `files` that are frames. A note names the others."""
    extras = extras_among(files)
    if not 0 < len(extras) < len(files):
        return list(files)
    note(f"Passed over, by their names: {', '.join(each.name for each in extras)}.")
    return [each for each in files if each not in extras]


def find_file(folder: Path, *names: str) -> Path | None:
    """The first of `names` that is in `folder`, in any letter case."""
    present = {each.name.casefold(): each for each in folder.iterdir()}
    return next((present[name.casefold()] for name in names if name.casefold() in present), None)
