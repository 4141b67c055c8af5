"""The photometric plugin beside a stated baseline."""

import numpy as np

from benchmarks.measure import IMGFW, fresh, table
from benchmarks.warm import warm_seconds
from imgfw_photometric import LeastSquaresNormals, NetworkNormals, ReadCamera, ReadPhotographs
from imgfw_photometric.integration import integrated
from imgfw_sdk import ArrayFrames, LitImages, Mask, Normals
from imgfw_sdk.steps import ScoreNormals
from real_data import DATA

CAPTURES = DATA / "photometric"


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
            return ScoreNormals().evaluate(found, scenes[index].truth, scenes[index].mask).figures["mean_angle"]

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
    commands = (
        (name, *fresh(IMGFW, "run", "photometric.normals", CAPTURES / name, runs=3)[:2])
        for name in ("catPNG", "rti/item12")
    )
    table("`imgfw run photometric.normals`", ["Capture", "Seconds", "GB"], commands)


def integration():
    def row(name):
        folder = CAPTURES / "integration" / name
        inside, camera = Mask.read(folder / "mask.png").values, ReadCamera(path=folder / "K.txt").read()
        given = np.where(inside[..., None], Normals.read(folder / "normal_map.png").values, np.nan)
        seconds, field = warm_seconds(lambda: integrated(given, camera), 3)
        depth, truth = np.exp(-field), np.load(folder / "depth_gt.npz")["depth_gt"]
        return name, float(np.nanmean(np.abs(depth * np.nanmedian(truth / depth) - truth))), seconds

    objects = ("cat", "cow", "reading", "buddha", "goblet")
    table("Depth from true normals, after one scale", ["Object", "Mean error, mm", "Seconds"], map(row, objects))
