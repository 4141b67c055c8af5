"""Shows each simulated scene several times, since on a CPU it costs more to simulate than to learn from."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

Maker: TypeAlias = Callable[[np.random.Generator, int], Sequence[Tensor]]

KEPT_BYTES = 2**31


class Replay:
    """Draws from the latest examples of `make(rng, count)`, and makes one anew for every `reuse` that it gives."""

    def __init__(self, make: Maker, reuse: int) -> None:
        self._make, self._reuse, self._given = make, reuse, 0
        self._kept: list[tuple[Tensor, ...]] = []

    def __call__(self, rng: np.random.Generator, count: int) -> Sequence[Tensor]:
        """Tensors with `count` examples along their first axis."""
        if self._reuse == 1:
            return self._make(rng, count)
        fresh = -(-(self._given + count) // self._reuse) - -(-self._given // self._reuse)
        self._given += count
        if fresh:
            self._kept += zip(*(each.clone() for each in self._make(rng, fresh)), strict=True)
            del self._kept[: -KEPT_BYTES // sum(each.nbytes for each in self._kept[0])]
        chosen = (self._kept[index] for index in rng.integers(len(self._kept), size=count))
        return [torch.stack(each) for each in zip(*chosen, strict=True)]
