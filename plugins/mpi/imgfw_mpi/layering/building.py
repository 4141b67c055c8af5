"""Planes, with the lens that goes with them, from whatever is known of a scene."""

from dataclasses import replace

import numpy as np

from imgfw_mpi.layering.slicing import SlicedLayers
from imgfw_mpi.lens_settings import USUAL_F_NUMBER, as_sweep, f_numbers_of, focus_of, is_directed
from imgfw_mpi.reblurring import SIDE, blur_scale
from imgfw_mpi.smoothing import smoothed
from imgfw_mpi.types.planes import Planes, Unit
from imgfw_sdk import Confidence, Depth, Disparity, FocusStack, Image, InputError, in_threads
from imgfw_sdk.arrays import FloatArray, quantised
from imgfw_sdk.pictures import fitted, thinned
from imgfw_sdk.pyramids import resized, without_gaps
from imgfw_sdk.transfer import linear_to_srgb
from imgfw_sdk.types.maps import require_same_size

USUAL_BLUR = 0.012  # Of the longer side: the radius between the ends of the scene, where no stack shows it.
STRAY = 0.2  # The percentage of pixels at each end of the depths that is too few to have planes of its own.


def _inverse_depth(given: Disparity | Depth) -> tuple[FloatArray, Unit]:
    """Values that rise towards the camera, and their unit."""
    if isinstance(given, Disparity):
        return given.values, given.unit
    if given.unit == "m":
        return 1 / np.where(given.values > 0, given.values, np.float32(np.nan)), "1/m"
    return -given.values, "relative"


def unit_of(stack: FocusStack) -> Unit:
    """That of planes which lie at the stack's settings of focus."""
    return "relative" if stack.focus_unit == "steps" else stack.focus_unit


def storable(image: Image, side: int) -> Image:
    """At most `side` pixels long, in RGB integers under a curve."""
    small = replace(image, pixels=fitted(image.pixels, side))
    if small.encoding == "linear" or small.pixels.dtype.kind == "f":
        small = Image(quantised(linear_to_srgb(small.linear()), 16))
    return small if small.pixels.shape[2] == 3 else Image(small.pixels.repeat(3, 2), small.encoding)


def _measured_blur(stack: FocusStack, image: Image, values: FloatArray) -> float:
    """The blur of the stack's widest aperture, in the `image`'s pixels, for a unit of `values`."""
    stack, values = as_sweep(stack), fitted(values[..., None], SIDE)[..., 0]
    focus, f_numbers = focus_of(stack), f_numbers_of(stack)
    # The widest frames at the two ends of the stack are the most blurred.
    ends = sorted({int(np.lexsort((f_numbers, way * focus))[0]) for way in (1, -1)})
    ways = [0 * focus] if np.ptp(focus) == 0 else [focus] if is_directed(stack) else [focus, 1 - focus]
    apertures = f_numbers.min() / f_numbers
    choices = [[np.abs(values - way[end]) * apertures[end] for end in ends] for way in ways]
    return blur_scale(image, list(in_threads(stack.frames.image, ends, "Reading")), choices)


def _trusted(values: FloatArray, confidence: FloatArray, image: Image) -> FloatArray:
    """`values`, with the unsure ones taken from sure ones nearby that look alike, and inside the sure ones' range."""
    weights = thinned(confidence) ** 2 + 1e-6
    far, near = np.percentile(thinned(values), (STRAY, 100 - STRAY), weights=weights, method="inverted_cdf").tolist()
    places, _ = smoothed(((values - far) / (near - far or 1)).clip(0, 1), confidence, image)
    return np.asarray(far + (near - far) * places)


def planes_of(
    image: Image,
    given: Disparity | Depth,
    confidence: Confidence | None,
    stack: FocusStack | None,
    blur_px: float | None,
    count: int,
    side: int,
) -> Planes:
    """`count` planes at even steps of inverse depth. With a `stack`, `given` is in the units of its focus.

    `blur_px` is in the image's pixels.
    """
    require_same_size(image=image.pixels, map=given.values)
    if confidence:
        require_same_size(image=image.pixels, confidence=confidence.values)
    if stack:
        require_same_size(image=image.pixels, frame=np.broadcast_to(0, stack.frames.shape))
    small, (values, unit) = storable(image, side), _inverse_depth(given)
    if not np.isfinite(values).any():
        raise InputError("The depth or disparity map has no values.")
    values = resized(without_gaps(values[..., None])[..., 0], small.pixels.shape)
    if confidence:
        values = _trusted(values, resized(np.nan_to_num(confidence.values), values.shape), small)
    far, near = np.percentile(thinned(values), (STRAY, 100 - STRAY)).tolist()
    span = near - far or 1
    layers = SlicedLayers(small.pixels, np.clip((values - far) * ((count - 1) / span), 0, count - 1), count)
    f_number = float(f_numbers_of(stack).min()) if stack else USUAL_F_NUMBER
    if stack and isinstance(given, Disparity) and is_directed(stack) and np.ptp(focus_of(stack)):
        unit = unit_of(stack)
    if blur_px:
        blur = blur_px * len(small.pixels) / len(image.pixels)
    elif not stack:
        blur = USUAL_BLUR * max(small.pixels.shape) / span
    elif isinstance(given, Disparity) or unit == stack.focus_unit == "1/m":
        blur = _measured_blur(stack, small, values)
    else:
        raise InputError("This depth is not in the units of the stack's focus. Give the disparity, or set blur_px.")
    assert small.encoding != "linear"
    return Planes(layers, np.linspace(far, far + span, count), unit, blur, f_number, small.encoding, small.profile)
