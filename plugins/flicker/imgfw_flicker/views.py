"""The report's plot of the profiles, and its mixer."""

import base64
import io
import json
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from imgfw_flicker import rhythm
from imgfw_flicker.windows import middle
from imgfw_sdk import Image, Panel
from imgfw_sdk.arrays import FloatArray, quantised
from imgfw_sdk.files.png_jpeg import jpeg_bytes
from imgfw_sdk.transfer import linear_to_srgb

INKS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#555555")  # Okabe and Ito's, which colour-blind eyes tell apart.
WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM = 1600, 1100, 150, 130, 1540, 980  # Drawn at twice the size, for smooth lines.
PERIODS, FEWEST_SHOWN = 3, 30


def profiles_panel(profiles: FloatArray) -> Panel:
    """A plot of a few periods from the middle of (T, N) `profiles`."""
    frequency = rhythm.fundamental(profiles[middle(len(profiles))])
    shown = middle(len(profiles), max(FEWEST_SHOWN, int(PERIODS / max(frequency, 0.004))))
    values = profiles[shown]
    spread = max(float(np.abs(values - 1).max()), 0.01)
    step = next(each for each in (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, spread) if spread <= 3 * each)
    ticks = 1 + step * np.arange(
        np.floor((values.min() - 1) / step - 1e-6), np.ceil((values.max() - 1) / step + 1e-6) + 1
    )
    picture = PIL.Image.new("RGB", (WIDTH, HEIGHT), "white")
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(50)
    for tick, y in zip(ticks, np.linspace(BOTTOM, TOP, len(ticks)), strict=True):
        draw.line([(LEFT, y), (RIGHT, y)], "#dddddd", 3)
        draw.text((LEFT - 16, y), f"{round(tick, 3):g}", "#555555", font, anchor="rm")
    across = np.linspace(LEFT, RIGHT, len(shown))
    for index in np.linspace(0, len(shown) - 1, 5, dtype=int):
        draw.text((across[index], BOTTOM + 30), str(shown[index] + 1), "#555555", font, anchor="ma")
    for lamp, profile in enumerate(values.T):
        ink, down = INKS[lamp % len(INKS)], np.interp(profile, ticks[[0, -1]], (BOTTOM, TOP))
        draw.line(list(zip(across, down, strict=True)), ink, 9, "curve")
        draw.text((LEFT + 270 * lamp, 30), f"Light {lamp + 1}", ink, font, stroke_width=1)
    stream = io.BytesIO()
    picture.reduce(2).save(stream, "PNG")
    return Panel(stream.getvalue(), "image/png", "Each lamp's strength over its mean, by frame.")


def mixer_panel(lights: FloatArray, colours: FloatArray) -> Panel:
    """The sum of white `lights`, (N, h, w, 3), times their `colours`, with a slider and a colour for each."""
    (panel,) = Image(np.einsum("nhwc,nc->hwc", lights, colours), "linear").view()
    lamps = []
    for light, colour in zip(lights, colours, strict=True):
        peak = max(float(light.max()), 1e-9)
        picture = jpeg_bytes(quantised(linear_to_srgb(light / peak), 8), 92)
        swatch = bytes(quantised(linear_to_srgb(colour / colour.max()), 8)).hex()
        lamps.append({"picture": base64.b64encode(picture).decode(), "gain": peak * colour.mean(), "colour": swatch})
    viewer = (
        Path(__file__).with_name("mixer.html").read_text("utf-8").replace("LAMPS", json.dumps(lamps, default=float))
    )
    return Panel(panel.picture, panel.media_type, "Set each lamp's strength and colour.", html=viewer)
