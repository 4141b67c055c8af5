"""Near lamps, measured from photographs of a flat grey card. Shapes are as in `vectors`."""

from dataclasses import replace

import numpy as np
import torch

from imgfw_photometric.lighting.lamps import Lamps, beam_terms
from imgfw_photometric.samples import Samples, places_of
from imgfw_photometric.scene import NEAREST_LAMPS
from imgfw_photometric.vectors import unit
from imgfw_sdk import Frames, InputError, in_threads, note
from imgfw_sdk.arrays import FloatArray, unit_range
from imgfw_sdk.transfer import decoded

DEAD = 0.05  # Of the usual strength.
GRID = 48  # Points of the card along each side.


def _grid(card: Frames) -> tuple[FloatArray, torch.Tensor]:
    """The card's linear light, (L, P, C), at a grid of places."""
    rows, columns = (np.linspace(0, side - 1, GRID).astype(int) for side in card.shape[:2])
    pixels = (rows[:, None] * card.shape[1] + columns).ravel()

    def light(index: int) -> FloatArray:
        stored = card[index].reshape(-1, card.shape[2])[pixels]
        if stored.dtype.kind == "u" and np.mean(unit_range(stored) > 0.99) > 0.1:
            raise InputError(f"{card.names[index]}: the grey card is overexposed.")
        return decoded(stored, card.encoding)

    return np.stack(list(in_threads(light, range(len(card)), "Reading the card"))), places_of(pixels, card)


def measured_by_card(lamps: Lamps, card: Frames, samples: Samples) -> Lamps:
    """`lamps` with the strengths, beams and distance that the `card`, one frame a photograph, shows."""
    light, places = _grid(card.subset(lamps.frames))
    grey = torch.from_numpy((light / samples.strengths[lamps.frames].mean(1)[:, None, None]).mean(2).T)
    # The floor keeps specks of dirt from bending the fit.
    logs = grey.maximum(0.05 * grey.median(0).values + 1e-9).log()
    beams = torch.linalg.lstsq(beam_terms(places).double(), logs.double(), driver="gelsd").solution.float()
    lights = unit(lamps.vectors)
    strengths = beams[0].exp() / lights[2].clamp(min=0.02)
    # Light on a table falls with the cube of the distance, so its slope at the middle is 3 (x, y) / distance.
    is_lit = strengths[0] > DEAD * strengths.median()
    across = lights[[1, 0], 0] * is_lit
    nearness = float((beams[1:3] * across).sum() / (3 * across.square().sum()))
    distance = lamps.distance or (max(NEAREST_LAMPS, 1 / nearness) if nearness > 0 else None)
    beams[0] = 0
    dead = {frame for frame, lit in zip(lamps.frames, is_lit, strict=True) if not lit}
    for frame in sorted(dead):
        note(f"Left out {samples.frames.names[frame]}: its lamp did not light the grey card.")
    return replace(lamps, vectors=lights * strengths / strengths.mean(), distance=distance, beams=beams).without(dead)
