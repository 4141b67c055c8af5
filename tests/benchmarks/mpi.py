"""The focus-stacking plugin beside a plain pyramid, enfuse and shinestacker."""

import shlex
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

import imgfw
from benchmarks.measure import IMGFW, PEERS, fresh, table
from imgfw_lightfield import MakeFocusStack, ReadLightField
from imgfw_mpi import AlignStack, FuseByNetwork, FuseByPyramid, SimulateStack
from imgfw_mpi.simulator.sensor import moved
from imgfw_sdk import ArrayFrames, Image, in_threads
from imgfw_sdk.arrays import quantised, unit_range
from imgfw_sdk.metrics import psnr
from imgfw_sdk.steps import ScoreRelativeDisparity
from real_data import DATA, ROOT

EXAMPLES = ROOT / "docs" / "examples"


def _baseline(frames):
    """Six levels on sRGB values; the highest energy wins, after a blur of σ = 2."""
    best, energies, base = [0] * 5, [-1] * 5, 0
    for level in map(unit_range, frames):
        for depth in range(5):
            smaller = cv2.pyrDown(level)
            band, level = level - cv2.pyrUp(smaller, dstsize=level.shape[1::-1]), smaller
            energy = cv2.GaussianBlur((band * band).sum(2), (0, 0), 2)[..., None]
            best[depth] = np.where(energy > energies[depth], band, best[depth])
            energies[depth] = np.maximum(energy, energies[depth])
        base = base + level / len(frames)
    for band in best[::-1]:
        base = cv2.pyrUp(base, dstsize=band.shape[1::-1]) + band
    return Image(quantised(base, 8))


def _scores(stack, truth, disparity):
    aligned = AlignStack().estimate(stack)
    found = FuseByNetwork().estimate(aligned.stack, aligned.alignment)
    images = _baseline(stack.frames), FuseByPyramid().estimate(aligned.stack), found.image
    base, *ours = (psnr(each.linear(), truth.linear(), 15) for each in images)
    rmse = ScoreRelativeDisparity().evaluate(found.disparity, disparity).figures["rmse"]
    return base, ours[0] - base, ours[1] - base, rmse


def stacks():
    scene = ReadLightField(path=DATA / "lightfield/cotton").read()
    span = float(scene.truth.values.min()), float(scene.truth.values.max())
    clean, rng = MakeFocusStack(span=span, aperture=4).estimate(scene.light_field), np.random.default_rng(0)
    noisy_frames = [quantised((each + rng.normal(0, 2, each.shape)) / 255, 8) for each in clean.frames]
    noisy = replace(clean, frames=ArrayFrames(noisy_frames))

    def simulated(seeds, **settings):
        scenes = (SimulateStack(seed=seed, **settings).read() for seed in seeds)
        return np.mean([_scores(each.stack, each.truth, each.true_disparity) for each in scenes], 0).tolist()

    rows = [
        ("cotton", *_scores(clean, scene.light_field.at(0, 0), scene.truth)),
        ("Noisy cotton", *_scores(noisy, scene.light_field.at(0, 0), scene.truth)),
        ("Simulated objects", *simulated(range(100, 110))),
        ("Simulated hairs, 150 frames", *simulated((100, 101), kind="hairs", steps=150, blur=24, size=192, noise=1)),
    ]
    table("Focus stacks", ["Stack", "Baseline, dB", "`mpi.sharp`", "`mpi.stack`", "Disparity RMSE"], rows)


def predictions():
    def fitted(name):
        runs = [imgfw.run(EXAMPLES / f"{name}.yaml", set={"scene.seed": seed}) for seed in range(100, 103)]
        figures = [(each.metrics["frame"]["psnr"], each.metrics["shape"]["alpha_iou"]) for each in runs]
        return name, *np.mean(figures, 0).tolist()

    table("Two planes", ["Example", "PSNR", "Alpha IoU"], map(fitted, ("planes-one-image", "planes-nine-images")))

    def left_out(step):
        changes = {"split.step": step, "scene.order": "far_first"}
        run = imgfw.run(EXAMPLES / "left-out-frame.yaml", DATA / "stacks/phone_boxes", set=changes)
        return step, *run.steps["frame"].figures.values()

    columns = ["Frame", "Predicted, dB", "Neighbours' mean, dB"]
    table("A frame left out of phone_boxes", columns, map(left_out, (2, 3, 4)))


def write_stack(folder, size, count, seed=100):
    """Distinct JPEGs: a simulated stack, tiled to `size`, with 2% of breathing. It gives the sharp image."""
    scene = SimulateStack(size=384, steps=count, blur=10, noise=1, seed=seed).read()

    def tiled(pixels):
        return np.pad(pixels, [(0, size[1] - 384), (0, size[0] - 384), (0, 0)], "symmetric")

    def write(index):
        growth = 1 - 0.02 * (1 - index / (count - 1))
        Image(moved(tiled(scene.stack.frames[index]), growth, np.zeros(2))).save(folder / f"{index:03}.jpg")

    list(in_threads(write, range(count), "Writing frames"))
    return Image(tiled(scene.truth.pixels))


def _ours(recipe, folder, truth, runs):
    with tempfile.TemporaryDirectory() as out:
        measured = fresh(IMGFW, "run", recipe, folder, "-o", out, runs=runs)
        return *measured[:2], psnr(Image.read(Path(out, "all_in_focus.tif")).linear(), truth.linear(), 15)


def _enfuse(folder):
    """Rows for enfuse as its manual gives it for stacks: alone, and after Hugin's alignment."""
    files = shlex.join(map(str, sorted(folder.glob("*.jpg"))))
    fuse = "enfuse --exposure-weight=0 --saturation-weight=0 --contrast-weight=1 --hard-mask -o sharp.tif"
    if shutil.which("enfuse") and shutil.which("align_image_stack"):
        yield "enfuse, with no alignment", *fresh("sh", "-c", f"{fuse} {files}", runs=3)[:2]
        both = f"align_image_stack -m -a a_ {files} && {fuse} a_*"
        yield "align_image_stack, enfuse", *fresh("sh", "-c", both, runs=1)[:2]


def stacking_speed():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        truth = write_stack(folder, (3000, 2000), 10)
        rows = [(f"`{recipe}`", *_ours(recipe, folder, truth, 3)) for recipe in ("mpi.sharp", "mpi.stack")]
        rows += [(*each, "") for each in _enfuse(folder)]
        table("Ten frames of 6 MP", ["Command", "Seconds", "GB", "PSNR"], rows)


def real_stacking_speed():
    """shinestacker is timed here alone, since a tiled scene makes its matching of features unfairly slow."""
    folder = DATA / "stacks/phone_boxes"
    rows = [(f"`{recipe}`", *fresh(IMGFW, "run", recipe, folder, runs=3)[:2]) for recipe in ("mpi.sharp", "mpi.stack")]
    if PEERS.exists() and subprocess.run([PEERS, "-c", "import shinestacker"], capture_output=True).returncode == 0:
        script = Path(__file__).with_name("run_shinestacker.py")
        rows.append(("shinestacker", *fresh(PEERS, script, folder, runs=1)[:2]))
    table("phone_boxes, five frames of 6 MP", ["Command", "Seconds", "GB"], [*rows, *_enfuse(folder)])


def many_frames():
    def rows():
        for count in (10, 100):
            with tempfile.TemporaryDirectory() as scratch:
                truth = write_stack(Path(scratch), (6000, 4000), count)
                for recipe in ("mpi.sharp", "mpi.stack"):
                    yield count, f"`{recipe}`", *_ours(recipe, scratch, truth, 1)

    table("Frames of 24 MP", ["Frames", "Recipe", "Seconds", "GB", "PSNR"], rows())
