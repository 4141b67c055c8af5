"""Kinds of parameter that several steps take."""

from typing import Annotated, TypeAlias

from pydantic import AfterValidator, Field


def _rising(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] >= span[1]:
        raise ValueError("give the lowest disparity first, then a higher one")
    return span


Span: TypeAlias = Annotated[tuple[float, float], AfterValidator(_rising)]
Grid: TypeAlias = tuple[Annotated[int, Field(ge=1, le=64)], Annotated[int, Field(ge=1, le=64)]]
