"""What a camera does to light."""

import numpy as np

from imgfw_sdk import Image
from imgfw_sdk.arrays import FloatArray, quantised
from imgfw_sdk.transfer import Encoding, encoded

READ_NOISE = 3.0  # Electrons, as in a recent CMOS sensor.


def row_times(frame: int, rate: float, readout: float, height: int) -> FloatArray:
    """Seconds at which each row's exposure begins, (H,). A rolling shutter takes `readout` from top to bottom."""
    return frame / rate + readout * np.arange(height) / height


def shaken(light: FloatArray, random: np.random.Generator, pixels: float) -> FloatArray:
    """`light`, moved by up to `pixels` along each axis and turned a little."""
    import cv2

    height, width, _ = light.shape
    right, down, turn = random.uniform(-pixels, pixels, 3)
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), np.degrees(turn / width), 1)
    warp[:, 2] += right, down
    moved = cv2.warpAffine(light, warp, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    return np.asarray(np.maximum(moved, 0), np.float32)


def with_noise(light: FloatArray, random: np.random.Generator, electrons: float) -> FloatArray:
    """`light` with photon and read noise, if white is so many `electrons`."""
    spread = np.sqrt(light * electrons + READ_NOISE**2) / electrons
    return light + spread * random.standard_normal(light.shape, np.float32)


def recorded(light: FloatArray, bits: int, encoding: Encoding) -> Image:
    """`light` under a transfer curve, clipped at white and rounded."""
    return Image(quantised(encoded(light, encoding), bits), encoding)
