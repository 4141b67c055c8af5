"""Methods side by side on a rig that knows the truth. Errors are in the 49 lens positions."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from imgfw_autofocus.focusing.aim import Aim
from imgfw_autofocus.focusing.loop import Loop, Moment
from imgfw_autofocus.focusing.methods import Method, verdict
from imgfw_autofocus.lens import PATCH, POSITIONS, STEP, dioptres_at, position_for
from imgfw_autofocus.types.rigs import FocusCamera, Region, Rig
from imgfw_sdk import Figures, InputError, progress
from imgfw_sdk.arrays import FloatArray

REGIONS_A_TAKE = 4
MOST_TRIES = 40  # To find a region that has a truth.


class Trial(NamedTuple):
    """An open camera whose lens is at `start`, one of its own positions; a region; and its first look."""

    camera: FocusCamera
    start: float
    aim: Aim
    views: FloatArray
    truth: float


def trials(rig: Rig, count: int, seed: int) -> Iterator[Trial]:
    """Regions from anywhere in the frame, with the lens anywhere."""
    rng, found = np.random.default_rng(seed), 0
    for take in range(MOST_TRIES * count):
        camera = rig.open(take)
        profile, focus = camera.profile, float(dioptres_at(rng.integers(POSITIONS)))
        for _ in range(REGIONS_A_TAKE):
            left, top = (int(rng.integers(max(1, side - PATCH + 1))) for side in profile.size)
            aim, start = Aim(profile, Region(left, top, PATCH, PATCH)), profile.position_for(focus)
            camera.move(start)
            views = camera.look(aim.region)
            if (truth := rig.truth(camera, aim.region)) is not None and rig.can_score(camera, aim.region):
                yield Trial(camera, start, aim, views, truth)
                if (found := found + 1) == count:
                    return
    raise InputError("Scores need textured regions with a true depth, and this rig has none that is sure enough.")


def take_with_subject(rig: Rig, region: tuple[int, int, int, int] | None) -> int:
    """The first take in which `region` is a fair test, or else the very first."""
    for take in range(MOST_TRIES):
        camera = rig.open(take)
        aim = Aim(camera.profile, region)
        camera.move(camera.profile.position_for(float(np.mean(camera.profile.travel))))
        camera.look(aim.region)
        if rig.can_score(camera, aim.region):
            return take
    return 0


def one_look_errors(rig: Rig, methods: Mapping[str, Method], count: int, seed: int) -> dict[str, FloatArray]:
    """Each method's errors after one move, and under "distance" how far out each region lay; a corner is 1."""
    rows = []
    for trial in progress(trials(rig, count, seed), "Trying regions", count):
        focus = trial.camera.profile.dioptres_at(trial.start)
        targets = [focus + verdict(each, trial.views, trial.aim, focus).move for each in methods.values()]
        errors = np.abs(position_for(targets).round() - position_for(trial.truth).round())
        rows.append([*errors, np.hypot(*trial.aim.field.mean((0, 2, 3))) / np.sqrt(2)])
    return dict(zip([*methods, "distance"], np.array(rows).T, strict=True))


def papers_scores(errors: FloatArray) -> Figures:
    """The shares exactly right and within 1, 2 and 4 positions, and the mean and root mean square errors."""
    shares = {f"within_{limit}" if limit else "exact": float((errors <= limit).mean()) for limit in (0, 1, 2, 4)}
    return {**shares, "mae": float(errors.mean()), "rmse": float(np.sqrt(np.square(errors).mean()))}


def error_of(moment: Moment, truth: float | None) -> float:
    """How many positions the lens was sent from the truth."""
    return np.nan if truth is None else float(np.abs(position_for(moment.dioptres) - position_for(truth)))


def settled_errors(rig: Rig, methods: Mapping[str, str | Method], count: int, seed: int) -> dict[str, float]:
    """Each method's mean error where its closed loop ends."""
    rows = []
    for camera, start, aim, _, _ in trials(rig, count, seed):
        ends = (Loop(camera, start, aim.region, each).until_settled()[-1] for each in methods.values())
        rows.append([error_of(end, rig.truth(camera, aim.region)) for end in ends])
    return dict(zip(methods, np.nanmean(rows, 0).tolist(), strict=True))


def followed(rig: Rig, loop: Loop, camera: FocusCamera, frames: int) -> tuple[FloatArray, FloatArray]:
    """Where the lens was sent after each frame, and where it should have been; each (frames,), in dioptres."""
    rows = [(each.dioptres, rig.truth(camera, loop.aim.region)) for each in itertools.islice(loop, frames)]
    sent, truth = np.array(rows, float).T
    return sent, truth


def reversals(path: Sequence[float] | FloatArray) -> int:
    """How often a path of dioptres turns back. A move of under half a position is not seen."""
    moves = np.diff(path)
    return int(np.count_nonzero(np.diff(np.sign(moves[np.abs(moves) > STEP / 2]))))
