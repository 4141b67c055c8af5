"""The examples that join the light-field and the focus-stacking plugins, scored on a simulated scene."""

from pathlib import Path

import cv2
import numpy as np

import imgfw
from imgfw_sdk import Depth, Image
from imgfw_sdk.metrics import psnr
from real_data import ROOT

EXAMPLES = ROOT / "docs" / "examples"


def test_planes_from_a_light_field_blur_as_its_own_aperture_does(views, scene):
    result = imgfw.run(EXAMPLES / "planes-from-light-field.yaml", views, "out")
    unblurred = psnr(scene.image.linear(), result["truth.image"].linear(), 15)
    assert result.metrics["score"]["psnr"] > max(34, unblurred + 6)
    change = np.abs(Image.read("out/portrait.png").linear() - scene.image.linear()).mean(2)
    defocus = np.abs(scene.truth.values - result["planes.planes"].position_at(None))
    assert np.median(change[defocus < 0.2]) < 0.2 * np.median(change[defocus > 1])


def test_the_viewer_opens_on_the_subject_with_the_light_fields_blur(views, page):
    result = imgfw.run(EXAMPLES / "planes-from-light-field.yaml", views, "out")
    page.goto(Path("out/viewer.html").absolute().as_uri())
    planes, canvas = result["planes.planes"], page.locator("canvas[aria-busy=false]")
    canvas.wait_for()
    share = float(page.get_by_label("Focus").input_value())
    assert abs(planes.positions[0] + share * np.ptp(planes.positions) - planes.position_at(None)) < 1e-3
    page.get_by_label("Focus").fill(f"{(1 - planes.positions[0]) / np.ptp(planes.positions):.3}")
    data = canvas.evaluate("c => new Promise(done => c.toBlob(b => done(b.bytes().then(a => [...a]))))")
    shown = Image(cv2.imdecode(np.array(data, np.uint8), cv2.IMREAD_COLOR)[..., ::-1])
    assert psnr(shown.linear(), result["truth.image"].linear(), 15) > 34


def test_a_light_fields_focus_stack_gives_back_its_picture_and_its_depth(views, scene):
    result = imgfw.run(EXAMPLES / "depth-from-focus.yaml", views, "out")
    stack = result["stack.focus_stack"]
    best_frame = max(psnr(stack.frames.image(index).linear(), scene.image.linear(), 15) for index in range(10))
    assert result.metrics["image_score"]["psnr"] > best_frame + 8
    # In pixels as they are, with no scale or offset fitted: within half a step of the focus.
    assert np.median(np.abs(result["flat.disparity"].values - scene.truth.values)) < np.diff(stack.focus)[0] / 2
    assert result.metrics["disparity_score"]["mse"] / 100 < 0.1 * scene.truth.values.var()
    assert np.median(np.abs(Depth.read("out/depth.pfm").values / scene.true_depth.values - 1)) < 0.03
