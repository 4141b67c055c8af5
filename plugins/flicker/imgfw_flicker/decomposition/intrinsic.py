"""Intrinsic images from end to end."""

from typing import NamedTuple

import numpy as np

from imgfw_flicker.decomposition.colours import highlight_tint, relative_colours
from imgfw_flicker.decomposition.gloss import specular_shading
from imgfw_flicker.decomposition.retinex import reflectance_and_shading
from imgfw_sdk import note
from imgfw_sdk.arrays import BoolArray, FloatArray

ASSUMPTION = "all the light together is taken to be white, as the camera's own balance has it"


class Intrinsics(NamedTuple):
    """Lamp n's image is (`diffuse`[n] · `reflectance` + `specular`[n]) · `colours`[n].

    `colours`, (N, 3), have a mean of 1. Where they are only relative there is no `specular`, (N, H, W).
    `reflectance` and the white-balanced sum of the images, `balanced`, are (H, W, 3).
    """

    colours: FloatArray
    reflectance: FloatArray
    diffuse: FloatArray
    specular: FloatArray | None
    balanced: FloatArray


def _whitened(lights: FloatArray, colours: FloatArray) -> FloatArray:
    return np.divide(lights, colours[:, None, None], dtype=np.float32)


def _parts(lights: FloatArray, colours: FloatArray, specular: FloatArray | None) -> Intrinsics:
    white = _whitened(lights, colours)
    matte = white if specular is None else white - specular[..., None]
    return Intrinsics(colours, *reflectance_and_shading(np.maximum(matte, 0)), specular, white.sum(0))


def diffuse_only(lights: FloatArray, unsmoothed: FloatArray, usable: BoolArray) -> Intrinsics:
    """Under the model that has no gloss. `lights` and `unsmoothed` are (N, H, W, 3), and `usable` is (H, W)."""
    note(f"Lamp colours are relative only, as the diffuse model leaves them open: {ASSUMPTION}.")
    return _parts(lights, relative_colours(unsmoothed, usable), None)


def dichromatic(lights: FloatArray, unsmoothed: FloatArray, usable: BoolArray, is_compressed: bool) -> Intrinsics:
    """Under the model with gloss, or without it if no highlights can be trusted."""
    colours = relative_colours(unsmoothed, usable)
    tint = highlight_tint(_whitened(unsmoothed, colours), usable, is_compressed)
    if not tint.is_sure:
        is_alone = len(lights) == 1
        cause = "under one lamp highlights look like pale paint" if is_alone else "there are no usable highlights"
        note(f"Lamp colours are relative only, since {cause}: {ASSUMPTION}. There is no specular shading.")
        return _parts(lights, colours, None)
    colours = colours * tint.colour
    colours /= colours.mean(1, keepdims=True)
    believable = np.where(usable[..., None], unsmoothed, lights)
    return _parts(lights, colours, specular_shading(_whitened(believable, colours)))
