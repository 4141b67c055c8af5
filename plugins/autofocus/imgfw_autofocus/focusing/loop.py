"""The closed loop: look, move, look again; search by contrast where the views say nothing; and give up aloud."""

import itertools
from collections.abc import Generator, Iterator
from typing import Literal, NamedTuple

import numpy as np

from imgfw_autofocus.focusing.aim import Aim
from imgfw_autofocus.focusing.contrast import contrast_of, search
from imgfw_autofocus.focusing.methods import Method, method_named, verdict
from imgfw_autofocus.types.rigs import FocusCamera
from imgfw_sdk.arrays import FloatArray

State = Literal["moving", "searching", "focused", "failed"]

MOST_MOVES = 6  # In a row, after which the views are taken to mislead.
OUT_OF_REACH = 3  # Steps past the end of the lens's travel, beyond which a subject is plainly soft.
CHANGED = 1.4  # The ratio of contrasts at which a held lens looks for focus again.


class Moment(NamedTuple):
    """One frame: what the loop made of it, and the dioptres and the device's own position that the lens was sent to."""

    state: State
    dioptres: float
    position: float


class Loop:
    """Autofocus on one region of a camera. Iterating takes a frame each time, without end, as for video.

    `method` is "network", "zncc", "mobilenet", "mcunet", "contrast", or your own Method. The lens starts at `start`,
    one of the device's own positions.
    """

    def __init__(
        self,
        camera: FocusCamera,
        start: float,
        region: tuple[int, int, int, int] | None = None,
        method: str | Method = "network",
    ) -> None:
        self._camera, self.aim = camera, Aim(camera.profile, region)
        self._method = None if method == "contrast" else method_named(method) if isinstance(method, str) else method
        self._focus = camera.profile.dioptres_at(start)
        camera.move(start)

    def _look(self) -> FloatArray:
        return self._camera.look(self.aim.region)

    def _contrast(self, views: FloatArray) -> float:
        return contrast_of(self.aim.patches(views))

    def _moment(self, state: State, target: float | None = None) -> Moment:
        profile = self._camera.profile
        if target is not None:
            self._focus = target
            self._camera.move(profile.position_for(self._focus))
        return Moment(state, self._focus, profile.position_for(self._focus))

    def _by_contrast(self, views: FloatArray) -> Generator[Moment, None, FloatArray]:
        """Search, and then hold until the scene changes. It ends with the frame that shows the change."""
        before, searching = self._focus, search(self._focus, self._contrast(views), self._camera.profile.travel)
        try:
            target = next(searching)
            while True:
                yield self._moment("searching", target)
                target = searching.send(self._contrast(self._look()))
        except StopIteration as end:
            state: State = "failed" if end.value is None else "focused"
            yield self._moment("searching", before if end.value is None else end.value)
        held = contrast = self._contrast(self._look())
        while held / CHANGED <= contrast <= held * CHANGED:
            yield self._moment(state)
            contrast = self._contrast(views := self._look())
        return views

    def __iter__(self) -> Iterator[Moment]:
        views, moves = self._look(), 0
        while True:
            found = self._method and verdict(self._method, views, self.aim, self._focus)
            if not found or found.is_open or moves >= MOST_MOVES:
                views, moves = (yield from self._by_contrast(views)), 0
                continue
            target = float(np.clip(self._focus + found.move, *self._camera.profile.travel))
            if found._replace(move=target - self._focus).is_there:
                moves = 0
                yield self._moment("failed" if abs(found.move) > OUT_OF_REACH * found.step + found.error else "focused")
            else:
                moves += found.error > found.step / 2  # Following a subject takes move after move, each of them sure.
                yield self._moment("moving", target)
            views = self._look()

    def until_settled(self, most_frames: int = 60) -> list[Moment]:
        """The frames up to the first that is "focused" or "failed". A subject that never stays still has failed."""
        path = []
        for moment in itertools.islice(self, most_frames):
            path.append(moment)
            if moment.state in ("focused", "failed"):
                return path
        return [*path, self._moment("failed")]
