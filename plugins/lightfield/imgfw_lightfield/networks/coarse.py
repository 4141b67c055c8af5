"""The first stage of the default network: a label for each pixel, from the whole cost volume.

Its convolutions slide along disparity too, so one set of weights serves any range.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imgfw_lightfield.filters import block_sums
from imgfw_lightfield.networks.pointwise import from_planes
from imgfw_lightfield.volume import log_cost


def peak(logits: Tensor) -> tuple[Tensor, Tensor]:
    """Soft arg-max over the best label and its two neighbours, and their probability.

    `logits` is (B, D, H, W); both results are (B, 1, H, W). Using all labels would blur edges.
    """
    best = logits.max(1, keepdim=True).indices.clamp_(1, logits.shape[1] - 2)
    near = best + torch.arange(-1, 2, device=logits.device).view(1, 3, 1, 1)
    scores = logits.gather(1, near)
    share = (scores.logsumexp(1, keepdim=True) - logits.logsumexp(1, keepdim=True)).exp()
    return (scores.softmax(1) * near).sum(1, keepdim=True), share.detach()


class CoarseStage(nn.Module):
    """A 3-D hourglass at a quarter of the size, which steers the costs at full size."""

    def __init__(self, width: int) -> None:
        super().__init__()
        wide = 2 * width
        self.voxel = nn.Conv3d(14, width, 1)
        self.shrink = nn.Conv3d(width, width, (1, 2, 2), (1, 2, 2))
        self.before = nn.ModuleList(nn.Conv3d(c, c, 3, padding=1) for c in (width, wide, wide))
        self.down = nn.ModuleList(nn.Conv3d(c, wide, 2, 2) for c in (width, wide))
        self.up = nn.ModuleList(nn.ConvTranspose3d(wide, c, 2, 2) for c in (width, wide))
        self.after = nn.ModuleList(nn.Conv3d(c, c, 3, padding=1) for c in (width, wide, wide))
        self.score = nn.Conv3d(width, 1, 1)
        self.gains = nn.Conv2d(width, 4, 1)

    def _hourglass(self, x: Tensor, level: int) -> Tensor:
        x = x + self.before[level](F.relu(x))
        if level < len(self.down):
            x = x + self.up[level](self._hourglass(self.down[level](x), level + 1))
        return torch.add(x, self.after[level](F.relu(x)))

    def forward(self, volume: Tensor, costs: Tensor) -> Tensor:
        """Logits (B, D, H, W) from `arm_costs` and `summary_costs`.

        D is a multiple of 4; H and W are multiples of 16.
        """
        halved = block_sums(costs).mul_(0.25)
        floor, texture_floor = halved[0].amin(0), halved[3].amin(0)  # The noise, where anything matches.
        planes = [log_cost(block_sums(arm), 4).sub_(floor) for arm in volume]
        planes += [*halved[:3].sub_(floor), halved[3].sub_(texture_floor).mul_(2)]
        planes += [(each / 2).expand_as(planes[0]) for each in (floor, texture_floor)]
        x = from_planes(self.voxel, [each.transpose(0, 1)[:, None] for each in planes])  # (B, C, D, H/2, W/2)
        x = self.shrink(F.relu(x, True))
        x = F.relu(self._hourglass(x, 0))
        small = torch.cat([4 * self.score(x)[:, 0], 2 * F.softplus(self.gains(x.amax(2)))], 1)
        large = F.interpolate(small.float().contiguous(), scale_factor=4, mode="bilinear")
        logits, gains = large[:, : -len(costs)], large[:, -len(costs) :]
        for gain, cost in zip(gains.split(1, 1), costs, strict=True):
            logits = torch.addcmul(logits, gain, cost.transpose(0, 1), value=-1)
        return logits
