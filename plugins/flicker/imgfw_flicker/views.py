"""The report's plot of the profiles, and its mixer."""

import base64
import json
from pathlib import Path

import numpy as np

from imgfw_flicker import rhythm
from imgfw_flicker.windows import middle
from imgfw_sdk import Chart, Image, Panel
from imgfw_sdk.arrays import FloatArray, quantised
from imgfw_sdk.files.png_jpeg import jpeg_bytes
from imgfw_sdk.transfer import linear_to_srgb

PERIODS, FEWEST_SHOWN = 3, 30


def profiles_panel(profiles: FloatArray) -> Panel:
    """A plot of a few periods from the middle of (T, N) `profiles`."""
    frequency = rhythm.fundamental(profiles[middle(len(profiles))])
    shown = middle(len(profiles), max(FEWEST_SHOWN, int(PERIODS / max(frequency, 0.004))))
    lines = {f"Light {lamp + 1}": each for lamp, each in enumerate(profiles[shown].T)}
    return Chart(np.add(shown, 1.0), lines, "frame", "Each lamp's strength over its mean.").view()[0]


def mixer_panel(lights: FloatArray, colours: FloatArray) -> Panel:
    """The sum of white `lights`, (N, h, w, 3), times their `colours`, with a slider and a colour for each."""
    (panel,) = Image(np.einsum("nhwc,nc->hwc", lights, colours), "linear").view()
    lamps = []
    for light, colour in zip(lights, colours, strict=True):
        peak = max(float(light.max()), 1e-9)
        picture = jpeg_bytes(quantised(linear_to_srgb(light / peak), 8), 92)
        swatch = bytes(quantised(linear_to_srgb(colour / colour.max()), 8)).hex()
        lamps.append({"picture": base64.b64encode(picture).decode(), "gain": peak * colour.mean(), "colour": swatch})
    page = Path(__file__).with_name("mixer.html").read_text("utf-8")
    viewer = page.replace("LAMPS", json.dumps(lamps, default=float))
    return Panel(panel.picture, panel.media_type, "Set each lamp's strength and colour.", html=viewer)
