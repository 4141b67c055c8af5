"""A simulated camera before a scene, as data. This module loads torch only when one is opened."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from imgfw_autofocus.lens import DIOPTRES
from imgfw_autofocus.simulator.devices import BRIGHT, DIM, PHONE_FRAME, Device, octaves
from imgfw_autofocus.types.rigs import FocusCamera, Region, Rig
from imgfw_sdk.arrays import FloatArray

if TYPE_CHECKING:
    from imgfw_autofocus.simulator.camera import SimulatedCamera
    from imgfw_autofocus.simulator.patterns import Patterns
    from imgfw_autofocus.simulator.scenes import Scenery

PATTERNS = 24
TAKES_A_BANK = 50
SMALLEST_THING = 3


@functools.lru_cache(1)
def _patterns(seed: int, bank: int) -> "Patterns":
    import torch

    from imgfw_autofocus.simulator.patterns import random_patterns

    return random_patterns((2, seed, bank), PATTERNS, torch.device("cpu"))  # Training's seeds begin with 0 and 1.


@dataclass(frozen=True, eq=False)
class SimulatedRig(Rig):
    """Each take is a random scene, unless there is a `picture`: its linear light and dioptres, (2, H, W).

    With no `electrons` at mid-grey, each take has another light. `lag` and `sway` are as in SimulatedCamera.
    Unless `any_region` is set, blank regions and those with several subjects are not scored.
    """

    device: Device = Device()  # noqa: RUF009  It is a tuple.
    size: tuple[int, int] = PHONE_FRAME
    seed: int = 0
    electrons: float | None = None
    lag: float = 0
    sway: float = 0
    picture: FloatArray | None = None
    any_region: bool = False

    def _scenery(self, rng: np.random.Generator, take: int) -> "Scenery":
        from imgfw_autofocus.simulator.scenes import PicturedScene, RandomScenes

        if self.picture is not None:
            return PicturedScene(*self.picture)
        patterns, things = _patterns(self.seed, take // TAKES_A_BANK), [int(rng.integers(1, 4)) if take else 4]
        return RandomScenes(rng, patterns, things, max(self.size), DIOPTRES[0], DIOPTRES[-1], SMALLEST_THING)

    def open(self, take: int = 0) -> "SimulatedCamera":
        """The camera, before its first frame."""
        from imgfw_autofocus.simulator.camera import SimulatedCamera
        from imgfw_autofocus.simulator.profiles import profile_of

        rng = np.random.default_rng([self.seed, take])
        scenery, seed, light = self._scenery(rng, take), int(rng.integers(2**32)), octaves(rng, DIM, BRIGHT, 1).item()
        profile = profile_of(self.device, self.size)
        return SimulatedCamera(scenery, self.device, profile, self.electrons or light, seed, self.lag, self.sway)

    def truth(self, camera: FocusCamera, region: Region) -> float | None:
        """It knows only the region that the camera last looked at."""
        return cast("SimulatedCamera", camera).sharp_at

    def can_score(self, camera: FocusCamera, region: Region) -> bool:
        """As recorded sweeps leave out the patches whose depth could not be measured."""
        return self.any_region or cast("SimulatedCamera", camera).saw_a_subject
