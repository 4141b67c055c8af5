"""Which views of a grid the estimators use, and the arm that each belongs to."""

import math
from collections.abc import Iterable
from typing import TypeAlias

Offset: TypeAlias = tuple[int, int]  # (right, down) from the reference view, in view spacings

ARMS: tuple[Offset, ...] = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
VIEWS_AN_ARM = 4
STAR: tuple[Offset, ...] = tuple((k * right, k * down) for right, down in ARMS for k in range(1, VIEWS_AN_ARM + 1))
FULL_GRID: tuple[Offset, ...] = tuple((right, down) for down in range(-4, 5) for right in range(-4, 5) if right or down)


def ring(offset: Offset) -> int:
    """How many rings of views lie between the reference view and this one, itself included."""
    return max(abs(offset[0]), abs(offset[1]))


def _eighths_of_a_turn(offset: Offset) -> float:
    return math.atan2(offset[1], offset[0]) / (math.pi / 4)


def arm_of(offset: Offset) -> int:
    """The index in ARMS of the direction nearest to a view's."""
    return round(_eighths_of_a_turn(offset)) % len(ARMS)


def star_views(offsets: Iterable[Offset], reach: int) -> list[Offset]:
    """Up to VIEWS_AN_ARM views an arm, within `reach` rings.

    Views exactly on an arm are preferred; an arm that has none takes the views nearest to it.
    """
    usable = [offset for offset in offsets if 0 < ring(offset) <= reach]
    chosen = []
    for index, (right, down) in enumerate(ARMS):
        near = [offset for offset in usable if arm_of(offset) == index]
        exact = [offset for offset in near if offset[0] * down == offset[1] * right]
        views = sorted(exact or near, key=ring)
        evenly = {math.ceil(len(views) * k / VIEWS_AN_ARM) for k in range(1, VIEWS_AN_ARM + 1)}
        chosen += [view for place, view in enumerate(views, 1) if place in evenly]
    return chosen


def arm_ends(views: Iterable[Offset]) -> list[Offset]:
    """The last of `views` on each arm: for `star_views`, the outermost."""
    return list({arm_of(each): each for each in views}.values())
