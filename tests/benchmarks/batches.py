"""Many small inputs: what a second job gains, and how time and memory grow with their number."""

import csv
import statistics
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import IMGFW, fresh, table
from imgfw_lightfield import SimulateLightField
from imgfw_sdk import Image


def _write_inputs(folder, count):
    """Light fields of 5×5 views of 64×64 with their truth: ten scenes, each copy with noise of its own."""
    scenes = [SimulateLightField(seed=100 + seed, size=64, grid=(5, 5), span=(-1, 1)).read() for seed in range(10)]
    views, random = [np.stack(list(each.light_field.frames)) for each in scenes], np.random.default_rng(0)
    for number in range(count):
        (place := folder / f"{number:04}").mkdir(parents=True)
        clean = views[number % 10]
        for index, pixels in enumerate(clean ^ random.integers(0, 2, clean.shape, clean.dtype)):
            Image(pixels).save(place / f"input_Cam{index:03}.png")
        scenes[number % 10].truth.save(place / "gt_disp_lowres.pfm")
    return sorted(folder.iterdir())


def _batch(inputs, output, jobs):
    """Seconds, gigabytes and the mean BadPix of a batch with one thread a job."""
    command = IMGFW, "run", "lightfield.depth", *inputs, "-o", output, "--jobs", jobs
    seconds, gigabytes, _ = fresh(*command, runs=1, threads=jobs)
    rows = list(csv.DictReader((output / "summary.csv").read_text().splitlines()))
    assert len(rows) == len(inputs)
    return seconds, gigabytes, statistics.fmean(float(row["score.badpix_0.07"]) for row in rows)


def two_jobs():
    with tempfile.TemporaryDirectory() as scratch:
        inputs = _write_inputs(Path(scratch, "in"), 500)
        pairs = [[_batch(inputs, Path(scratch, f"{n}-{jobs}"), jobs) for jobs in (1, 2)] for n in range(3)]
    one, two = np.median(pairs, axis=0)
    rows = [("One core", *one, 1.0), ("Two jobs", *two, one[0] / two[0])]
    table("lightfield.depth on 500 small inputs", ["", "Seconds", "GB", "BadPix(0.07)", "Speed"], rows)


def many_inputs():
    with tempfile.TemporaryDirectory() as scratch:
        inputs = _write_inputs(Path(scratch, "in"), 1000)
        cases = [("100", 100), ("1,000", 1000), ("1,000 again, unchanged", 1000)]
        rows = ((name, *_batch(inputs[:count], Path(scratch, str(count)), 2)) for name, count in cases)
        table("lightfield.depth on small inputs, in two jobs", ["Inputs", "Seconds", "GB", "BadPix(0.07)"], rows)
