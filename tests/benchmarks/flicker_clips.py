"""Clips mixed from real objects (MIT Intrinsic Images) and measured lamp waveforms, with their truth."""

import functools
from typing import NamedTuple

import av
import cv2
import numpy as np

from imgfw_flicker.simulator import camera
from imgfw_flicker.simulator.lamps import COLOURS, exposed
from imgfw_sdk import ArrayFrames, Clip, Image, Mask
from imgfw_sdk.arrays import quantised
from real_data import DATA

OBJECTS = ("apple", "frog2", "teabag1")
LAMPS = ("Soraa_Healthy", "Ecosmart_Candelabra_LED", "LSG_Goodnight", "CFL")
SAMPLE_RATE, HERTZ = 500_000, 120
SIDE, FRAMES, RATE, EXPOSURE, ELECTRONS = 144, 25, 2500, 0.0004, 10_000


class Mixture(NamedTuple):
    clip: Clip
    lights: np.ndarray  # (N, H, W, 3): each lamp's mean share
    profiles: np.ndarray  # (frames, N), each with a mean of 1
    colours: np.ndarray  # (N, 3)
    inside: np.ndarray  # (H, W)


@functools.cache
def waveform(lamp):
    """Volts, 500,000 times a second."""
    return np.loadtxt(DATA / "flicker" / "lamps" / f"{lamp}.csv", delimiter=",")[:, 1]


@functools.cache
def _photograph(thing, name):
    """Cut to the object, and reduced so that the longer side is SIDE."""
    folder = DATA / "flicker" / "objects" / thing
    inside = Mask.read(folder / "mask.png").values
    left, top, width, height = cv2.boundingRect(inside.astype(np.uint8))
    light = Image.read(folder / f"{name}.png", "linear").linear() * inside[..., None]
    size = [2 * round(each * SIDE / max(width, height) / 2) for each in (width, height)]  # Video needs even sides.
    return np.atleast_3d(cv2.resize(light[top : top + height, left : left + width], size, interpolation=cv2.INTER_AREA))


def _with_highlights(thing):
    """The one lamp position that has highlights: its diffuse part in the others' colour, and its gloss as grey."""
    usual = sum(_photograph(thing, f"light{number:02}") for number in range(1, 11))
    diffuse = _photograph(thing, "diffuse")
    lit = diffuse.min(2) > diffuse.mean() / 2
    ratios = usual[lit] / diffuse[lit]
    gains = np.median(ratios / ratios.mean(1, keepdims=True), 0)
    return diffuse * gains / gains.mean() + _photograph(thing, "specular").mean(2, keepdims=True)


def mixture(thing, count, seed, highlights=False, clipped=0.1):
    """`count` of the object's photographs, each tinted and flickering as one of the lamps, with photon noise.

    The brightest `clipped` percent of the object may clip.
    """
    random = np.random.default_rng([seed, count, OBJECTS.index(thing)])
    photographs = [_photograph(thing, f"light{number + 1:02}") for number in random.permutation(10)[:count]]
    if highlights:
        photographs[0] = _with_highlights(thing)
    inside = _photograph(thing, "mask").min(2) > 0.5 * _photograph(thing, "mask").max()
    colours = random.permutation(COLOURS[:4])[:count] * random.uniform(0.9, 1.1, (count, 3))
    lights = np.stack([each / each.mean() * colour for each, colour in zip(photographs, colours, strict=True)])
    starts = np.arange(FRAMES) * HERTZ / RATE
    periods = [waveform(lamp)[: SAMPLE_RATE // HERTZ] for lamp in random.permutation(LAMPS)[:count]]
    profiles = np.stack([exposed(period, starts + random.random(), EXPOSURE * HERTZ) for period in periods], 1)
    profiles /= profiles.mean(0)
    frames = np.tensordot(profiles, lights, 1)
    gain = 0.95 / np.percentile(frames.max((0, 3))[inside], 100 - clipped)
    noisy = camera.with_noise((gain * frames).astype(np.float32), random, ELECTRONS)
    clip = Clip(ArrayFrames(quantised(noisy, 16), "linear"), RATE)
    return Mixture(clip, gain * lights, profiles, colours, inside)


def write_h264(path, pictures, crf=18, preset="medium", rate=25):
    """Write 8-bit pictures, RGB arrays or video frames, as x264 does by default but for the quality."""
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", rate, {"crf": str(crf), "preset": preset})
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24") if isinstance(picture, np.ndarray) else picture
            if index == 0:
                context = stream.codec_context
                context.width, context.height, context.pix_fmt = frame.width, frame.height, "yuv420p"
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path
