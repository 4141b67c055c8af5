"""A page that refocuses planes in the browser, with no network."""

import base64
import json
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from imgfw_sdk.arrays import Array, quantised
from imgfw_sdk.files.png_jpeg import jpeg_bytes, png_bytes
from imgfw_sdk.pyramids import quickly_fitted

if TYPE_CHECKING:
    from imgfw_mpi.types.planes import Planes

SIDE = 1280


def viewer_page(planes: "Planes") -> str:
    """The whole page, with the layers inside it."""

    def pictures(layer: Array) -> list[str]:
        """Colours and alpha apart: WebP would hold both, but takes five times as long."""
        small = quickly_fitted(layer, SIDE, cv2.INTER_LINEAR)
        small = small if small.itemsize == 1 else cv2.convertScaleAbs(small, alpha=1 / 257)
        files = {
            "jpeg": jpeg_bytes(cv2.cvtColor(small, cv2.COLOR_RGBA2RGB), 90, planes.profile),
            "png": png_bytes(cv2.extractChannel(small, 3)[..., None]),
        }
        return [f"data:image/{kind};base64,{base64.b64encode(data).decode()}" for kind, data in files.items()]

    layers = planes.layers.each(pictures, "Packing layers")
    far, span = planes.positions[0], np.ptp(planes.positions) or 1
    seen = (planes.seen_positions(small=True) - far) / span
    scene = {
        "layers": layers,
        "positions": ((planes.positions - far) / span).tolist(),
        "blur": float(planes.blur_px * span / planes.size[1]),
        "focus": float((planes.position_at(None) - far) / span),
        "fNumber": planes.f_number,
        "map": {"width": seen.shape[1], "values": base64.b64encode(quantised(seen, 8).tobytes()).decode()},
    }
    return Path(__file__).with_name("viewer.html").read_text("utf-8").replace("SCENE", json.dumps(scene))
