"""Every recipe and command, on a small input and on one ten times the usual size. Each is run once.

A new plugin needs its kind of input in INPUTS, and its lines in RECIPES and COMMANDS. Demos are found by themselves.
The inputs are simulated with a seed that nothing was tuned on.
"""

import functools
import itertools
import json
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from scipy.io import savemat

from benchmarks.flicker_clips import write_h264
from benchmarks.measure import IMGFW, fresh, table
from benchmarks.mpi import write_stack
from imgfw.cli import main as imgfw_command
from imgfw.registry import installed_plugins
from imgfw_autofocus import CameraBeforePicture, SimulateCamera, TakePair
from imgfw_flicker import SimulateClip
from imgfw_lightfield import SimulateLightField
from imgfw_mpi import MakePlanes, SimulateStack
from imgfw_photometric import SimulateRelief
from imgfw_photometric.types import Lights
from imgfw_sdk import Depth, Disparity, Image, in_threads
from imgfw_sdk.arrays import quantised
from imgfw_sdk.transfer import linear_to_srgb

SEED = 7001


def _views(folder, side):
    scene = SimulateLightField(seed=SEED, size=min(side, 405)).read()
    count = side // len(scene.truth.values)

    def write(index):
        Image(np.tile(scene.light_field.frames[index], (count, count, 1))).save(folder / f"input_Cam{index:03}.png")

    list(in_threads(write, range(81), "Writing views"))
    # Where two copies meet, their views do not agree, so the truth has no value there.
    truth = np.pad(scene.truth.values[15:-15, 15:-15], 15, constant_values=np.nan)
    Disparity(np.tile(truth, (count, count))).save(folder / "gt_disp_lowres.pfm")
    return folder


def _photographs(folder, side):
    scene = SimulateRelief(seed=SEED, size=min(side, 512)).read()
    names = tuple(f"{index}.jpg" for index in range(len(scene.images.frames)))
    for index, name in enumerate(names):
        light = cv2.resize(scene.images.frames.image(index).linear(), (side, side))
        Image(quantised(linear_to_srgb(light), 8)).save(folder / name)
    Lights(names, scene.images.directions, np.ones(len(names))).save(folder / "dome.lp")
    savemat(folder / "Normal_gt.mat", {"Normal_gt": cv2.resize(scene.truth.values, (side, side))})
    return folder


def _stack(folder, width, height, count):
    write_stack(folder, (width, height), count, SEED)
    return folder


def _layers(folder, width, height):
    scene = SimulateStack(seed=SEED, size=384, steps=1).read()
    image, disparity = (cv2.resize(each, (width, height)) for each in (scene.truth.pixels, scene.true_disparity.values))
    MakePlanes(longest_side=width).estimate(Image(image), Disparity(disparity)).save(folder)
    return folder


def _clip(folder, width, height, count):
    period = list(SimulateClip(seed=SEED, width=width, height=height, bits=8, encoding="srgb").read().clip.frames)
    noise = np.random.default_rng(SEED).integers(0, 3, (height + count, width, 3), np.uint8)
    pictures = (cv2.add(period[index % len(period)], noise[index : index + height]) for index in range(count))
    return write_h264(folder / "clip.mp4", pictures, preset="ultrafast")


def _pair(folder, width, height):
    """A large one is the usual one enlarged."""
    shot = TakePair().estimate(SimulateCamera(seed=SEED, size=(min(width, 2016), min(height, 1512))).read())
    for side, view in zip("lr", shot.pair.frames, strict=True):
        Image(np.uint16(1024 + 15344 * cv2.resize(view, (width, height))), "linear").save(folder / f"{side}.png")
    return folder


def _sweeps(folder, width, height, count):
    """Blurring each position's frame anew would take minutes, so the scenes are flat and the views only shift."""
    sharp = cv2.GaussianBlur(np.random.default_rng(SEED).random((height, width), np.float32), (0, 0), 3)
    for position, (side, way) in itertools.product(range(49), (("left", -1), ("right", 1))):
        moved = cv2.warpAffine(sharp, np.float32([[1, 0, way * 0.09 * (position - 12)], [0, 1, 0]]), (width, height))
        for scene in range(count):
            (place := folder / f"raw_up_{side}_pd/{scene}/{position}").mkdir(parents=True)
            Image(np.uint16(1024 + 15344 * moved), "linear").save(place / f"result_up_pd_{side}_center.png")
    for scene in range(count):
        (place := folder / f"merged_depth/{scene}").mkdir(parents=True)
        Image(np.full((height // 4, width // 4), 121, np.uint8)).save(place / "result_merged_depth_center.png")
    return folder


def _targets(folder, width, height):
    light = Image(
        cv2.GaussianBlur(np.random.default_rng(SEED).random((height, width), np.float32), (0, 0), 2), "linear"
    )
    for metres in (0.2, 0.8):
        rig = CameraBeforePicture().estimate(light, Depth(np.full((height, width), metres)))
        TakePair(position=10).estimate(rig).pair.save(folder / str(metres))
    (folder / "targets.csv").write_text("pair,distance_m\n0.2,0.2\n0.8,0.8\n")
    return folder / "targets.csv"


# How to write each kind into a folder, what the numbers are, and those of the small and of the large input.
INPUTS = {
    "views": (_views, "81 views of {}²", (128,), (1620,)),  # Usually 512².
    "photographs": (_photographs, "24 JPEGs of {}²", (128,), (1620,)),  # Usually 512².
    "stack": (_stack, "{2} JPEGs of {0}×{1}", (640, 480, 5), (3000, 2000, 100)),  # Usually ten.
    "layers": (_layers, "16 planes of {}×{}", (640, 480), (6480, 4320)),  # Usually 2,048 long.
    "clip": (_clip, "{2} frames of {0}×{1}", (320, 180, 25), (1280, 720, 500)),  # Usually 50.
    "pair": (_pair, "A pair of {}×{}", (384, 256), (6376, 4782)),  # Usually 2016×1512.
    "sweeps": (_sweeps, "{2} sweeps of {0}×{1}", (256, 192, 1), (1008, 756, 4)),
    "targets": (_targets, "Two pairs of {}×{}", (384, 256), (2016, 1512)),
}
# Each recipe's kind of input, and any changes that it needs, in which {} is the input.
RECIPES = {
    "lightfield.depth": ("views", {}),
    "lightfield.fen": ("views", {}),
    "lightfield.score": ("views", {"estimate.path": "{}/gt_disp_lowres.pfm"}),
    "photometric.normals": ("photographs", {}),
    "photometric.uncalibrated": ("photographs", {}),
    "photometric.nas": ("photographs", {}),
    "mpi.sharp": ("stack", {}),
    "mpi.stack": ("stack", {}),
    "mpi.aligned": ("stack", {}),
    "mpi.refocus": ("layers", {}),
    "flicker.separate": ("clip", {}),
    "flicker.steady": ("clip", {}),
    "autofocus.defocus": ("pair", {}),
    "autofocus.focus": ("pair", {}),
    "autofocus.sweeps": ("sweeps", {}),
}
# What follows each command, and the kind of input that comes last. `run` and `demo` are timed with the recipes.
COMMANDS = {
    "list": ("", None),
    "show": ("mpi.stack", None),
    "check": ("mpi.stack", None),
    "schema": ("", None),
    "reference": ("", None),
    "new-plugin": ("gain", None),
    "autofocus calibrate": ("", "targets"),
    "autofocus export": ("", None),
    "autofocus train": ("--steps 2 --patterns 4 --batch 9 -o w.safetensors", None),
    "lightfield submit": ("", "views"),
    "lightfield train": ("--steps 2 --scenes 2 --validation-scenes 1 -o w.safetensors", None),
    "mpi train": ("--steps 2 --scenes 1 -o w.safetensors", None),
    "photometric train": ("--steps 2 -o w.safetensors", None),
    "photometric search": ("--steps 1 --batch-scale 0.1 -o cells.json", None),
}
UNLISTED = "Not in the tables of features.py"


@functools.cache
def _scratch():
    return tempfile.TemporaryDirectory()


@functools.cache
def _inputs(kind):
    """The small and the large input, by their descriptions."""
    write, text, *sizes = INPUTS[kind]
    return {text.format(*each): write(Path(tempfile.mkdtemp(dir=_scratch().name)), *each) for each in sizes}


def _first_figure(output):
    metrics = json.loads(Path(output, "run.json").read_bytes())["metrics"]
    return next((f"{name} {value:.3g}" for each in metrics.values() for name, value in each.items()), "")


def _recipe_rows(recipe, inputs, changes):
    given = [each for each in inputs.values() if each]
    python = fresh(sys.executable, "-m", "benchmarks.run_recipe", recipe, json.dumps(changes), *given, runs=1)
    for (text, path), seconds in zip(inputs.items(), json.loads(python.output.splitlines()[-1]), strict=True):
        options = [f"--set={key}={value.format(path)}" for key, value in changes.items()]
        with tempfile.TemporaryDirectory() as output:
            command = fresh(IMGFW, "run", recipe, *[path] * bool(path), *options, "-o", output, runs=1)
            memory = python.gigabytes if text == list(inputs)[-1] else ""
            yield f"`{recipe}`", text, *command[:2], seconds, memory, _first_figure(output)


def every_recipe():
    def rows():
        for recipe in sorted(installed_plugins().recipes):
            if recipe in RECIPES:
                yield from _recipe_rows(recipe, _inputs(RECIPES[recipe][0]), RECIPES[recipe][1])
            elif recipe.endswith((".demo", ".compare")):
                yield from _recipe_rows(recipe, {"Its own": None}, {})
            else:
                yield f"`{recipe}`", UNLISTED

    columns = ["Recipe", "Input", "Command, s", "GB", "Python, s", "GB", "Result"]
    table("Recipes: the whole command, and a warm `imgfw.run` that saves nothing", columns, rows())


def _command_names(commands):
    for name, command in commands.items():
        parts = getattr(command, "commands", None)
        yield from (f"{name} {each}" for each in _command_names(parts)) if parts else [name]


def _command_rows(name):
    if name not in COMMANDS:
        yield f"`{name}`", UNLISTED
        return
    words, kind = [*name.split(), *COMMANDS[name][0].split()], COMMANDS[name][1]
    for text, path in (_inputs(kind) if kind else {"": None}).items():
        yield f"`{' '.join(words)}`", text, *fresh(IMGFW, *words, *[path] * bool(path), runs=1)[:2]


def every_command():
    names = _command_names(imgfw_command.commands | installed_plugins().commands)
    rows = (row for name in names if name not in ("run", "demo") for row in _command_rows(name))
    table("Commands", ["Command", "Input", "Seconds", "GB"], rows)
