"""ICC colour profiles, as far as they bear on the transfer curve."""

import functools
import io
import math
from contextlib import suppress
from typing import Any

import numpy as np

from imgfw_sdk.arrays import quantised
from imgfw_sdk.transfer import Encoding, srgb_to_linear

_GREY = 64  # Dark enough that sRGB and a gamma of 2.2 differ.
_USUAL_CURVES: dict[int, Encoding] = {64: "srgb", 62: 2.2, 81: 1.8, 137: "linear"}


def _undated(profile: bytes) -> bytes:
    """With no date in their profile, equal images make equal files."""
    return bytes(profile[:24] + bytes(12) + profile[36:])


@functools.cache
def adobe_rgb_profile() -> bytes:
    """A profile with the primaries and the curve of Adobe RGB."""
    import imagecodecs

    return _undated(imagecodecs.cms_profile("adobergb"))


@functools.cache
def srgb_profile(is_grey: bool = False) -> bytes:
    """An sRGB profile, or a grey one with its curve."""
    import imagecodecs

    curve = quantised(srgb_to_linear(np.linspace(0, 1, 256)), 16)
    profile = (
        imagecodecs.cms_profile("gray", whitepoint=(0.3127, 0.329), transferfunction=curve)
        if is_grey
        else imagecodecs.cms_profile("srgb")
    )
    return _undated(profile)


@functools.lru_cache(16)
def _profile_curve(profile: bytes) -> Encoding:
    """The curve of a profile, found from the sRGB value that it gives one grey."""
    from PIL import Image, ImageCms

    with suppress(OSError, ImageCms.PyCMSError):
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        grey = Image.new("L", (1, 1), _GREY).convert("L" if profile[16:20] == b"GRAY" else "RGB")
        shown = ImageCms.profileToProfile(grey, source, ImageCms.createProfile("sRGB"), outputMode="RGB")
        value = int(np.asarray(shown)[0, 0, 1].clip(1, 254))
        light = float(srgb_to_linear(np.array(value / 255)))
        return _USUAL_CURVES.get(value) or round(math.log(light) / math.log(_GREY / 255), 2)
    return "srgb"


def stored_encoding(dtype: np.dtype[Any], profile: bytes | None) -> Encoding:
    """Floats are linear. Integers follow their profile; with none, 8 bits are sRGB and 16 linear."""
    if dtype.kind == "f":
        return "linear"
    if profile:
        return _profile_curve(profile)
    return "srgb" if dtype.itemsize == 1 else "linear"
