"""Batches from recorded sweeps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from imgfw_autofocus.focusing.studies import trials
from imgfw_autofocus.lens import position_for
from imgfw_autofocus.reading.sweeps import Sweeps
from imgfw_autofocus.training.replay import Replay
from imgfw_autofocus.training.tasks import Source


def recorded_batches(sweeps: Sweeps, patches: int, reuse: int) -> Source:
    """As `phone_batches`, with the labels of the sweeps' depth."""

    def make(rng: np.random.Generator, count: int) -> Sequence[Tensor]:
        shuffled = replace(sweeps, scenes=tuple(sweeps.scenes[each] for each in rng.permutation(len(sweeps.scenes))))
        rows = [
            (each.aim.patches(each.views)[0, ::way], each.aim.field[0], each.start, position_for(each.truth).round())
            for each in trials(shuffled, count, int(rng.integers(2**32)))
        ]
        return [torch.from_numpy(np.array(each, np.float32)) for each in zip(*rows, strict=True)]

    way, examples = int(np.sign(sweeps.profile.gain[0])), Replay(make, reuse)
    return lambda rng: examples(rng, patches)
