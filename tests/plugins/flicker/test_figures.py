import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgfw_flicker import MeasureFlicker
from imgfw_flicker.figures import ieee_1789_class, wave_figures
from imgfw_flicker.rhythm import fundamental
from imgfw_flicker.simulator.lamps import exposed
from imgfw_flicker.types import Profiles


def sine(hertz, rate, length, depth=0.2):
    return 1 + depth * np.sin(2 * np.pi * hertz / rate * np.arange(length) + 0.3)[:, None]


@given(st.floats(0.01, 1), st.floats(0.005, 0.02), st.integers(260, 600))
def test_a_sine_has_its_depth_as_percent_flicker_and_that_over_pi_as_its_index(depth, frequency, length):
    light = sine(frequency, 1, length, depth)
    percent, index, _ = wave_figures(light[:, 0], fundamental(light))
    assert (percent, index) == pytest.approx((100 * depth, depth / np.pi), rel=0.01)


def test_a_lamp_that_is_on_a_quarter_of_the_time_has_an_index_of_three_quarters():
    percent, index, _ = wave_figures(np.tile(np.arange(720) < 180, 2) * 1.0, 1 / 720)
    assert (percent, index) == pytest.approx((100, 0.75), abs=0.01)


def test_an_exposure_of_half_a_period_leaves_two_over_pi_of_a_sine():
    light = exposed(1 + np.sin(2 * np.pi * np.arange(512) / 512), np.linspace(0, 1, 200), 0.5)
    assert np.ptp(light) / 2 == pytest.approx(2 / np.pi, abs=1e-3)


@pytest.mark.parametrize(
    ("percent", "hertz", "verdict"),
    [
        (3.9, 120, "no effect"),
        (4.1, 120, "low risk"),
        (9.5, 120, "low risk"),
        (8.1, 100, "above low risk"),
        (0.4, 50, "no effect"),
        (1.3, 50, "above low risk"),
        (100, 2000, "low risk"),
        (100, 3001, "no effect"),
    ],
)
def test_ieee_1789_classes(percent, hertz, verdict):
    assert ieee_1789_class(percent, hertz) == verdict


@pytest.mark.parametrize("mains", [50, 60])
@pytest.mark.parametrize(("rate", "length"), [(2500, 25), (1000, 100), (240, 60), (29.97 * 3, 200)])
def test_the_mains_is_found_even_through_aliasing(mains, rate, length):
    result = MeasureFlicker().estimate(Profiles(sine(2 * mains * 1.001, rate, length), rate))
    assert result.figures["mains_hz"] == mains
    assert result.table.lamps[0].hertz == 2 * mains


@pytest.mark.parametrize(
    ("true", "stated", "words"),
    [
        (2500, 25, "contradicts the stated rate of 25 .* 2,500"),
        (240, 30, "240"),
        (2500, None, "No frame rate"),
        (220, 220, "look alike"),
    ],
)
def test_a_rate_that_does_not_settle_the_mains_is_pointed_out(notes, true, stated, words):
    result = MeasureFlicker().estimate(Profiles(sine(100, true, 100), stated))
    assert result.table.lamps[0].percent_flicker == pytest.approx(20, abs=1)
    assert result.table.lamps[0][2:] == (None, None)
    assert re.search(words, notes[0])


def test_two_phases_are_too_few_to_measure_and_that_is_said(notes):
    assert MeasureFlicker().estimate(Profiles(sine(120, 240, 50), 240)).table.lamps[0].ieee_1789 is None
    assert "may flicker more" in notes[0]
