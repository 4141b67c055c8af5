"""Where things stand in the plot of a figure against time. The template draws them."""

import math
from typing import NamedTuple

from imgfw.batch.results import Standing

SHORTEST_SECONDS = 1e-4  # The resolution of run.json.


class Plot(NamedTuple):
    """A figure on an even scale against seconds on a logarithmic one. Places are shares of an axis."""

    figure: str
    points: dict[int, tuple[float, float]]  # By the variant's number in the table.
    time_ticks: dict[float, float]
    figure_ticks: dict[float, float]


def _round_numbers(low: float, high: float) -> list[float]:
    """1, 2 and 5 times the powers of ten, from below `low` to above `high`."""
    powers = range(math.floor(math.log10(low)) - 1, math.floor(math.log10(high)) + 2)
    numbers = [digit * 10.0**power for power in powers for digit in (1, 2, 5)]
    first, last = max(each for each in numbers if each < low), min(each for each in numbers if each > high)
    return [each for each in numbers if first <= each <= last]


def plot_of(standings: list[Standing], figure: str) -> Plot:
    """The plot of a figure that at least one of `standings` has."""
    spots = {
        number: (max(each.seconds or 0, SHORTEST_SECONDS), each.figures[figure])
        for number, each in enumerate(standings, 1)
        if figure in each.figures
    }
    seconds, values = zip(*spots.values(), strict=True)
    times = _round_numbers(min(seconds), max(seconds))
    spread = max(max(values) - min(values), max(map(abs, values)) / 100) or 1
    step = _round_numbers(spread / 5, spread / 5)[-1]
    levels = [step * n for n in range(math.floor(min(values) / step), math.floor(max(values) / step) + 2)]

    def across(time: float) -> float:
        return math.log(time / times[0]) / math.log(times[-1] / times[0])

    def up(value: float) -> float:
        return (value - levels[0]) / (levels[-1] - levels[0])

    points = {number: (across(time), up(value)) for number, (time, value) in spots.items()}
    ticks = times[:: 3 if len(times) > 12 else 1]
    return Plot(figure, points, {time: across(time) for time in ticks}, {level: up(level) for level in levels})
