from pathlib import Path

import numpy as np
import pytest

import imgfw
from imgfw_autofocus import ReadPair
from imgfw_sdk import Image


@pytest.mark.parametrize(("millimetres", "pixels", "direction"), [("0600", -0.71, "nearer"), ("1500", 0.39, "farther")])
def test_canons_flat_targets_have_their_measured_disparity(real_capture, millimetres, pixels, direction):
    folder = real_capture(f"dualpixel/canon_r6/flat/001/{millimetres}/f4")
    assert np.median(imgfw.run("autofocus.defocus", folder)["defocus.defocus"].values) == pytest.approx(pixels, abs=0.2)
    assert imgfw.run("autofocus.focus", folder)["focus.focus"].advice.direction == direction


def test_two_flat_targets_calibrate_the_canon_to_metric_depth(real_capture, imgfw_command):
    canon = real_capture("dualpixel/canon_r6")
    Path("targets.csv").write_text(f"pair,distance\n{canon}/flat/001/0600/f4,60 cm\n{canon}/flat/001/1500/f4,1.5 m")
    assert imgfw_command("autofocus", "calibrate", "targets.csv").exit_code == 0
    result = imgfw.run("autofocus.defocus", canon / "casual/orbbec/003", set={"scene.profile": "device.json"})
    assert result["scene.profile"].focus == pytest.approx(1, abs=0.1)
    truth = Image.read(canon / "casual/orbbec/003/d.png").pixels[..., 0] / 1000
    assert np.nanmedian(np.abs(result["depth.depth"].values / np.where(truth > 0.4, truth, np.nan) - 1)) < 0.15


def test_a_pixels_dump_is_read_with_its_black_level(real_capture):
    file = real_capture("dualpixel/pixel4/004_left.png")
    pair = ReadPair(path=file).read().pair
    assert pair.axis == "x"
    np.testing.assert_allclose(pair.frames[0], (Image.read(file).pixels - 1024.0) / 15344, atol=1e-6)
