"""Text files whose lines end in three numbers: lists of lights, and camera matrices."""

import re
from pathlib import Path

import numpy as np

from imgfw_sdk import InputError
from imgfw_sdk.arrays import FloatArray

_NUMBER = r"([-+]?(?:\d+{0}?\d*|{0}\d+)(?:e[-+]?\d+)?)"


def _row_pattern(point: str, gap: str) -> re.Pattern[str]:
    number = '"?' + _NUMBER.format(point) + '"?'
    return re.compile(f"(?:(.*?){gap})?{number}{gap}{number}{gap}{number}[\\s;,]*", re.IGNORECASE)


# A comma is a decimal mark only where something else parts the numbers.
_ROWS = _row_pattern(r"\.", r"(?:\s*[;,]\s*|\s+)"), _row_pattern("[.,]", r"(?:\s*;\s*|\s+)")
_LONGEST_LINE = 1000


def read_rows(path: Path) -> tuple[list[str], FloatArray]:
    """The text before each line's last three numbers, and the numbers, (N, 3).

    Blank lines, comments and whatever stands above the first row, such as a count, are passed over.
    """
    names, rows = [], []
    for number, whole in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        line = re.sub(r"(^|\s)#\s.*|^#.*", "", whole.replace("\u2212", "-").strip()).strip()
        if not line.strip(",; \t\x1a"):
            continue
        found = len(line) < _LONGEST_LINE and (_ROWS[1].fullmatch(line) or _ROWS[0].fullmatch(line))
        if found and re.search(r"\.[a-z]\w{1,3}\"?[\s;,]+[-+.\d]", found[1] or "", re.IGNORECASE):
            raise InputError(f"{path}:{number}: has more than three numbers after the image's name.")
        if found:
            names.append((found[1] or "").strip(" \t\"'"))
            rows.append([float(each.replace(",", ".")) for each in found.groups()[1:]])
        if (rows and not found) or (found and not np.isfinite(rows[-1]).all()):
            raise InputError(f'{path}:{number}: "{whole.strip()[:60]}" does not end in three numbers.')
    if not rows:
        raise InputError(f"{path}: has no lines that end in three numbers, in UTF-8.")
    return names, np.array(rows, np.float32)
