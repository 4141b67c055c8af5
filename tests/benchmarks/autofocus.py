"""Dual-pixel autofocus: real pairs beside ZNCC and DIS flow, simulated sweeps and loops, and times."""

import itertools
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch

from benchmarks.dual_pixel_scenes import CANON, as_bytes, dis_flow, patch_error, scenes_of
from benchmarks.measure import table
from imgfw_autofocus import (
    DefocusByMatching,
    DefocusByNetwork,
    DepthFromDefocus,
    ReadPair,
    ScoreByLight,
    ScoreHunting,
    ScoreSweeps,
    SimulateCamera,
    TakePair,
)
from imgfw_autofocus.calibration import calibrated
from imgfw_autofocus.focusing.loop import Loop
from imgfw_autofocus.focusing.methods import method_named, verdict
from imgfw_autofocus.focusing.studies import error_of, trials
from imgfw_autofocus.mapping.estimation import matched_cells
from imgfw_autofocus.reading.pairs import Sensor
from imgfw_autofocus.views import working_views

FLATS = {0.6: CANON / "flat/001/0600/f4", 1.5: CANON / "flat/001/1500/f4"}


def _canon_profile():
    with tempfile.TemporaryDirectory() as folder:
        rows = "".join(f"{path},{metres}\n" for metres, path in FLATS.items())
        (listing := Path(folder, "targets.csv")).write_text("pair,distance_m\n" + rows)
        return calibrated(listing, Sensor())[0]


def real_pairs():
    cameras, profile = [scenes_of("canon"), scenes_of("pixel")], _canon_profile()
    methods = {
        "Default": lambda pair: DefocusByNetwork().estimate(pair).defocus.values,
        "ZNCC": _plain_zncc,
        "ZNCC, evened out as the default is": lambda pair: DefocusByMatching().estimate(pair).defocus.values,
        "DIS flow": lambda pair: dis_flow(*as_bytes(pair)),
    }
    rows = [[name, *(patch_error(each, method) for each in cameras)] for name, method in methods.items()]

    def dioptres(pair):
        defocus = DefocusByNetwork().estimate(pair, profile).defocus
        return np.nan_to_num(1 / DepthFromDefocus().estimate(defocus, profile).values)

    rows.append(["Default, with a profile from the flat targets", patch_error(cameras[0], dioptres), ""])
    table("Patch error", ["Method", "Canon", "Pixel 4"], rows)
    errors = np.concatenate([(dioptres(each.pair) - each.truth).flatten() for each in cameras[0]])
    print(
        f"\nWith that profile and no fit, the median error of a pixel is {np.nanmedian(np.abs(errors)):.3f} dioptres."
    )
    medians = {
        z: np.median(DefocusByNetwork().estimate(ReadPair(path=p).read().pair).defocus.values) for z, p in FLATS.items()
    }
    table("Flat targets", ["Metres", "Median, px"], [(z, float(each)) for z, each in medians.items()])


def _plain_zncc(pair):
    cells = matched_cells(working_views(pair)[0], DefocusByMatching().window)
    return cv2.resize(cells.disparity, pair.frames.shape[1::-1])


def sweeps():
    methods = "network", "zncc", "mobilenet", "mobilenet_no_field", "mcunet"
    step, keys = (
        ScoreSweeps(methods=methods, patches=2000),
        ("exact", "within_1", "within_2", "within_4", "mae", "rmse"),
    )
    found, anywhere = (
        step.evaluate(SimulateCamera(seed=11, electrons=None, any_region=each).read()) for each in (False, True)
    )
    rows = [
        [
            name,
            *(found.figures[f"{name}_{key}"] for key in keys),
            found.chart.lines[name].round(2),
            anywhere.figures[f"{name}_mae"],
        ]
        for name in methods
    ]
    table("One look on the simulated phone", ["Method", *keys, "From the centre outwards", "MAE on any region"], rows)


def _loop_errors(rig, count, method):
    """Of each region: the error after one move, after two and at the end, and the moves in all."""
    for trial in trials(rig, count, 0):
        loop, errors = Loop(trial.camera, trial.start, trial.aim.region, method), []
        for moment in itertools.islice(loop, 60):
            errors.append(error_of(moment, rig.truth(trial.camera, trial.aim.region)))
            if moment.state in ("focused", "failed"):
                break
        yield errors[0], errors[:2][-1], errors[-1], len(errors) - 1


def closed_loop():
    rigs = {
        "Reference phone": [(SimulateCamera(seed=11).read(), 400)],
        "The same, any region": [(SimulateCamera(seed=11, any_region=True).read(), 200)],
        "20 random devices": [(SimulateCamera(seed=seed, device="random").read(), 20) for seed in range(12, 32)],
    }
    rows = []
    for (name, some), method in itertools.product(rigs.items(), ("network", "zncc", "mobilenet", "contrast")):
        found = np.array([row for rig, count in some for row in _loop_errors(rig, count, method)])
        rows.append([name, method, len(found), *(found[:, :3] <= 1).mean(0).tolist(), float(found[:, 3].mean())])
    table("Within one position", ["Device", "Method", "Regions", "One move", "Two", "At the end", "Moves"], rows)


def light_and_hunting():
    rig = SimulateCamera(seed=1).read()
    chart = ScoreByLight(regions=40).evaluate(rig).chart
    table("Error by electrons", ["Method", *map(str, chart.x)], [[k, *v.tolist()] for k, v in chart.lines.items()])
    runs = [ScoreHunting().evaluate(replace(rig, seed=seed)).figures for seed in range(1, 11)]
    table(
        "Hunting, medians of ten", ["Figure", "Value"], [[k, float(np.median([r[k] for r in runs]))] for k in runs[0]]
    )


def _seconds(work, runs):
    times = []
    for _ in range(runs + 2):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times[2:])


def autofocus_times():
    rig, threads = SimulateCamera(seed=3).read(), torch.get_num_threads()
    trial, pair, rows = next(trials(rig, 1, 0)), TakePair().estimate(rig).pair, []
    views = as_bytes(pair)
    for count in sorted({1, threads}):
        torch.set_num_threads(count)
        cv2.setNumThreads(count)
        for name in ("network", "zncc", "mobilenet", "mcunet") if count == 1 else ():
            method = method_named(name)
            rows.append(
                [
                    f"One decision: {name}",
                    1,
                    1000 * _seconds(lambda m=method: verdict(m, trial.views, trial.aim, 5), 200),
                ]
            )
        rows.append(["Dense map: default", count, 1000 * _seconds(lambda: DefocusByNetwork().estimate(pair), 9)])
        rows.append(["DIS flow, without matching the gains", count, 1000 * _seconds(lambda: dis_flow(*views), 9)])
    table("Times; the maps are 2016×1512", ["Job", "Threads", "ms"], rows)
