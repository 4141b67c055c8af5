from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import imgfw
from imgfw_photometric import (
    CellNormals,
    LeastSquaresNormals,
    NetworkNormals,
    ReadPhotographs,
    ScoreLights,
    SimulateRelief,
)
from imgfw_photometric.lighting.ambiguity import best_map, integrability, nearness
from imgfw_photometric.lighting.flat_things import azimuths
from imgfw_photometric.simulator.materials import gloss
from imgfw_photometric.simulator.reliefs import dome_directions
from imgfw_photometric.types import Lights
from imgfw_sdk import ArrayFrames, Image, InputError, LitImages, Mask, Normals
from imgfw_sdk.steps import ScoreNormals


def angle(surface, truth, mask=None):
    return ScoreNormals().evaluate(surface.normals, truth, mask).figures["mean_angle"]


def glossy_egg(count, colours=0.0):
    """Images under lamps of uneven strength, and of uneven colour if asked; a mask; and the normals."""
    y, x = np.mgrid[1.05:-1.05:96j, -1.05:1.05:96j]
    inside = (x / 0.8) ** 2 + y**2 < 1
    truth = Normals(np.dstack([x / 0.64, y, np.sqrt((1 - (x / 0.8) ** 2 - y**2).clip(1e-4)) / 0.9]))
    rng, lights = np.random.default_rng(1), dome_directions(count, 45)
    strengths = rng.uniform(0.5, 1.5, (count, 1)) * np.exp(colours * rng.normal(size=(count, 3)))
    shine = gloss(
        torch.tensor(truth.values).permute(2, 0, 1)[:, None], torch.tensor(lights.T)[..., None, None], torch.tensor(0.1)
    )
    shading = np.moveaxis(truth.values @ lights.T, 2, 0).clip(0)
    frames = (
        (shading[..., None] * (0.4, 0.3, 0.2) + 0.02 * shine.numpy()[..., None])
        * inside[..., None]
        * strengths[:, None, None]
    )
    return LitImages(ArrayFrames(frames.astype(np.float32), "linear"), lights, strengths), Mask(inside), truth


@pytest.mark.parametrize(("count", "colours"), [(4, 0), (20, 0), (20, 0.2)])
def test_unknown_lights_are_found_with_their_strengths(count, colours):
    images, mask, truth = glossy_egg(count, colours)
    surface = NetworkNormals().estimate(LitImages(images.frames), mask)
    figures = ScoreLights().evaluate(surface.lights, images).figures
    assert figures["light_angle"] < 4
    assert figures["intensity_error"] < 0.05
    assert angle(surface, truth, mask) < 5


def test_the_papers_two_networks_find_the_shape():
    images, mask, truth = glossy_egg(20)
    assert angle(CellNormals(ignore_lights=True, refine_lights=False).estimate(images, mask), truth, mask) < 8


def test_uneven_lamps_and_a_wrong_row_of_a_list_are_corrected():
    images, mask, truth = glossy_egg(16)
    listed = images.directions.copy()
    listed[5] = images.directions[5] + (0.15, 0, 0)
    rough = LitImages(images.frames, listed / np.linalg.norm(listed, axis=1, keepdims=True))
    assert angle(LeastSquaresNormals(refine_lights=False).estimate(rough, mask), truth, mask) > 6
    assert angle(LeastSquaresNormals().estimate(rough, mask), truth, mask) < 3


def test_found_lights_serve_the_next_object():
    for name, seed in (("first", 0), ("second", 3)):
        SimulateRelief(size=96, lights=12, lowest=40, seed=seed, relief=2).read().images.save(name)
    imgfw.run("photometric.uncalibrated", "first", "out")
    found = imgfw.run("photometric.normals", "second", set={"scene.lights": "out/lights.lp"})["surface.normals"]
    truth = SimulateRelief(size=96, seed=3, relief=2).read().truth
    assert ScoreNormals().evaluate(found, truth).figures["mean_angle"] < 8


@pytest.mark.parametrize("masked", [False, True])
def test_a_relief_stands_out_unless_it_is_said_to_be_hollow(masked):
    scene = SimulateRelief(size=96, lights=12, relief=0.4).read()
    for hollow in (False, True):
        found = NetworkNormals(ignore_lights=True, hollow=hollow).estimate(scene.images, scene.mask if masked else None)
        slopes = (each.values[scene.mask.values][:, :2].ravel() for each in (found.normals, scene.truth))
        assert np.corrcoef(*slopes)[0, 1] * (-1 if hollow else 1) > 0.8


def test_the_azimuths_over_a_flat_thing_need_no_hint():
    images = SimulateRelief(size=96, lights=12, relief=0.3).read().images
    grey = np.stack([images.frames.image(index).linear().mean(2) for index in range(12)])
    found, true = azimuths(grey, np.ones((96, 96), bool), np.zeros((2, 12))), images.directions[:, :2].T
    assert ((found * true).sum(0) / np.linalg.norm(true, axis=0)).min() > np.cos(np.radians(15))


def test_a_turn_of_all_the_lights_is_undone_by_the_surface_having_no_curl():
    scene, turn = SimulateRelief(size=64, relief=2).read(), np.array([[0.98, -0.2, 0], [0.2, 0.98, 0], [0, 0, 1]])
    lamps, normals = turn @ scene.images.directions.T, turn @ scene.truth.values[scene.mask.values].T
    found = best_map(nearness(lamps, lamps, 0.3, 0.3), integrability(normals, scene.mask.values))
    np.testing.assert_allclose(found @ turn, np.eye(3), atol=0.03)


def test_an_unlit_image_is_named_and_gets_no_light(caplog):
    images, mask, _ = glossy_egg(8)
    frames = np.array(list(images.frames))
    frames[2] = 0
    NetworkNormals().estimate(LitImages(ArrayFrames(frames, "linear")), mask).lights.save("found.lp")
    assert caplog.messages == ["Left out 2: its lamp did not fire."]
    assert Path("found.lp").read_text().splitlines()[3] == "2 0.000000 0.000000 0.000000"
    images.save("next")
    assert "frame_3.tif" not in ReadPhotographs(path="next", lights="found.lp").read().images.frames.names


def test_images_in_which_the_lamp_did_not_move_are_refused():
    frame = glossy_egg(3)[0].frames[0]
    with pytest.raises(InputError, match="Did the lamp move"):
        NetworkNormals().estimate(LitImages(ArrayFrames([frame, 0.5 * frame, 0.8 * frame], "linear")))


def test_a_broken_list_does_not_stop_a_run_that_ignores_it():
    SimulateRelief(size=48, lights=6).read().images.save("photos")
    Path("photos/dome.lp").write_text("6\nframe_1.png 0 0\n")
    assert imgfw.run("photometric.uncalibrated", "photos")["light_score.figures"] is None
    with pytest.raises(InputError, match=r"dome\.lp"):
        imgfw.run("photometric.normals", "photos")


def test_the_light_score_matches_a_hand_calculation():
    images = LitImages(ArrayFrames(np.zeros((2, 1, 1))), np.eye(3)[[2, 2]], np.ones((2, 3)))
    lights = Lights(images.frames.names, np.array([[0, 0, 1], [0.5, 0, 0.75**0.5]]), np.array([1.0, 2]))
    # The best scale is 3/5, which leaves errors of 0.4 and 0.2.
    assert ScoreLights().evaluate(lights, images).figures == pytest.approx({"light_angle": 15, "intensity_error": 0.3})


@pytest.fixture
def near_plate():
    """A plate under near lamps of uneven strength and beam in `plate`, and the same light on a card in `card`."""
    scene = SimulateRelief(size=64, lights=24, lowest=10, relief=0, dome_radius=1.5).read()
    rng, (y, x) = np.random.default_rng(0), np.mgrid[0.5:-0.5:64j, -0.5:0.5:64j]
    towards = scene.images.directions[:, None, None] - np.dstack([x, y, 0 * x]) / 1.5
    card = 0.2 * towards[..., 2:] / np.linalg.norm(towards, axis=3, keepdims=True) ** 3
    plate = np.array([scene.images.frames.image(index).linear() for index in range(24)])
    beams = np.array(
        [rng.uniform(0.6, 1) * np.exp(-((x - a) ** 2) - (y - b) ** 2) for a, b in rng.normal(0, 0.1, (24, 2))]
    )
    for name, light in (("plate", plate), ("card", card)):
        LitImages(ArrayFrames((light * beams[..., None]).astype(np.float32), "linear")).save(name)
    Lights(tuple(f"frame_{n:02}" for n in range(1, 25)), scene.images.directions, np.ones(24)).save("plate/dome.lp")


@pytest.mark.parametrize("trial", [{}, {"crop": "30,4,32,40", "scale": 0.5}])
def test_a_grey_card_flattens_a_plate_under_near_uneven_lamps(near_plate, trial):
    images = ReadPhotographs(path="plate", **trial).read().images
    flat = Normals(np.broadcast_to((0, 0, 1), images.frames.shape))
    assert angle(NetworkNormals().estimate(images), flat) > 5
    assert angle(NetworkNormals(grey_card="card").estimate(images), flat) < 1.5


def test_a_card_with_another_count_of_images_is_refused(near_plate):
    Path("card/frame_03.tif").unlink()
    with pytest.raises(InputError, match="holds 23 photographs of the card, but 24"):
        NetworkNormals(grey_card="card").estimate(ReadPhotographs(path="plate").read().images)


def test_a_crop_keeps_its_place_under_the_dome():
    scene = SimulateRelief(size=64, relief=0, dome_radius=1.5).read()
    frames = ReadPhotographs(path=".", crop=(40, 0, 24, 24)).trimmed(scene.images.frames)
    surface = LeastSquaresNormals(dome_radius_mm=150, width_mm=100).estimate(replace(scene.images, frames=frames))
    assert angle(surface, Normals(scene.truth.values[:24, 40:])) < 2


def test_a_dead_lamp_that_leaves_only_noise_on_the_card_is_left_out(near_plate, caplog):
    for folder, channels in (("card", 1), ("plate", 3)):
        Image(np.random.default_rng(0).uniform(0, 0.002, (64, 64, channels)).astype(np.float32), "linear").save(
            f"{folder}/frame_03.tif"
        )
    NetworkNormals(grey_card="card").estimate(ReadPhotographs(path="plate").read().images)
    assert caplog.messages == ["Left out frame_03.tif: its lamp did not light the grey card."]
