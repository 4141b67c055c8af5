"""Near lamps, measured from photographs of a flat grey card. Shapes are as in `vectors`."""

from dataclasses import replace

import numpy as np
import torch

from imgfw_photometric.lamps import Lamps, beam_terms, places_of
from imgfw_photometric.samples import Samples
from imgfw_photometric.vectors import unit
from imgfw_sdk import Frames, InputError, in_threads
from imgfw_sdk.arrays import FloatArray, unit_range
from imgfw_sdk.transfer import decoded

GRID = 48  # Points of the card along each side.
NEAREST = 0.75  # Lamps' distance in image widths; nearer, they would stand in the picture.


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
    if (dark := grey.median(0).values <= 0).any():
        raise InputError(f"{card.names[lamps.frames[int(dark.int().argmax())]]}: the grey card is black.")
    # The floor keeps specks of dirt from bending the fit.
    logs = grey.maximum(0.05 * grey.median(0).values).log()
    beams = torch.linalg.lstsq(beam_terms(places).double(), logs.double(), driver="gelsd").solution.float()
    lights = unit(lamps.vectors)
    strengths = beams[0].exp() / lights[2].clamp(min=0.02)
    # Light on a table falls with the cube of the distance, so its slope at the middle is 3 (x, y) / distance.
    across = lights[[1, 0], 0]
    nearness = float((beams[1:3] * across).sum() / (3 * across.square().sum()))
    distance = lamps.distance or (max(NEAREST, 1 / nearness) if nearness > 0 else None)
    beams[0] = 0
    return replace(lamps, vectors=lights * strengths / strengths.mean(), distance=distance, beams=beams)
