"""Losses on a stage's result. Errors are in labels."""

import torch
from torch import Tensor

from imgfw_lightfield.networks.volume_net import Stage

GOOD = 0.28  # BadPix's 0.07 px in a 9×9 grid. Confidence is the chance of an error under this.
FINE = 0.12  # Errors above this weigh less and less, so blank areas do not drown the rest.


def _label_loss(logits: Tensor, index: Tensor) -> Tensor:
    """Cross-entropy to the two labels on either side of the fractional `index`."""
    index = index.clamp(0, logits.shape[1] - 1.001)
    lower, scores = index.long(), logits.log_softmax(1)
    return -torch.lerp(scores.gather(1, lower), scores.gather(1, lower + 1), index - lower).mean()


def _choice_loss(logits: Tensor, misses: Tensor) -> Tensor:
    """Low when a near candidate is chosen. It still has a gradient when the choice is sure and wrong."""
    misses = (misses - misses.amin(1, keepdim=True)).clamp_(max=3)
    return (logits.logsumexp(1) - (logits - 2 * misses).logsumexp(1)).mean()


def stage_loss(stage: Stage, truth: Tensor, first_label: int) -> Tensor:
    """The loss of one stage against the true labels, (B, 1, H, W)."""
    stride = truth.shape[-1] // stage.labels.shape[-1]
    truth = truth[..., ::stride, ::stride]
    error = (stage.labels - truth).abs()
    loss = (0.5 * error + torch.log1p(error / FINE)).mean()
    if stage.confidence.requires_grad:
        chance = torch.where(error < GOOD, stage.confidence, 1 - stage.confidence)
        loss = loss - 0.3 * (chance + 1e-5).log().mean()
    if stage.candidates is not None:
        return loss + _choice_loss(stage.logits, (stage.candidates - truth).abs())
    return 0.5 * loss + _label_loss(stage.logits, truth - first_label)
