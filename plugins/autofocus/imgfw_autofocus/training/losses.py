"""What the networks are trained to lower."""

import torch
from torch import Tensor

from imgfw_autofocus.lens import POSITIONS

WRONG_SHARE = 0.03  # Of the labels, which the loss takes to be unrelated to their patch.
FINE = 0.03  # Errors above this weigh less and less, so that blank areas do not drown the rest.
RADIUS_WEIGHT = 0.5


def soft_ordinal_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy to softmax(−(i − truth)²), for (B, 49) logits and (B,) positions.

    The prediction is mixed with a little of an even one, so a label that the network firmly rejects stops pulling.
    """
    target = (-((torch.arange(POSITIONS, device=truth.device) - truth[:, None]) ** 2)).softmax(1)
    chances = (1 - WRONG_SHARE) * logits.softmax(1) + WRONG_SHARE / POSITIONS
    return -(target * chances.log()).sum(1).mean()


def distance_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """The ranked probability score, in positions. A label pulls no harder for being far off, as a wrong one is."""
    reached = torch.arange(POSITIONS, device=truth.device) >= truth[:, None]
    return (logits.softmax(1).cumsum(1) - reached.float()).square().sum(1).mean()


def value_loss(values: Tensor, truth: Tensor) -> Tensor:
    """The error of disparity and radius, each (B, 2, ...) on the networks' scale."""
    error = (values - truth).abs()
    losses = 2 * error + 0.3 * torch.log1p(error / FINE)
    return losses[:, 0].mean() + RADIUS_WEIGHT * losses[:, 1].mean()


def answer_loss(answer: Tensor, truth: Tensor) -> Tensor:
    """`value_loss`, and how unlikely the errors are under the Laplace distributions that the network expects."""
    values, log_errors = answer[:, :2], answer[:, 2:]
    surprise = ((values.detach() - truth).abs() + 0.003) * (-log_errors).exp() + log_errors
    return value_loss(values, truth) + 0.15 * surprise.mean()
