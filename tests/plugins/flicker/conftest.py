import functools

import pytest

from imgfw.runtime import collected_notes
from imgfw_flicker import SimulateClip
from imgfw_sdk import ArrayFrames, Clip


@functools.cache
def _simulated(**settings):
    scene = SimulateClip(**{"height": 96} | settings).read()
    frames = scene.clip.frames
    return Clip(ArrayFrames(list(frames), frames.encoding), scene.clip.rate), scene.truth.at_mean_strength()


@pytest.fixture
def simulated():
    """Gives a clip in memory, and its truth."""
    return _simulated


@pytest.fixture
def notes():
    with collected_notes() as collected:
        yield collected
