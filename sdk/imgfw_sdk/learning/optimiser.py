"""Muon for a network's hidden layers and AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor, nn

SMALLEST_MATRIX = 12  # Orthogonal updates need rows and columns to choose among.
WEIGHT_DECAY = 0.02


def _as_matrix(kernel: Tensor) -> Tensor:
    """One row an output channel: a view, for a channels-last kernel or a dense layer's weights."""
    return kernel.movedim(1, -1).flatten(1)


class Optimiser:
    """Updates a network that `placed` has put on its device."""

    def __init__(self, network: nn.Module) -> None:
        self._parameters = [each for each in network.parameters() if each.requires_grad]
        self._matrices = {
            each: _as_matrix(each.data)
            for each in self._parameters
            if each.ndim > 1 and min(each.shape[:2]) >= SMALLEST_MATRIX
        }
        rest = [each for each in self._parameters if each not in self._matrices]
        self._parts: list[torch.optim.Optimizer] = []
        if self._matrices:
            matrices = list(self._matrices.values())
            self._parts.append(torch.optim.Muon(matrices, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"))
        if rest:
            self._parts.append(torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True))

    def step(self, rate: float) -> None:
        """Apply the gradients, clipped to norm 1, and clear them. Non-finite ones are dropped."""
        if torch.nn.utils.clip_grad_norm_(self._parameters, 1).isfinite():
            for parameter, matrix in self._matrices.items():
                matrix.grad = None if parameter.grad is None else _as_matrix(parameter.grad)
            for part in self._parts:
                part.param_groups[0]["lr"] = rate
                part.step()
        for parameter in self._parameters:
            parameter.grad = None

    def state_dict(self) -> list[dict[str, Any]]:
        """Momenta, for a checkpoint."""
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        """Take up the momenta of a checkpoint."""
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)
