"""The simulated camera, with a lens that moves, lags and breathes."""

import math

import numpy as np
import torch
import torch.nn.functional as F

from imgfw_autofocus.lens import PATCH, STEP
from imgfw_autofocus.simulator.crops import grid_of
from imgfw_autofocus.simulator.devices import Device
from imgfw_autofocus.simulator.optics import LARGEST_RADIUS, Shot, photographed
from imgfw_autofocus.simulator.scenes import Scenery
from imgfw_autofocus.simulator.sensor import recorded
from imgfw_autofocus.types.profile import DeviceProfile
from imgfw_autofocus.types.rigs import Region
from imgfw_sdk.arrays import FloatArray

SWAY_FRAMES = 60  # A moving subject comes and goes in this many.
TILES_AT_ONCE = 8
NODES = 3
SUBJECT_SHARE, SUBJECT_DEPTH = 0.9, 2 * STEP
TEXTURED = 0.02  # The root mean square step in brightness over four pixels, when sharp.


class SimulatedCamera:
    """Each frame, the lens covers all but `lag` of its way, and the scene sways up to `sway` dioptres each way."""

    def __init__(
        self,
        scenery: Scenery,
        device: Device,
        profile: DeviceProfile,
        electrons: float,
        seed: int,
        lag: float = 0,
        sway: float = 0,
    ) -> None:
        self.profile, self._scenery, self._device = profile, scenery, device
        self._electrons, self._lag, self._sway = electrons, lag, sway
        self._noise, self._frame = torch.Generator().manual_seed(seed), 0
        self._sent = self._focus = math.nan
        self.last: Shot | None = None
        """The last look with its truth."""

    @property
    def sharp_at(self) -> float:
        """The dioptres that would have made most of the last look sharp."""
        assert self.last is not None
        return self._focus - self.last.radius.median().item() / float(np.squeeze(self._device.blur))

    @property
    def saw_a_subject(self) -> bool:
        """Whether one thing filled most of the last look, and has texture across the split."""
        assert self.last is not None
        light, dioptres = F.avg_pool2d(self.last.sharp, 4), self.last.dioptres
        is_other = ((dioptres - dioptres.median()).abs() > SUBJECT_DEPTH).float()
        steps = (light.diff() / light.mean())[F.max_pool2d(is_other, 12, 4, 4)[..., 1:] == 0]
        return bool(is_other.mean() < 1 - SUBJECT_SHARE and steps.square().mean().sqrt() > TEXTURED)

    def move(self, position: float) -> None:
        """Send the lens on its way. Before the first frame it has time to get there."""
        self._sent = self.profile.dioptres_at(position)
        self._focus = self._focus if self._frame else self._sent

    def _tiles(self, middles: torch.Tensor) -> Shot:
        """The patches round (B, 2) places, in pixels from the frame's centre."""
        reach = float(np.squeeze(self._device.blur)) * (np.ptp(self.profile.travel) + self._sway)
        margin = min(LARGEST_RADIUS, 8 * math.ceil(reach / 10))
        points = middles[:, None, None] + grid_of(PATCH + 2 * margin, middles.device)
        layers = self._scenery.at(points / (1 + float(np.squeeze(self._device.breathing)) * self._focus)).in_sight()
        layers = layers._replace(
            dioptres=layers.dioptres + self._sway * math.sin(2 * math.pi * self._frame / SWAY_FRAMES)
        )
        field = 2 * points / torch.tensor(self.profile.size)
        return photographed(layers, self._device, field, torch.full((len(points),), self._focus), margin, NODES)

    def look(self, region: Region) -> FloatArray:
        """A new frame's left and right view of `region`."""
        self._focus += (1 - self._lag) * (self._sent - self._focus)
        across, down = (
            torch.arange(start, start + length, PATCH) for start, length in zip(region[:2], region[2:], strict=True)
        )
        corners = torch.cartesian_prod(down, across).flip(1)
        middles = corners + (PATCH - torch.tensor(self.profile.size)) / 2

        def joined(parts: tuple[torch.Tensor, ...]) -> torch.Tensor:
            tiles = torch.cat(parts).reshape(len(middles), -1).T
            whole = F.fold(tiles, (len(down) * PATCH, len(across) * PATCH), PATCH, stride=PATCH)
            return whole[:, : region.height, : region.width]

        pair, *truths = map(joined, zip(*map(self._tiles, middles.split(TILES_AT_ONCE)), strict=True))
        self.last, self._frame = Shot(recorded(pair[None], self._electrons, self._noise), *truths), self._frame + 1
        return self.last.pair[0].numpy()
