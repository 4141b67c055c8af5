import numpy as np
import pytest
import torch

import imgfw
from imgfw_photometric import (
    CellNormals,
    LeastSquaresNormals,
    NetworkNormals,
    ReadPhotographs,
    SimulateRelief,
    corrections,
)
from imgfw_photometric.simulator.materials import gloss
from imgfw_photometric.simulator.reliefs import dome_directions
from imgfw_sdk import ArrayFrames, LitImages, Mask, Normals
from imgfw_sdk.metrics import angles_between
from imgfw_sdk.steps import ScoreNormals

METHODS = [NetworkNormals, LeastSquaresNormals]


def angle(surface, scene):
    return ScoreNormals().evaluate(surface.normals, scene.truth, scene.mask).figures["mean_angle"]


@pytest.mark.parametrize(("method", "tolerance"), [(NetworkNormals, 0.06), (LeastSquaresNormals, 0.002)])
@pytest.mark.parametrize("count", [3, 10, 200])
def test_a_matte_patch_gives_its_normal_and_albedo_under_coloured_lamps(method, tolerance, count):
    normal, albedo = np.array([0.28, -0.21, 0.9367]), np.array([0.2, 0.5, 0.3])
    lights, strengths = dome_directions(count, 45), np.random.default_rng(0).uniform(0.5, 1.5, (count, 3))
    frames = np.broadcast_to(((lights @ normal)[:, None] * strengths * albedo)[:, None, None], (count, 4, 5, 3))
    surface = method().estimate(LitImages(ArrayFrames(frames.astype(np.float32), "linear"), lights, strengths))
    np.testing.assert_allclose(surface.normals.values[2, 3], normal, atol=tolerance)
    np.testing.assert_allclose(surface.albedo.pixels[2, 3], albedo * strengths.mean(), atol=tolerance)


@pytest.mark.parametrize("method", METHODS)
def test_gloss_and_shadows_cost_little(method):
    scene = SimulateRelief(size=96).read()
    assert angle(method().estimate(scene.images, scene.mask), scene) < 2


@pytest.mark.parametrize("method", [*METHODS, CellNormals])
def test_a_plate_under_a_near_dome_with_grazing_lamps_comes_out_flat(method):
    scene = SimulateRelief(size=64, lights=48, lowest=8, relief=0, dome_radius=1.5).read()
    assert angle(method().estimate(scene.images, scene.mask), scene) > 5
    assert angle(method(dome_radius_mm=150, width_mm=100).estimate(scene.images, scene.mask), scene) < 2


def ball_lit_from_above(albedo):
    """A matte ball in a dim room, whose lowest part no lamp reaches; its mask; and its normals."""
    y, x = np.mgrid[1.05:-1.05:128j, -1.05:1.05:128j]
    truth, inside = Normals(np.dstack([x, y, np.sqrt((1 - x**2 - y**2).clip(1e-4))])), x**2 + y**2 < 1
    lights = dome_directions(12, 70) @ np.array([[1, 0, 0], [0, 0.87, -0.5], [0, 0.5, 0.87]])
    frames = (np.moveaxis(truth.values @ lights.T, 2, 0).clip(0) + 0.01) * albedo(x, y)
    return LitImages(ArrayFrames(frames[..., None].astype(np.float32), "linear"), lights), Mask(inside), truth


def test_a_rim_that_no_lamp_reaches_continues_the_surface():
    images, mask, truth = ball_lit_from_above(lambda x, y: 0.7)
    unlit = mask.values & ((truth.values @ images.directions.T).max(2) < 0)
    found = LeastSquaresNormals(refine_lights=False).estimate(images, mask).normals
    assert angles_between(found.values, truth.values)[unlit].mean() < 20  # On their own they face the lamps, 110° off.


def test_dark_paint_that_is_lit_keeps_its_own_normals():
    images, mask, truth = ball_lit_from_above(lambda x, y: np.where(np.hypot(x, y - 0.4) < 0.2, 0.05, 0.7))
    found = LeastSquaresNormals(refine_lights=False).estimate(images, mask).normals
    assert angles_between(found.values, truth.values)[28:52, 52:76].max() < 1


@pytest.mark.parametrize(("method", "most"), [(NetworkNormals, 1.5), (CellNormals, 2)])
def test_a_large_image_loses_little_by_the_network_seeing_a_grid(monkeypatch, method, most):
    monkeypatch.setattr(corrections, "NETWORK_PIXELS", 2500)
    scene = SimulateRelief(size=160).read()
    assert angle(method().estimate(scene.images, scene.mask), scene) < most


def test_the_network_is_asked_between_corrections_only_where_they_disagree():
    known, found = np.zeros((9, 9), bool), np.zeros((9, 9, 3), np.float32)
    known[::2, ::2] = True
    found[::2, ::2, 0] = 0, 0.02, 0.04, 0.5, 0.5
    guessed, doubtful = corrections._between(found, known)
    assert guessed[3, :5, 0] == pytest.approx([0, 0.01, 0.02, 0.03, 0.04])
    np.testing.assert_array_equal(doubtful, np.indices((9, 9))[1] == 5)


@pytest.mark.parametrize("method", [NetworkNormals, CellNormals])
def test_a_mask_that_slips_between_the_grids_points_gets_its_normals(monkeypatch, method):
    monkeypatch.setattr(corrections, "NETWORK_PIXELS", 20)
    scene = SimulateRelief(size=48, relief=0).read()
    line = Mask(np.indices((48, 48))[0] == 24)
    assert method().estimate(scene.images, line).normals.values[24, :, 2].mean() > 0.99


def test_spoilt_images_are_left_out_and_named(caplog):
    scene = SimulateRelief(size=64).read()
    frames = np.array([scene.images.frames.image(index).linear() for index in range(24)])
    frames[[3, 7, 20]] *= np.array([0, 2, 0.5], np.float32)[:, None, None, None]
    surface = NetworkNormals().estimate(LitImages(ArrayFrames(frames, "linear"), scene.images.directions), scene.mask)
    assert [each.split(":")[0] for each in caplog.messages] == ["Left out 3", "Left out 7", "Left out 20"]
    assert angle(surface, scene) < 2


def test_a_highlight_reflects_all_the_light_that_its_facets_show():
    z = torch.linspace(0, 1, 100_001)
    lights = torch.stack([(1 - z * z).sqrt(), 0 * z, z])[:, None]
    # Even steps of z are even steps of solid angle, and a matte white surface would give 1 here.
    total = 2 * gloss(torch.tensor([0.0, 0, 1]).view(3, 1, 1), lights, torch.tensor(0.1)).mean()
    assert total == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("name", "published"), [("ball", 4.1), ("cat", 8.4), ("reading", 19.8)])
def test_plain_least_squares_scores_as_published(real_capture, name, published):
    scene = ReadPhotographs(path=real_capture(f"photometric/{name}PNG")).read()
    images, inside = scene.images, scene.mask.values
    luma = [images.frames[i][inside] / images.intensities[i] @ (0.299, 0.587, 0.114) for i in range(96)]
    normals = np.zeros((*inside.shape, 3))
    normals[inside] = (np.linalg.pinv(images.directions) @ luma).T
    figures = ScoreNormals().evaluate(Normals(normals), scene.truth, scene.mask).figures
    assert figures["mean_angle"] == pytest.approx(published, abs=0.25)


def test_a_real_dome_capture_skips_only_its_surplus_row(real_capture):
    result = imgfw.run(
        "photometric.normals", real_capture("photometric/rti/item12"), set={"surface.use": "photometric.least_squares"}
    )
    (note,) = result.steps["scene"].notes + result.steps["surface"].notes
    assert "image47.jpg" in note
    heights = result["shape.height"].values
    assert heights[290, 290] > heights[290, 100] + 20  # The nose stands out from the cheek.
