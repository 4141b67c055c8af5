"""Shows each simulated scene several times, since on a CPU it costs more to simulate than to learn from."""

import math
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
        self._make, self._reuse, self._given, self._made = make, reuse, 0, 0
        self._rings: list[Tensor] = []

    def _keep(self, examples: Sequence[Tensor]) -> None:
        if not self._rings:
            room = KEPT_BYTES // sum(each[0].nbytes for each in examples)
            self._rings = [each.new_empty((room, *each.shape[1:])) for each in examples]
        places = (self._made + torch.arange(len(examples[0]))) % len(self._rings[0])
        for ring, each in zip(self._rings, examples, strict=True):
            ring[places] = each
        self._made += len(places)

    def __call__(self, rng: np.random.Generator, count: int) -> Sequence[Tensor]:
        """Tensors with `count` examples along their first axis."""
        if self._reuse == 1:
            return self._make(rng, count)
        self._given += count
        if fresh := math.ceil(self._given / self._reuse) - self._made:
            self._keep(self._make(rng, fresh))
        chosen = torch.from_numpy(rng.integers(min(self._made, len(self._rings[0])), size=count))
        return [ring[chosen] for ring in self._rings]
