import shutil

import numpy as np
import pytest

import imgfw
from imgfw_lightfield import ReadLightField
from imgfw_sdk.steps import DepthFromDisparity


def test_cottons_true_disparity_gives_its_true_depth(real_capture):
    scene = ReadLightField(path=real_capture("lightfield/cotton")).read()
    depth = DepthFromDisparity().estimate(scene.truth, scene.camera)
    errors = np.abs(depth.values / scene.true_depth.values - 1)
    assert np.median(errors) < 1e-5
    assert np.quantile(errors, 0.999) < 1e-3  # At a few rim pixels, the two files take different sides.


@pytest.mark.parametrize(
    ("name", "step", "badpix", "mse"),
    [
        ("cotton", "disparity", 0.7, 0.4),
        ("antinous", "disparity", 7, np.inf),
        ("cotton", "fen_disparity", 2.5, np.inf),
        ("antinous", "fen_disparity", 30, np.inf),
        ("cotton", "match", 4, 2),
        ("antinous", "match", 30, np.inf),
    ],
)
def test_benchmark_scenes_score_as_required(real_capture, name, step, badpix, mse):
    result = imgfw.run("lightfield.depth", real_capture(f"lightfield/{name}"), set={"depth.use": f"lightfield.{step}"})
    assert result.metrics["score"]["badpix_0.07"] <= badpix
    assert result.metrics["score"]["mse"] <= mse


@pytest.mark.parametrize(("name", "near", "far"), [("lytro", (215, 80), (80, 150)), ("gantry", (245, 128), (60, 128))])
def test_near_and_far_are_the_right_way_round(real_capture, name, near, far):
    disparity = imgfw.run("lightfield.depth", real_capture(f"lightfield/{name}"))["depth.disparity"].values
    assert disparity[near] > disparity[far] + 0.5


@pytest.mark.parametrize("reach", [1, 2, 4])
def test_lytros_black_corners_are_not_taken_for_occlusion(real_capture, reach):
    for file in real_capture("lightfield/lytro").glob("*.png"):
        if all(abs(int(number) - 5) <= reach for number in file.stem.split("_")[1:]):
            shutil.copy(file, ".")
    assert ReadLightField(path=".").read().light_field.offsets[0] == (-reach, -reach)
