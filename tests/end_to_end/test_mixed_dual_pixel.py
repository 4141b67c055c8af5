"""Pipelines that join autofocus to other plugins."""

from pathlib import Path

import cv2
import numpy as np

import imgfw
from imgfw_autofocus import CameraBeforePicture, TakePair
from imgfw_lightfield import SimulateLightField
from imgfw_sdk import Depth, Image
from imgfw_sdk.textures import smooth_noise
from real_data import ROOT

EXAMPLES = ROOT / "docs/examples"


def test_a_dual_pixel_pair_becomes_a_portrait_with_only_its_background_blurred():
    rng, metres = np.random.default_rng(0), np.full((256, 384), 1.5)
    metres[48:, 128:256] = 0.5
    light = (
        0.2
        * np.exp(0.3 * (smooth_noise(rng, 384, 5) + smooth_noise(rng, 384, 20))[:256])
        * np.where(metres < 1, 1.5, 1)
    )
    rig = CameraBeforePicture().estimate(Image(light, "linear"), Depth(metres))
    shot = TakePair(position=9).estimate(rig)
    shot.pair.save("pair")
    result = imgfw.run(EXAMPLES / "portrait-blur.yaml", "pair", "out", set={"portrait.blur": 0.03})
    nearness = result["disparity.disparity"].values
    is_near = nearness > np.percentile(nearness, (10, 90)).mean()
    assert (is_near == (metres < 1)).mean() > 0.95
    before, after = (
        cv2.Laplacian(each.linear().mean(2), -1, ksize=5) for each in (shot.image, result["portrait.image"])
    )
    subject, background = np.s_[80:240, 150:234], np.s_[20:240, 10:100]
    assert after[subject].std() > 0.85 * before[subject].std()
    assert after[background].std() < 0.4 * before[background].std()
    assert Path("out/viewer.html").exists()


def test_a_light_fields_depth_drives_the_simulated_autofocus():
    SimulateLightField(seed=9, size=192, objects=3).read().light_field.save("views")
    result = imgfw.run(EXAMPLES / "autofocus-on-a-scene.yaml", "views", "out", set={"camera.distances_m": [0.28, 0.36]})
    figures = result.metrics["loop"]
    assert figures["network_focused"] == 1
    assert figures["network_error"] < 1.5
    assert figures["network_moves"] < figures["contrast_moves"]
    assert Image.read("out/paths.png").pixels.shape == (600, 800, 3)
