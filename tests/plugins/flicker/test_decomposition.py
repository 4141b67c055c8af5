import numpy as np
import pytest

from imgfw_flicker import DecomposeGlossy, DecomposeMatte, Relight, ScoreLights, SeparateLights, scores
from imgfw_flicker.steps.pictures import stacked
from imgfw_flicker.types import Colours
from imgfw_sdk import Image, InputError


def decomposed(clip, model=DecomposeGlossy):
    found = SeparateLights().estimate(clip)
    return found.lights, model().estimate(found.lights, found.measured, found.unsmoothed)


@pytest.mark.parametrize("lamps", [2, 3])
def test_highlights_give_lamp_colours_gloss_and_white_balance(simulated, lamps):
    clip, truth = simulated(height=192, lamps=lamps)
    lights, parts = decomposed(clip)
    figures = ScoreLights().evaluate(lights, truth, **vars(parts))
    assert not parts.colours.is_relative
    assert figures["lamp_colour_error"] < 0.5
    assert figures["specular_relative_error"] < 0.35
    assert figures["reflectance_colour_error"] < 1
    assert figures["balance_error"] < figures["single_gain_error"] / 8
    unshaded = scores.scaled_to(parts.balanced.pixels, truth.reflectance)
    assert figures["reflectance_relative_error"] < 0.8 * scores.relative_error(unshaded, truth.reflectance)

    rebuilt = (stacked(parts.diffuse) * parts.reflectance.pixels + stacked(parts.specular)) * parts.colours.values[
        :, None, None
    ]
    assert scores.psnr(rebuilt, stacked(lights)) > 45


@pytest.mark.parametrize(
    ("model", "settings"),
    [(DecomposeGlossy, {"roughness": None}), (DecomposeGlossy, {"lamps": 1}), (DecomposeMatte, {})],
)
def test_without_highlights_colours_are_relative_and_the_assumption_is_said(simulated, notes, model, settings):
    clip, truth = simulated(**settings)
    lights, parts = decomposed(clip, model)
    colours = parts.colours.values[scores.matched(stacked(lights), truth.lights)]
    assert parts.colours.is_relative
    assert parts.specular is None
    assert "relative only" in notes[-1]
    assert "taken to be white" in notes[-1]
    assert scores.colour_error(colours / colours[0], truth.colours / truth.colours[0]) < 0.3


def test_images_from_another_separator_decompose(simulated):
    truth = simulated(height=192)[1]
    parts = DecomposeGlossy().estimate([Image(each, "linear") for each in truth.lights])
    assert scores.colour_error(parts.colours.values, truth.colours) < 0.2


def test_relighting_sets_each_lamps_strength_and_colour():
    # A surface of reflectance 0.1 under an orange lamp, and of 0.2 under a blue one.
    colours = Colours(np.array([(1.5, 1, 0.5), (0.5, 1, 1.5)]), is_relative=False)
    lights = [
        Image(np.full((4, 4, 3), level * colour), "linear")
        for level, colour in zip((0.1, 0.2), colours.values, strict=True)
    ]
    relit = Relight(strengths=[2, 0.5], tints=[[1, 1, 1], None]).estimate(lights, colours).image
    assert relit.pixels[0, 0] == pytest.approx((0.25, 0.3, 0.35))
    with pytest.raises(InputError, match='"strengths" needs 2 values, not 1'):
        Relight(strengths=[1]).estimate(lights, colours)


def test_the_best_single_balance_undoes_one_cast():
    truth = np.random.default_rng(0).uniform(0.1, 1, (8, 8, 3))
    assert scores.colour_error(scores.best_single_balance(truth * (2, 1, 0.5), truth), truth) < 0.01
