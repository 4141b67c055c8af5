"""From the lamps' profiles to their table of figures."""

from imgfw_flicker import rhythm
from imgfw_flicker.figures import USUAL_RATES, fitting_mains, ieee_1789_class, wave_figures
from imgfw_flicker.types import LampFigures, Profiles
from imgfw_flicker.windows import middle, unbroken
from imgfw_sdk import note
from imgfw_sdk.arrays import FloatArray

SPARSE = 0.2  # With gaps of more than this share of a period, peaks are missed.
OWN_RHYTHM = 0.5  # A lamp with less than this share of its change at the common frequency has its own.


def _mains(signals: FloatArray, frequency: float, rate: float | None) -> int | None:
    """The mains in hertz, if the rate settles it."""
    if rate is None:
        note("No frame rate is known, so there are no figures in hertz. Give it by --set scene.rate=N.")
        return None
    found = fitting_mains(signals, frequency, rate)
    if len(found) > 1:
        note(f"At {rate:g} frames a second, 50 and 60 Hz mains look alike in this clip.")
    if not found:
        usual = [f"{each:,}" for each in USUAL_RATES if fitting_mains(signals, frequency, each)]
        guesses = " or ".join(usual) or f"{100 / frequency:,.0f} or {120 / frequency:,.0f}"
        note(
            f"The flicker contradicts the stated rate of {rate:g} frames a second: it repeats every "
            f"{1 / frequency:.3g} frames, which neither 50 nor 60 Hz mains would give. Slow-motion files often state "
            f"the playback rate; {guesses} would fit. For figures in hertz, give it by --set scene.rate=N. "
            "If the rate is right, frames were dropped or repeated."
        )
    return found[0] if len(found) == 1 else None


def measured(profiles: Profiles) -> tuple[list[LampFigures], int | None]:
    """Each lamp's figures, and the mains in hertz."""
    window, flickers, rate = middle(len(profiles.values)), profiles.flickers, profiles.rate
    signals = profiles.values[unbroken(window, profiles.values[window] @ flickers)]
    common = rhythm.fundamental(signals)
    mains = _mains(signals, common, rate) if flickers.any() else None
    if mains and rate and abs(rhythm.aliased(2 * mains / rate) - common) > 0.01 * common:
        common = rhythm.aliased(2 * mains / rate)
    figures, gap = [], 0.0
    for light, changes in zip(signals.T, flickers, strict=True):
        if not changes:
            figures.append(LampFigures(0, 0, None, "no effect"))
            continue
        is_common = rhythm.periodic_share(light[:, None], common)[0] > OWN_RHYTHM
        percent, index, widest = wave_figures(light, common if is_common else rhythm.fundamental(light[:, None]))
        hertz, gap = 2 * mains if mains and is_common else None, max(gap, widest)
        verdict = ieee_1789_class(percent, hertz) if hertz else None
        # If peaks may have been missed, only the worst class is certain.
        is_certain = widest <= SPARSE or verdict == "above low risk"
        figures.append(LampFigures(percent, index, hertz, verdict if is_certain else None))
    if gap > SPARSE:
        note("The frames catch only a few phases of the flicker, so the lamps may flicker more than the figures say.")
    return figures, mains
