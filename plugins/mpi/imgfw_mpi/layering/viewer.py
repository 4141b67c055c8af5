"""A page that refocuses planes in the browser, with no network."""

import base64
import io
import json
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import PIL.Image

from imgfw_sdk import in_threads
from imgfw_sdk.arrays import Array, quantised, unit_range
from imgfw_sdk.pictures import fitted

if TYPE_CHECKING:
    from imgfw_mpi.types.planes import Planes

SIDE = 1280
MAP_SIDE = 256  # Of the map that a click is looked up in.


def viewer_page(planes: "Planes") -> str:
    """The whole page, with the layers inside it."""

    def picture(layer: Array) -> str:
        small, stream = fitted(layer, SIDE), io.BytesIO()
        image = PIL.Image.fromarray(small if small.itemsize == 1 else quantised(unit_range(small), 8))
        image.save(stream, "WEBP", quality=90, method=0, exact=True, icc_profile=planes.profile)
        return "data:image/webp;base64," + base64.b64encode(stream.getvalue()).decode()

    height, width = planes.layers.shape[1:3]
    far, span = planes.positions[0], np.ptp(planes.positions) or 1
    seen = (planes.seen_positions(max(1, max(height, width) // MAP_SIDE)) - far) / span
    scene = {
        "layers": list(in_threads(picture, list(planes.layers), "Packing layers")),
        "positions": ((planes.positions - far) / span).tolist(),
        "blur": float(planes.blur_px * span / width),
        "focus": float((planes.position_at(None) - far) / span),
        "fNumber": planes.f_number,
        "map": {"width": seen.shape[1], "values": base64.b64encode(quantised(seen, 8).tobytes()).decode()},
    }
    return Path(__file__).with_name("viewer.html").read_text("utf-8").replace("SCENE", json.dumps(scene))
