import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import imgfw
from imgfw_autofocus import DecideFocus, RunLoop, ScoreByLight, ScoreHunting, SimulateCamera, TakePair
from imgfw_autofocus.focusing.contrast import search
from imgfw_autofocus.focusing.loop import Loop
from imgfw_autofocus.focusing.methods import method_named
from imgfw_autofocus.focusing.studies import papers_scores, reversals
from imgfw_autofocus.lens import DIOPTRES, dioptres_at
from imgfw_autofocus.simulator.devices import Device
from imgfw_autofocus.weights import shipped_weights
from imgfw_sdk import ArrayFrames, DualPixelPair, InputError

SIZE = 768, 512
LINES = (0.2 + 0.15 * np.sign(np.sin(np.arange(512) ** 1.3 / 9)))[:, None]


@pytest.mark.parametrize("method", ["network", "zncc", "mobilenet", "mcunet"])
@pytest.mark.parametrize(("start", "goal"), [(8, 20), (40, 31)])
def test_one_look_says_where_the_lens_should_go(target, method, start, goal):
    shot = TakePair(position=start).estimate(target(DIOPTRES[goal], size=(384, 384)))
    advice = DecideFocus(method=method).estimate(shot.pair, shot.profile).focus.advice
    assert advice.position == pytest.approx(goal, abs=2.5)
    assert advice.direction == ("nearer" if goal > start else "farther")
    assert advice.distance_m == pytest.approx(1 / dioptres_at(advice.position), rel=1e-3)


def test_the_region_decides_in_landscape_and_in_portrait(target):
    rig = target(2, size=(512, 256))
    rig.picture[1, :, 256:] = 7
    shot = TakePair(position=22).estimate(rig)
    portrait = DualPixelPair(ArrayFrames([each.swapaxes(0, 1) for each in shot.pair.frames], "linear"), "y")
    for left, direction in ((10, "farther"), (290, "nearer")):
        across = DecideFocus(region=(left, 20, 200, 60)).estimate(shot.pair, shot.profile).focus.advice
        upright = DecideFocus(region=(20, left, 60, 200)).estimate(portrait, shot.profile).focus.advice
        assert across.direction == upright.direction == direction
        assert across.move_dioptres == pytest.approx(upright.move_dioptres, abs=1e-3)
    with pytest.raises(InputError, match="reaches to 600"):
        DecideFocus(region=(400, 0, 200, 60)).estimate(shot.pair)


def test_the_recipe_gives_a_direction_with_no_settings_and_the_papers_network_asks_for_the_lens(target, dump):
    dump(TakePair(position=30).estimate(target(2)).pair.frames)
    imgfw.run("autofocus.focus", "pair", "out")
    advice = json.loads(Path("out/focus.json").read_text())
    assert (advice["format"], advice["direction"], advice["position"]) == (1, "farther", None)
    assert advice["confidence"] > 0.5
    with pytest.raises(InputError, match="where the lens was"):
        imgfw.run("autofocus.focus", "pair", set={"focus.method": "mcunet"})


@pytest.mark.parametrize("light", [0.2, LINES[:256], 0])
def test_one_look_at_nothing_or_at_lines_along_the_split_is_not_trusted(target, light):
    shot = TakePair(position=30).estimate(target(2, light=light))
    advice = DecideFocus().estimate(shot.pair, shot.profile).focus.advice
    assert (advice.direction, advice.confidence < 0.4) == ("unknown", True)
    assert advice.move_dioptres is advice.position is advice.distance_m is None


@pytest.mark.parametrize("start", [0, 20, 48])
def test_the_loop_focuses_on_texture_in_a_few_moves(target, start):
    *moves, end = Loop(target(DIOPTRES[33], SIZE).open(), start).until_settled()
    assert {each.state for each in moves} == {"moving"}
    assert len(moves) <= 3
    assert (end.state, end.position) == ("focused", pytest.approx(33, abs=1))


def test_the_loop_falls_back_to_contrast_on_lines_along_the_split(target):
    *moves, end = Loop(target(DIOPTRES[33], SIZE, LINES).open(), 5).until_settled()
    assert "searching" in {each.state for each in moves}
    assert (end.state, end.position) == ("focused", pytest.approx(33, abs=1))


def test_the_loop_says_that_it_cannot_focus_on_a_blank_wall(target):
    result = RunLoop(start=12, methods=["network", "contrast"]).estimate(target(5, SIZE, 0.2))
    assert result.figures["network_focused"] == result.figures["contrast_focused"] == 0
    path = result.chart.lines["contrast"]
    assert path[np.isfinite(path)][-1] == pytest.approx(12)


@pytest.mark.parametrize(("dioptres", "state", "position"), [(12, "failed", 48), (0, "focused", 0)])
def test_a_subject_beyond_the_lenss_travel_leaves_it_at_that_end(target, dioptres, state, position):
    end = Loop(target(dioptres, SIZE).open(), 30).until_settled()[-1]
    assert (end.state, end.position) == (state, position)


@pytest.mark.parametrize("peak", [0, 3.3, 10])
def test_contrast_search_ends_at_the_peak(peak):
    def contrast(focus):
        return 1 + 5 / (1 + (focus - peak) ** 2)

    searching = search(6, contrast(6), (0, 10))
    focus = next(searching)
    with pytest.raises(StopIteration) as end:
        while True:
            focus = searching.send(contrast(focus))
    assert end.value.value == pytest.approx(peak, abs=10 / 48 / 2)


def test_the_network_follows_a_moving_subject_better_than_contrast_does(target):
    figures = ScoreHunting(methods=["network", "contrast"], frames=60).evaluate(target(5, SIZE)).figures
    assert figures["network_error"] < 1 < figures["contrast_error"]
    assert figures["network_reversals"] < figures["contrast_reversals"]


def test_errors_fall_as_the_light_rises():
    step = ScoreByLight(methods=["network"], electrons=[0.5, 4000], regions=8)
    dim, bright = step.evaluate(SimulateCamera(seed=1).read()).chart.lines["network"]
    assert bright < dim


def test_the_scores_are_the_papers():
    scores = papers_scores(np.array([0, 1, 2, 5]))
    assert scores == {"exact": 0.25, "within_1": 0.5, "within_2": 0.75, "within_4": 0.75, "mae": 2, "rmse": 7.5**0.5}
    assert reversals([0, 1, 2, 1, 1.01, 0, 3]) == 2


@pytest.mark.parametrize("away", [-0.1, 0.1, 0.6])
def test_a_long_lens_is_brought_as_near_to_sharp_as_a_phones(target, away):
    rig = target(DIOPTRES[10] + away, SIZE, device=Device(blur=30, curvature=0))
    shot = TakePair(position=10).estimate(rig)
    advice = DecideFocus().estimate(shot.pair, shot.profile).focus.advice
    assert advice.direction == ("nearer" if away > 0 else "farther")
    end = Loop(rig.open(), 10).until_settled()[-1]
    assert (end.state, end.dioptres) == ("focused", pytest.approx(DIOPTRES[10] + away, abs=0.02))


def test_a_corners_distance_allows_for_the_curved_field(target):
    shot = TakePair(position=10).estimate(target(2, SIZE, device=Device(curvature=1)))
    advice = DecideFocus(region=(0, 0, 128, 128)).estimate(shot.pair, shot.profile).focus.advice
    assert advice.distance_m == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("spoilt", "start"), [(lambda views: (views[1], views[0]), 0), (np.zeros_like, 0), (np.zeros_like, 24)]
)
def test_a_camera_with_swapped_or_black_views_is_never_said_to_be_focused(target, spoilt, start):
    real = target(DIOPTRES[33], SIZE).open()
    camera = SimpleNamespace(profile=real.profile, move=real.move, look=lambda region: spoilt(real.look(region)))
    end = Loop(camera, start).until_settled()[-1]
    assert (end.state, end.position) == ("failed", pytest.approx(start))


@pytest.mark.parametrize(
    ("name", "weights", "cause"),
    [("ZNCC", None, "no method"), ("zncc", "region", "takes no weights"), ("mobilenet", "mcunet", "is for the method")],
)
def test_a_method_and_its_weights_must_fit(name, weights, cause):
    with pytest.raises(InputError, match=cause):
        method_named(name, weights and shipped_weights(weights))
