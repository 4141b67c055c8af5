"""The light-field plugin beside its peers."""

import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

import imgfw
from benchmarks import networks
from benchmarks.measure import IMGFW, PEERS, fresh, table
from imgfw_lightfield import SimulateLightField
from imgfw_sdk import Disparity, Image, in_threads
from imgfw_sdk.learning.devices import has_fast_bfloat16
from imgfw_sdk.steps import ScoreDisparity
from real_data import DATA

SCENES = DATA / "lightfield"
COTTON = SCENES / "cotton"
METHODS = {
    "Default": ("lightfield.disparity", {}, lambda: networks.default_counts(2)),
    "Fast setting": ("lightfield.disparity", {"passes": 0}, lambda: networks.default_counts(0)),
    "Matching": ("lightfield.match", {}, None),
    **{
        title: ("lightfield.fen_disparity", {"network": name}, lambda name=name: networks.fen_counts(name))
        for title, name in {"FEN_A": "fen_a", "FEN_B×2": "fen_b2", "FEN_B×4": "fen_b4"}.items()
    },
}


def _changes(step, parameters):
    return {"depth.use": step} | {f"depth.{key}": value for key, value in parameters.items()}


def _scores(figures):
    return f"{figures['badpix_0.07']:.2f} / {figures['mse']:.2f}"


def _sizes(counts):
    return (f"{counts[0] / 1e6:.2f}M", f"{counts[1] / 1e9:,.0f}G") if counts else ("", "")


def _warm(*words, python=sys.executable, module="time_method"):
    return float(fresh(python, "-m", f"benchmarks.{module}", *words, runs=1).output.split()[-1])


def _method_rows():
    for title, (step, parameters, counts) in METHODS.items():
        changes = _changes(step, parameters)
        runs = [imgfw.run("lightfield.depth", each, set=changes, cache=False) for each in (COTTON, SCENES / "antinous")]
        options = [f"--set={key}={value}" for key, value in changes.items()]
        command = fresh(IMGFW, "run", "lightfield.depth", COTTON, *options, runs=3)
        scores, warm = (_scores(each.metrics["score"]) for each in runs), _warm(step, json.dumps(parameters), COTTON)
        yield title, *scores, warm, command.seconds, command.gigabytes, *_sizes(counts and counts())
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "disparity.npy")
        warm = _warm(COTTON, result, 3, python=PEERS, module="run_plenpy")
        command = fresh(PEERS, "-m", "benchmarks.run_plenpy", COTTON, result, 0, runs=3)
        truth, found = Disparity.read(COTTON / "gt_disp_lowres.pfm"), Disparity.read(result).values
    # plenpy's sign is its own convention, so it gets the better of the two.
    figures = [ScoreDisparity().evaluate(Disparity(sign * found), truth).figures for sign in (1, -1)]
    yield "plenpy", _scores(min(figures, key=lambda each: each["mse"])), "", warm, *command[:2], "", ""
    sizes = _sizes(networks.parameters_and_madds(networks.Epinet(), networks.Epinet.example))
    for precision in ("float32", "bfloat16")[: 1 + has_fast_bfloat16(torch.device("cpu"))]:
        yield f"EPINET, {precision}", "", "", _warm("epinet", precision), "", "", *sizes


def methods():
    columns = ["Method", "cotton", "antinous", "Method, s", "Command, s", "GB", "Parameters", "MAdds"]
    table("Light field: BadPix(0.07) / MSE, and time on cotton", columns, _method_rows())


def confidence():
    def row(name):
        result = imgfw.run("lightfield.depth", SCENES / name, cache=False)
        bad = np.abs(result["score.error"].values[15:-15, 15:-15]).ravel() > 0.07
        doubtful = np.argsort(result["depth.confidence"].values[15:-15, 15:-15], axis=None)[: bad.size // 10]
        return name, f"{bad[doubtful].sum() / bad.sum():.0%}"

    table("Bad pixels in the least confident tenth", ["Scene", "Share"], map(row, ("cotton", "antinous")))


def overhead():
    reading = f"import cv2, glob, torch; [cv2.imread(f) for f in glob.glob({str(COTTON / 'input_*')!r})]"
    commands = {
        "`import torch`": (sys.executable, "-c", "import torch"),
        "`imgfw list`": (IMGFW, "list"),
        "`imgfw check lightfield.depth`": (IMGFW, "check", "lightfield.depth"),
        "`import torch`, and cotton's 81 views read by OpenCV": (sys.executable, "-c", reading),
        "`imgfw run lightfield.depth` on cotton": (IMGFW, "run", "lightfield.depth", COTTON),
        "The same by `imgfw.run`": (
            sys.executable,
            "-c",
            f"import imgfw; imgfw.run('lightfield.depth', {str(COTTON)!r}, 'o')",
        ),
        **{f"The same on {name}": (IMGFW, "run", "lightfield.depth", SCENES / name) for name in ("lytro", "gantry")},
    }
    table(
        "Whole commands", ["Command", "Seconds", "GB"], ((name, *fresh(*each)[:2]) for name, each in commands.items())
    )


def _write_patchwork(folder, parts, count):
    """A benchmark folder of count × count simulated scenes side by side."""
    layout = np.arange(count**2).reshape(count, count) * 3 // 2 % len(parts)
    folder.mkdir()

    def write(index):
        view = np.vstack([np.hstack([parts[part][0][index] for part in row]) for row in layout])
        Image(view).save(folder / f"input_Cam{index:03}.png")

    list(in_threads(write, range(81), "Writing views"))
    # Where two scenes meet, their views do not agree, so the truth has no value there.
    truths = [np.pad(truth[15:-15, 15:-15], 15, constant_values=np.nan) for _, truth in parts]
    Disparity(np.block([[truths[part] for part in row] for row in layout])).save(folder / "gt_disp_lowres.pfm")


def scaling():
    scenes = [SimulateLightField(seed=seed, size=512).read() for seed in range(101, 105)]
    parts = [
        (list(in_threads(s.light_field.frames.__getitem__, range(81), "Rendering")), s.truth.values) for s in scenes
    ]

    def row(count):
        with tempfile.TemporaryDirectory() as scratch:
            _write_patchwork(Path(scratch, "views"), parts, count)
            run = fresh(IMGFW, "run", "lightfield.depth", Path(scratch, "views"), runs=3)
        badpix = float(re.search(r"badpix_0.07 ([\d.]+)", run.output)[1])
        return f"{512 * count}²", run.seconds, run.seconds / (0.512 * count) ** 2, run.gigabytes, badpix

    table("9×9 simulated views", ["Views", "Seconds", "Seconds a megapixel", "GB", "BadPix(0.07)"], map(row, (1, 2, 4)))
