import pickle
from pathlib import Path

import numpy as np
import pytest

from imgfw_sdk import ArrayFrames, Clip, ComputedFrames, FileFrames, Image, InputError, image_files, in_threads


def flat(level, size=64):
    return Image(np.full((size, 80), level, np.uint16))


def test_file_frames_are_read_when_asked_for_and_pickle_small():
    for level in range(4):
        flat(level).save(f"{level}.tif")
    stored = pickle.dumps(FileFrames(image_files(Path.cwd()))[::-1][:2])
    flat(99).save("2.tif")
    frames = pickle.loads(stored)
    assert len(stored) < flat(0).pixels.nbytes
    assert [frame[0, 0, 0] for frame in frames] == [3, 99]


def test_computed_frames_pickle():
    assert pickle.loads(pickle.dumps(ComputedFrames(flat, 1000)))[-1][0, 0, 0] == 999


def test_the_odd_file_is_named_even_if_it_comes_first():
    for index, size in enumerate((32, 64, 64)):
        flat(0, size).save(f"{index}.png")
    with pytest.raises(InputError, match=r"^0.png: is 80×32 16-bit grey, but the others are 80×64"):
        FileFrames(image_files(Path()))


def test_a_saved_capture_reads_back_in_order():
    Clip(ArrayFrames([flat(level).pixels for level in range(12)])).save("clip")
    assert [frame[0, 0, 0] for frame in FileFrames(image_files(Path("clip")))] == list(range(12))


def test_threads_run_only_a_little_ahead(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    begun = []
    results = in_threads(lambda item: begun.append(item) or item, range(100), "")
    assert next(results) == 0
    assert len(begun) <= 5
    assert list(results) == list(range(1, 100))
