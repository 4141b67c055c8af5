"""One decision on a pair from files."""

from typing import Any

import cv2
import numpy as np

from imgfw_autofocus.field import evaluated, mean_of
from imgfw_autofocus.focusing.aim import Aim
from imgfw_autofocus.focusing.methods import Method, verdict
from imgfw_autofocus.lens import DIOPTRES, STEP, position_for
from imgfw_autofocus.types.focus import Advice, Focus
from imgfw_autofocus.types.profile import DeviceProfile
from imgfw_autofocus.types.rigs import Region
from imgfw_autofocus.views import grey_light
from imgfw_sdk import DualPixelPair, Image, Panel
from imgfw_sdk.pictures import PREVIEW_SIDE, fitted, photo_panel
from imgfw_sdk.transfer import decoded


def _picture(image: Image, region: Region, caption: str) -> Panel:
    small = decoded(fitted(image.pixels, PREVIEW_SIDE), image.encoding)
    light = np.broadcast_to(small, (*small.shape[:2], 3))
    box = [round(each * len(light) / len(image.pixels)) for each in region]
    return photo_panel(cv2.rectangle(light.copy(), box, (0.1, 1, 0.1), 3), "linear", caption)


def _numbers(move: float, aim: Aim, profile: DeviceProfile, focus: float | None) -> dict[str, Any]:
    numbers = {"defocus_px": -move * mean_of(profile.gain), "move_dioptres": move, "move_positions": move / STEP}
    if focus is None:
        return numbers
    subject = focus + move + float(evaluated(profile.curvature, *aim.field.mean((0, 2, 3))))
    return numbers | {
        "position": profile.position_for(focus + move) if profile.lens else None,
        "position_of_49": round(float(position_for(focus + move))),
        "distance_m": 1 / subject if subject > 0 else None,
    }


def advised(
    pair: DualPixelPair, aim: Aim, profile: DeviceProfile, focus: float | None, name: str, method: Method
) -> Focus:
    """Where to move a lens that is at `focus` dioptres, by the `method` called `name`."""
    images = [pair.frames.image(index) for index in range(2)]
    views = np.stack([grey_light(Image(each.pixels[aim.region.slices], each.encoding)) for each in images])
    found = verdict(method, views, aim, float(DIOPTRES.mean()) if focus is None else focus)
    direction = "unknown" if found.is_open else "stay" if found.is_there else "nearer" if found.move > 0 else "farther"
    numbers = {} if found.is_open else _numbers(found.move, aim, profile, focus)
    advice = Advice(method=name, region=aim.region, direction=direction, confidence=found.confidence, **numbers)
    return Focus(advice, _picture(images[0], aim.region, f"The region that was judged: {direction}."))
