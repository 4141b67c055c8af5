"""Camera raw, developed alike for every frame: linear, 16 bits, daylight balance, no brightening."""

from pathlib import Path

import numpy as np
import rawpy

from imgfw_sdk.arrays import Array
from imgfw_sdk.files.header import Header

_ORIENTATIONS = {3: 3, 5: 8, 6: 6}  # LibRaw's numbers to EXIF's.


def read_header(path: Path) -> Header:
    """The header."""
    with path.open("rb") as file, rawpy.imread(file) as raw:
        shape = raw.sizes.height, raw.sizes.width, 1 if raw.num_colors == 1 else 3
        return Header(shape, np.dtype(np.uint16), "linear", orientation=_ORIENTATIONS.get(raw.sizes.flip, 1))


def read_page(path: Path, page: int) -> Array:
    """The developed pixels, with sRGB's primaries."""
    with path.open("rb") as file, rawpy.imread(file) as raw:
        # By default LibRaw also moves white to each frame's own brightest value.
        pixels = raw.postprocess(gamma=(1, 1), no_auto_bright=True, adjust_maximum_thr=0, output_bps=16, user_flip=0)
    return np.asarray(pixels)
