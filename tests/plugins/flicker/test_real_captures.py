import numpy as np
import pytest

from benchmarks.flicker_clips import mixture, waveform
from imgfw_flicker import DecomposeGlossy, SeparateLights, scores
from imgfw_flicker.figures import wave_figures
from imgfw_flicker.rhythm import fundamental
from imgfw_flicker.steps.pictures import stacked


@pytest.fixture(autouse=True)
def _needs_the_captures(real_capture):
    real_capture("flicker")


@pytest.mark.parametrize(
    ("lamp", "percent", "index"),
    [
        ("Soraa_Healthy", 36, 0.101),
        ("Ecosmart_Candelabra_LED", 31, 0.079),
        ("LSG_Goodnight", 16, 0.047),
        ("CFL", 9.4, None),
        ("Sylvania_60W", 5.0, None),
    ],
)
def test_measured_waveforms_have_their_known_figures(lamp, percent, index):
    volts = waveform(lamp)
    frequency = fundamental(volts[:, None])
    figures = wave_figures(volts, frequency)
    assert frequency * 500_000 == pytest.approx(120, rel=0.005)
    assert figures.percent_flicker == pytest.approx(percent, rel=0.04)  # Those take the extremes of three periods.
    assert index is None or figures.flicker_index == pytest.approx(index, abs=0.001)


@pytest.mark.parametrize("count", [2, 3])
def test_real_objects_separate_about_as_well_as_with_the_true_profiles(count):
    gains = []
    for mix in (mixture(thing, count, seed) for thing in ("apple", "frog2", "teabag1") for seed in range(3)):
        ours, true = stacked(SeparateLights().estimate(mix.clip).lights)[:, mix.inside], mix.lights[:, mix.inside]
        known = np.tensordot(np.linalg.pinv(mix.profiles), np.array(mix.clip.frames)[:, mix.inside] / 65535, 1)
        gains.append(scores.psnr(ours[scores.matched(ours, true)], true) - scores.psnr(known, true))
    assert np.median(gains) > -1.5


def test_the_frogs_misleading_highlights_are_not_believed():
    for seed in range(6):
        found = SeparateLights().estimate(mixture("frog2", 2, seed, highlights=True).clip)
        assert DecomposeGlossy().estimate(found.lights, found.measured, found.unsmoothed).colours.is_relative
