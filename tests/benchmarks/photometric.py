"""The photometric plugin beside a stated baseline."""

import tempfile
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from scipy.sparse import linalg

from benchmarks.measure import IMGFW, fresh, table
from benchmarks.warm import warm_seconds
from imgfw_photometric import (
    CellNormals,
    LeastSquaresNormals,
    NetworkNormals,
    ReadCamera,
    ReadPhotographs,
    ScoreLights,
    SimulateRelief,
)
from imgfw_photometric.integration import integrated
from imgfw_photometric.springs import TOLERANCE, Springs
from imgfw_photometric.types import Lights
from imgfw_sdk import ArrayFrames, LitImages, Mask, Normals
from imgfw_sdk.arrays import quantised
from imgfw_sdk.steps import ScoreNormals
from imgfw_sdk.transfer import linear_to_srgb
from real_data import DATA

CAPTURES = DATA / "photometric"


def _angle(normals, truth, mask=None):
    return ScoreNormals().evaluate(normals, truth, mask).figures["mean_angle"]


def _l1_fit(images, mask):
    """The baseline: an L1 fit a pixel by 50 rounds of reweighted least squares, vectorised."""
    lights = images.directions
    samples = np.stack(
        [(f[mask.values] / s).mean(1) for f, s in zip(images.frames, images.intensities, strict=True)], 1
    )
    products, weights = (lights[:, :, None] * lights[:, None]).reshape(-1, 9), np.ones_like(samples)
    for _ in range(50):
        fit = np.linalg.solve((weights @ products).reshape(-1, 3, 3), ((weights * samples) @ lights)[..., None])[..., 0]
        weights = 1 / np.maximum(np.abs(samples - fit @ lights.T), 1)
    normals = np.zeros((*mask.values.shape, 3))
    normals[mask.values] = fit
    return Normals(normals)


def normals():
    scenes = [ReadPhotographs(path=CAPTURES / f"{name}PNG").read() for name in ("ball", "cat", "reading")]
    loaded = [np.array(list(each.images.frames)) for each in scenes]
    methods = {
        "Default": lambda *given: NetworkNormals().estimate(*given).normals,
        "Robust least squares": lambda *given: LeastSquaresNormals().estimate(*given).normals,
        "L1 baseline": _l1_fit,
    }

    def inputs(index, chosen=slice(None)):
        images = scenes[index].images
        frames = ArrayFrames(loaded[index][chosen], "linear")
        return LitImages(frames, images.directions[chosen], images.intensities[chosen]), scenes[index].mask

    def row(name):
        def angle(index, *chosen):
            found = methods[name](*inputs(index, *chosen))
            return _angle(found, scenes[index].truth, scenes[index].mask)

        angles, cat = [angle(index) for index in range(3)], inputs(1)
        tens = [
            angle(index, np.random.default_rng(seed).permutation(96)[:10]) for index in range(3) for seed in range(5)
        ]
        return (
            name,
            *angles,
            float(np.mean(angles)),
            float(np.mean(tens)),
            warm_seconds(lambda: methods[name](*cat), 3)[0],
        )

    columns = ["Method", "ball", "cat", "reading", "Mean", "Ten images", "Seconds on cat"]
    table("Photometric stereo: mean angle in degrees", columns, map(row, methods))
    runs = ("normals", "catPNG"), ("normals", "rti/item12"), ("uncalibrated", "catPNG"), ("nas", "catPNG")
    commands = ((*run, *fresh(IMGFW, "run", f"photometric.{run[0]}", CAPTURES / run[1], runs=3)[:2]) for run in runs)
    table("Whole commands", ["Recipe", "Capture", "Seconds", "GB"], commands)


def unknown_lights():
    scenes = [ReadPhotographs(path=CAPTURES / f"{name}PNG").read() for name in ("ball", "cat", "reading")]
    steps = {
        "Default": NetworkNormals(ignore_lights=True),
        "`photometric.nas`": CellNormals(ignore_lights=True, refine_lights=False),
        "The same, with the lights refined": CellNormals(ignore_lights=True),
        "The same, with the true lights": CellNormals(),
    }

    def row(name):
        found = [(steps[name].estimate(each.images, each.mask), each) for each in scenes]
        angles = [_angle(surface.normals, each.truth, each.mask) for surface, each in found]
        lights = [[*ScoreLights().evaluate(surface.lights, each.images).figures.values()] for surface, each in found]
        return name, *angles, float(np.mean(angles)), *np.mean(lights, 0).tolist()

    table("Unknown lights", ["Method", "ball", "cat", "reading", "Mean", "Lights", "Intensities"], map(row, steps))

    def dome(name):
        images = ReadPhotographs(path=CAPTURES / "rti" / name).read().images
        found = steps["Default"].estimate(images)
        lights = ScoreLights().evaluate(found.lights, images).figures["light_angle"]
        return name, lights, _angle(found.normals, NetworkNormals().estimate(images).normals)

    table(
        "Dome captures with their lists ignored",
        ["Capture", "Lights", "Normals"],
        map(dome, ("item7", "item10", "item12")),
    )


def flat_and_round():
    ball = ReadPhotographs(path=CAPTURES / "mirror_ball/gray", ball=CAPTURES / "mirror_ball/chrome").read()
    middle, radius = np.argwhere(ball.mask.values).mean(0), np.sqrt(ball.mask.values.sum() / np.pi)
    down, right = (np.indices(ball.mask.values.shape) - middle[:, None, None]) / radius
    sphere = Normals(np.dstack([right, -down, np.sqrt((1 - right**2 - down**2).clip(0))]))
    plate = SimulateRelief(lights=48, lowest=8, relief=0, dome_radius=1.5).read()
    corrected = NetworkNormals(dome_radius_mm=150, width_mm=100).estimate(plate.images)
    rows = [
        ("Matte ball", _angle(NetworkNormals().estimate(ball.images, ball.mask).normals, sphere, ball.mask)),
        ("Simulated plate, uncorrected", _angle(NetworkNormals().estimate(plate.images).normals, plate.truth)),
        ("Simulated plate", _angle(corrected.normals, plate.truth)),
    ]
    table("Known shapes", ["Capture", "Mean angle"], rows)


def _plain_solve(springs, stiffness, pulls, start):
    return linalg.cg(springs.matrix(stiffness), springs.difference.T @ pulls, start, rtol=TOLERANCE)[0]


def integration():
    def row(name):
        folder = CAPTURES / "integration" / name
        inside, camera = Mask.read(folder / "mask.png").values, ReadCamera(path=folder / "K.txt").read()
        given = np.where(inside[..., None], Normals.read(folder / "normal_map.png").values, np.nan)
        seconds, field = warm_seconds(lambda: integrated(given, camera), 3)
        with mock.patch.object(Springs, "balanced", _plain_solve):
            plain = warm_seconds(lambda: integrated(given, camera), 1)[0]
        depth, truth = np.exp(-field), np.load(folder / "depth_gt.npz")["depth_gt"]
        errors = depth * np.nanmedian(truth / depth) - truth
        known = np.isfinite(errors)
        plane = np.c_[np.argwhere(known), np.ones(known.sum())]
        untilted = errors[known] - plane @ np.linalg.lstsq(plane, errors[known])[0]
        return name, float(np.abs(errors[known]).mean()), float(np.abs(untilted).mean()), seconds, plain

    objects = "cat", "cow", "reading", "buddha", "goblet"
    columns = ["Object", "Mean error, mm", "After a least-squares tilt too", "Seconds", "Plain CG"]
    table("Depth from true normals, after one scale", columns, map(row, objects))


def many_pixels():
    """50 distinct JPEGs of a simulated medal, enlarged."""
    scene = SimulateRelief(size=512, lights=50).read()

    def row(size):
        with tempfile.TemporaryDirectory() as scratch:
            folder, out = Path(scratch, "in"), Path(scratch, "out")
            folder.mkdir()
            for index in range(50):
                small = quantised(linear_to_srgb(scene.images.frames.image(index).linear()), 8)
                cv2.imwrite(str(folder / f"{index}.jpg"), cv2.resize(small[..., ::-1], size))
            Lights(tuple(map(str, range(50))), scene.images.directions, np.ones(50)).save(folder / "dome.lp")
            measured = fresh(IMGFW, "run", "photometric.normals", folder, "-o", out, runs=1)
            found = Normals(cv2.resize(Normals.read(out / "normals.png").values, (512, 512)))
        return f"{size[0]}×{size[1]}", *measured[:2], _angle(found, scene.truth)

    table(
        "`photometric.normals` on 50 images",
        ["Size", "Seconds", "GB", "Mean angle"],
        map(row, ((1500, 1000), (6000, 4000))),
    )
