"""The planes that a fit starts from."""

from dataclasses import replace

import numpy as np

from imgfw_mpi.layering.building import USUAL_BLUR, storable, unit_of
from imgfw_mpi.lens_settings import f_numbers_of
from imgfw_mpi.types.layers import ArrayLayers
from imgfw_mpi.types.planes import Planes
from imgfw_sdk import FocusStack
from imgfw_sdk.arrays import FloatArray, quantised
from imgfw_sdk.pictures import fitted


def noise_planes(stack: FocusStack, positions: FloatArray, blur: float | None, side: int, seed: int) -> Planes:
    """Planes of random colours and alphas, as a start for a fit. `blur` is in the stack's pixels."""
    first = storable(stack.frames.image(0), side)
    layers = quantised(np.random.default_rng(seed).uniform(0.2, 0.8, (len(positions), *first.pixels.shape[:2], 4)), 16)
    layers[0, ..., 3] = 65535
    scale = len(first.pixels) / stack.frames.shape[0]
    blur = blur * scale if blur else 3 * USUAL_BLUR * max(first.pixels.shape) / (float(np.ptp(positions)) or 1)
    assert first.encoding != "linear"
    f_number = float(f_numbers_of(stack).min())
    return Planes(ArrayLayers(layers), positions, unit_of(stack), blur, f_number, first.encoding, first.profile)


def shrunk(planes: Planes, side: int) -> Planes:
    """The planes at most `side` pixels long."""
    layers = ArrayLayers(planes.layers.each(lambda layer: fitted(layer, side), "Shrinking"))
    return replace(planes, layers=layers, blur_px=planes.blur_px * layers.shape[1] / planes.size[0])
