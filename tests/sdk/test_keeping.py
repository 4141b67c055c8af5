import pickle

import numpy as np

from imgfw_sdk import ComputedFrames, Image
from imgfw_sdk.keeping import KeptFrames

made = []


def flat(index):
    made.append(index)
    return Image(np.full((100, 100), index, np.uint8))


def test_the_frames_that_fit_are_made_once_and_none_is_pickled(monkeypatch):
    monkeypatch.setattr("imgfw_sdk.keeping.KEPT_BYTES", 25_000)
    frames = KeptFrames(ComputedFrames(flat, 4))
    made.clear()
    assert [each.max() for each in (*frames, *frames)] == [0, 1, 2, 3] * 2
    assert made == [0, 1, 2, 3, 2, 3]
    assert len(pickle.dumps(frames)) < 1000
    assert pickle.loads(pickle.dumps(frames))[3].max() == 3
