"""From what is known of a capture's lights to the lamps that the normals are fitted under."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from imgfw_photometric.lambertian import albedo_for
from imgfw_photometric.lighting import ambiguity
from imgfw_photometric.lighting.finding import guessed_lamps
from imgfw_photometric.lighting.grey_card import measured_by_card
from imgfw_photometric.lighting.lamps import Lamps
from imgfw_photometric.lighting.refinement import consistent, misfit
from imgfw_photometric.lighting.screening import dark_images, require_change, require_spread, spoilt_images
from imgfw_photometric.networks.light_net import LightNet
from imgfw_photometric.networks.pixel_net import PixelNet
from imgfw_photometric.per_pixel import network_normals
from imgfw_photometric.samples import Samples, box_of, places_of, spread_evenly
from imgfw_photometric.vectors import dot, unit
from imgfw_sdk import Frames, LitImages, note
from imgfw_sdk.arrays import BoolArray, FloatArray
from imgfw_sdk.learning.inference import trained_network

SMALL_PIXELS = 8000  # Of the copy in which unknown lights are found.
FEWEST_TO_REFINE = 6  # Fewer images leave a matte fit too little to disagree with.
GUESS_ERRORS = 0.08, 0.08  # The network's, in radians and as a share of the strength.
ROUGH_ERRORS = 0.15, 0.2  # The same, where it was not sure.
LIST_ERRORS = 0.02, 0.5  # Those of a list of directions.
CLEARLY, NOISE = 0.75, 0.015  # Of the misfit: a fall that gloss alone does not give, and what no lamp explains.
PLAUSIBLE = 3.5  # Times those errors.


@dataclass(frozen=True)
class Setup:
    """How the lights are to be had. `distance` is the lamps', in image widths; `card` has a frame a photograph."""

    light_weights: Path
    pixel_weights: Path
    refine: bool
    hollow: bool
    distance: float | None
    card: Frames | None


def _as_array(lamps: Lamps) -> FloatArray:
    return lamps.vectors[:, 0].double().numpy()


def _mapped(lamps: Lamps, *clues: ambiguity.Clue) -> Lamps:
    vectors = torch.from_numpy(ambiguity.best_map(*clues) @ _as_array(lamps)).float()[:, None]
    return replace(lamps, vectors=vectors / dot(vectors, vectors).sqrt().mean())


def _if_plausible(better: Lamps, lamps: Lamps, angle: float, gain: float) -> Lamps:
    """`better`, unless it is so far from `lamps` that gloss or shadow, and not their error, must have moved it."""
    turn = (unit(better.vectors) - unit(lamps.vectors)).norm(dim=0).mean()
    gains = (better.vectors.norm(dim=0) / lamps.vectors.norm(dim=0)).log().std()
    return better if turn < PLAUSIBLE * angle and gains < PLAUSIBLE * gain else lamps


def _leaving_out(lamps: Lamps, gains: dict[int, float], names: tuple[str, ...]) -> Lamps:
    for index, gain in gains.items():
        cause = "its lamp did not fire" if gain < 0.1 else f"it is {gain:.2g} times as bright as the others predict"
        note(f"Left out {names[lamps.frames[index]]}: {cause}.")
    return lamps.without({lamps.frames[index] for index in gains})


def _sharpened(
    guess: Lamps,
    images: FloatArray,
    mask: BoolArray,
    places: Tensor,
    network: PixelNet,
    errors: tuple[float, float],
) -> Lamps:
    """The `guess`, made to agree with the small `images`, whose pixels lie at `places`."""
    lamps, brightness = guess, torch.from_numpy(images[:, mask].T.copy())
    some = spread_evenly(len(brightness))
    for _ in range(2):
        if len(images) > 3:
            lamps = consistent(brightness[some], places[:, some], lamps)
        lights, strengths = lamps.at(places)
        values = brightness / strengths
        normals = network_normals(network, values, lights)
        albedo = albedo_for(normals, values, lights)
        # Over its own albedo alone, a dark pixel's noise would pass for a highlight.
        contrast = (values - albedo * dot(normals, lights).clamp(min=0)) / (albedo + albedo.median() + 1e-12) * 2
        found, vectors = normals[..., 0].double().numpy(), _as_array(lamps)
        lamps = _mapped(
            lamps,
            ambiguity.nearness(vectors, _as_array(guess), *errors),
            ambiguity.integrability(found, mask),
            ambiguity.highlights(contrast.numpy(), found, vectors),
        )
    return _if_plausible(lamps, guess, *errors)


def _found(samples: Samples, setup: Setup) -> Lamps:
    frames = list(range(len(samples.frames)))
    dark = dark_images(samples.brightness(spread_evenly(len(samples.inside)), frames))
    lamps = _leaving_out(Lamps(frames, torch.zeros(3, 1, len(frames)), setup.distance), dark, samples.frames.names)
    images, mask = samples.small_copy(lamps.frames, SMALL_PIXELS)
    require_change(images[:, mask])
    vectors, is_sure = guessed_lamps(trained_network(LightNet, setup.light_weights), images, mask)
    lamps = replace(lamps, vectors=vectors * torch.tensor([-1, -1, 1] if setup.hollow else [1, 1, 1]).view(3, 1, 1))
    if not ((is_sure and len(images) > 3) or setup.hollow):
        note("The lights that were found are rough. If the relief is inside out, add --set surface.hollow=true.")
    if not setup.refine:
        return lamps
    rows, columns = (
        (span.start + (at + 0.5) * (span.stop - span.start) / side).astype(int)
        for span, at, side in zip(box_of(samples.mask), np.nonzero(mask), mask.shape, strict=True)
    )
    places = places_of(rows * samples.frames.shape[1] + columns, samples.frames)
    errors = GUESS_ERRORS if is_sure else ROUGH_ERRORS
    return _sharpened(lamps, images, mask, places, trained_network(PixelNet, setup.pixel_weights), errors)


def _corrected(listed: Lamps, brightness: Tensor, places: Tensor) -> Lamps:
    """The `listed` lamps with their strengths and small turns, if those explain the images clearly better."""
    better = consistent(brightness, places, listed)
    # A slope in the strengths across the lamps looks like a tilt of the surface. Lamps that come out nearly equal
    # are taken to have none.
    vectors = _as_array(better)
    unevenness = 0.005 + 3 * float(np.var(np.log(np.linalg.norm(vectors, axis=0))))
    better = _mapped(better, ambiguity.nearness(vectors, _as_array(listed), LIST_ERRORS[0], unevenness))
    before, after = (misfit(brightness, places, each) for each in (listed, better))
    return _if_plausible(better, listed, *LIST_ERRORS) if after < CLEARLY * before and before > NOISE else listed


def lamps_of(images: LitImages, samples: Samples, setup: Setup) -> Lamps:
    """The lamps of the frames that are not spoilt: as given or as found, and then refined."""
    if images.directions is None:
        lamps = _found(samples, setup)
    else:
        if setup.hollow:
            note("The lights are known, so hollow changes nothing.")
        vectors = torch.tensor(images.directions.T[:, None]).float()
        lamps = Lamps(list(range(len(images.frames))), vectors, setup.distance)
    require_spread(lamps.vectors)
    if setup.card:
        lamps = measured_by_card(lamps, setup.card, samples)
    some = spread_evenly(len(samples.inside))
    places = samples.places(some)
    lights, strengths = lamps.at(places)
    spoilt = spoilt_images(samples.brightness(some, lamps.frames) / strengths, lights)
    lamps = _leaving_out(lamps, spoilt, images.frames.names)
    require_spread(lamps.vectors)
    is_rough = images.directions is not None and images.intensities is None and not setup.card
    if setup.refine and is_rough and len(lamps.frames) >= FEWEST_TO_REFINE:
        lamps = _corrected(lamps, samples.brightness(some, lamps.frames), places)
    return lamps
