import numpy as np
import pytest

from imgfw_flicker import MeasureFlicker, ScoreLights, SeparateLights, SimulateClip, scores, windows
from imgfw_flicker.separation import recording
from imgfw_flicker.simulator.camera import with_noise
from imgfw_flicker.steps.pictures import stacked
from imgfw_flicker.types import Footage
from imgfw_sdk import ArrayFrames, Clip, InputError
from imgfw_sdk.arrays import quantised


def separate(clip, **parameters):
    return SeparateLights(**parameters).estimate(clip)


def score(found, truth):
    return ScoreLights().evaluate(found.lights, truth, found.profiles)


def least_squares_psnr(clip, truth):
    frames = np.stack([clip.frames.image(index).linear() for index in range(len(clip.frames))])
    return scores.psnr(np.tensordot(np.linalg.pinv(truth.profiles), frames, 1), truth.lights)


def mixed(lights, profiles):
    frames = np.tensordot(profiles, lights, 1).astype(np.float32)
    return Clip(ArrayFrames(with_noise(frames, np.random.default_rng(0), 10_000), "linear"))


@pytest.mark.parametrize(
    ("lamps", "steady_light"), [(1, True), (2, False), (2, True), (3, False), (4, False), (4, True)]
)
def test_lamps_are_counted_and_separated_as_well_as_if_their_profiles_were_known(simulated, lamps, steady_light):
    clip, truth = simulated(lamps=lamps, steady_light=steady_light, seed=lamps)
    found = separate(clip)
    figures = score(found, truth)
    assert figures["lights_missed"] == 0
    assert figures["lights_psnr"] > least_squares_psnr(clip, truth) - 0.5
    assert figures["profiles_rmse"] < 0.01
    assert (found.profiles.values[:, -1] == 1).all() == steady_light


def test_the_lights_add_up_to_the_mean_frame_and_come_brightest_first(simulated):
    clip, _ = simulated(lamps=3, seed=3)
    lights = stacked(separate(clip).lights)
    assert lights.sum(0) == pytest.approx(np.mean(list(clip.frames), 0) / 65535, abs=1e-5)
    assert (np.diff(lights.mean((1, 2, 3))) < 0).all()
    assert lights.min() >= 0


@pytest.mark.parametrize("rate", [30, 240, 1000])
def test_aliased_flicker_separates(simulated, rate):
    clip, truth = simulated(rate=rate)
    assert score(separate(clip), truth)["lights_psnr"] > 44


def test_lamps_of_one_colour_separate_by_their_shadows_and_that_is_said(simulated, notes):
    truth = simulated(fill=0)[1]
    lights = stacked(separate(mixed(truth.white_lights, truth.profiles)).lights)
    assert scores.psnr(lights[scores.matched(lights, truth.white_lights)], truth.white_lights) > 40
    assert any("only their shadows" in each for each in notes)


def test_a_lamp_at_another_frequency_is_a_lamp(simulated):
    truth = simulated()[1]
    profiles = 1 + 0.3 * np.sin(2 * np.pi * np.outer(np.arange(60), (0.05, 0.217)))
    found = separate(mixed(truth.lights, profiles))
    assert ScoreLights().evaluate(found.lights, truth)["lights_psnr"] > 40


@pytest.mark.parametrize("lamps", [1, 2])
@pytest.mark.parametrize(("true", "stated"), [("srgb", "linear"), ("linear", "srgb")])
def test_the_flicker_tells_the_transfer_curve(simulated, notes, lamps, true, stated):
    clip, truth = simulated(encoding=true, bits=8, lamps=lamps, seed=10)
    assert score(separate(Clip(ArrayFrames(list(clip.frames), stated))), truth)["lights_psnr"] > 42
    assert f"read as {true}" in notes[0].lower()


@pytest.mark.parametrize(
    "order", [np.r_[:20, 26:50], np.random.default_rng(0).permutation(50)], ids=["dropped", "shuffled"]
)
def test_frames_at_uneven_times_separate(simulated, order):
    clip, truth = simulated(frames=50, lamps=3)
    lights = stacked(separate(Clip(clip.frames.subset(order))).lights)
    true = truth.lights * truth.profiles[order].mean(0)[:, None, None, None]
    assert scores.psnr(lights[scores.matched(lights, true)], true) > 45


@pytest.mark.parametrize(("index", "level"), [(0, 0), (20, 60), (60, 65535), ([20, 8], 0)])
def test_a_black_frame_or_a_flash_is_named_and_is_no_flicker(simulated, notes, index, level):
    clip, truth = simulated(frames=75, percent_flicker=10)
    frames = np.array(clip.frames)
    frames[index] = level
    found = separate(Clip(ArrayFrames(frames, "linear"), clip.rate))
    assert f"Frame {np.max(index) + 1} is black or lit by a flash" in notes[0]
    lamps, true = MeasureFlicker().estimate(found.profiles).table.lamps, truth.profiles
    percents = 100 * np.ptp(true, axis=0) / (true.max(0) + true.min(0))
    assert sorted(each.percent_flicker for each in lamps) == pytest.approx(sorted(percents), abs=0.3)
    assert [each.hertz for each in lamps] == [100, 100]


def test_a_lamp_that_is_out_for_one_frame_in_every_period_has_no_black_frames(simulated, notes):
    found = separate(mixed(simulated()[1].lights[:1], 1.0 * (np.arange(60)[:, None] % 12 != 5)))
    assert found.profiles.values[5::12] == pytest.approx(0, abs=0.01)
    assert not any("black" in each for each in notes)


def test_lamps_that_go_out_altogether_separate(simulated):
    truth = simulated()[1]
    profiles = 2.0 * ((np.arange(40)[:, None] + (0, 3)) % 10 < 5)
    frames = quantised(np.array(mixed(truth.lights / 2, profiles).frames), 16)
    lights = 2 * stacked(separate(Clip(ArrayFrames(frames, "linear"))).lights)
    assert scores.psnr(lights[scores.matched(lights, truth.lights)], truth.lights) > 45


def test_a_channel_with_no_light_does_no_harm(simulated):
    clip, truth = simulated()
    found = separate(Clip(ArrayFrames(np.array(clip.frames) * np.uint16([1, 1, 0]), "linear")))
    assert score(found, truth)["profiles_rmse"] < 0.01


def test_a_curve_that_the_user_gave_is_kept(simulated):
    clip = simulated(encoding="srgb", bits=8, lamps=1, seed=10)[0]
    found = separate(Footage(ArrayFrames(list(clip.frames), "linear"), is_curve_known=True), count=1)
    assert found.lights[0].pixels == pytest.approx(np.mean(list(clip.frames), 0) / 255, abs=1e-4)


@pytest.mark.parametrize("white", [65535, 4095])
def test_clipped_pixels_are_left_out(simulated, white):
    clip, truth = simulated()
    frames = np.minimum(np.array(list(clip.frames)) * (1.7 * white / 65535), white).round().astype(np.uint16)
    found, clipped = separate(Clip(ArrayFrames(frames, "linear"))), (frames == white).any((0, 3))
    assert clipped.mean() > 0.02
    assert not found.measured.values[clipped].any()
    assert score(found, truth)["profiles_rmse"] < 0.005


def test_a_moving_ball_is_left_out(simulated):
    clip, truth = simulated(motion=0.3)
    found = separate(clip)
    assert score(found, truth)["profiles_rmse"] < 0.005
    assert not found.measured.values[48, 36:60].any()
    assert found.measured.values.mean() > 0.5


def test_camera_shake_is_taken_up(simulated, notes):
    clip, truth = simulated(height=144)
    shifts = np.r_[[(0, 0)], np.random.default_rng(0).integers(-2, 3, (24, 2))]
    frames = [
        frame[4 + down : down - 4, 4 + right : right - 4]
        for frame, (down, right) in zip(clip.frames, shifts, strict=True)
    ]
    lights, true = (
        stacked(separate(Clip(ArrayFrames(frames, "linear"))).lights)[:, 4:-4, 4:-4],
        truth.lights[:, 8:-8, 8:-8],
    )
    assert scores.psnr(lights[scores.matched(lights, true)], true) > 42
    assert float(notes[0].split()[6]) == pytest.approx(np.hypot(2, 2), abs=0.15)


def test_shake_by_parts_of_a_pixel_leaves_the_profiles_right(simulated):
    clip, truth = simulated(height=144, shake_px=1.5)
    assert score(separate(clip), truth)["profiles_rmse"] < 0.005


def test_a_long_clip_is_read_in_batches_and_has_a_profile_for_every_frame(simulated, monkeypatch):
    monkeypatch.setattr(windows, "MOST_FRAMES", 30)
    monkeypatch.setattr(recording, "BATCH_BYTES", 7 * 96 * 96 * 3 * 2)
    clip, truth = simulated(frames=80)
    figures = score(separate(clip), truth)
    assert figures["profiles_rmse"] < 0.003
    assert figures["lights_psnr"] > 44


def test_lamps_in_step_are_one_source_and_that_is_said(simulated, notes):
    truth = simulated()[1]
    assert len(separate(mixed(truth.lights, truth.profiles[:, [0, 0]])).lights) == 1
    assert "in step with each other" in notes[0]


def test_lamps_that_the_user_counts_as_one_are_not_said_to_be_in_step(simulated, notes):
    assert len(separate(simulated()[0], count=1).lights) == 1
    assert not any("flickers alike" in each for each in notes)


def test_lamps_that_are_nearly_in_step_are_refused(simulated):
    truth = simulated()[1]
    profiles = 1 + 0.3 * np.sin(2 * np.pi * (np.arange(25)[:, None] / 20 + (0, 0.0005)))
    with pytest.raises(InputError, match="nearly in step"):
        separate(mixed(truth.lights, profiles), count=2)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"percent_flicker": 0}, "No flicker"),
        ({"percent_flicker": 0, "motion": 0.3}, "No flicker"),
        ({"rate": 100}, "No flicker"),
        ({"frames": 6}, "Too few frames"),
        ({"rate": 10_000, "lamps": 1}, "Too few frames"),
        ({"shake_px": 25}, "too much motion"),
        ({"rate": 240, "readout_ms": 4, "lamps": 1}, "has a rolling shutter"),
        ({"rate": 240, "readout_ms": 4, "lamps": 3}, "has a rolling shutter"),
        ({"rate": 960, "readout_ms": 1}, "has a rolling shutter"),
        ({"rate": 30, "readout_ms": 25}, "has a rolling shutter"),
        ({"rate": 240, "readout_ms": 4, "mains_hz": 60, "lamps": 1}, "has a rolling shutter"),
        ({"rate": 240, "readout_ms": 4, "mains_hz": 60, "lamps": 3}, "rolling shutter"),
        ({"rate": 240, "mains_hz": 60, "lamps": 3}, "only 2 phases"),
    ],
    ids=str,
)
def test_what_cannot_be_separated_is_refused_by_its_cause(simulated, settings, cause):
    with pytest.raises(InputError, match=cause):
        separate(simulated(**settings)[0])


def test_the_rolling_shutter_of_an_upright_phone_is_found(simulated):
    frames = [np.rot90(each) for each in simulated(rate=240, readout_ms=4, lamps=1)[0].frames]
    with pytest.raises(InputError, match="has a rolling shutter"):
        separate(Clip(ArrayFrames(frames, "linear")))


def test_a_scene_that_moves_all_over_is_refused(simulated):
    frames = np.array(list(simulated()[0].frames))
    for index, frame in enumerate(frames):
        for band in range(6):
            frame[16 * band : 16 * band + 16] = np.roll(
                frame[16 * band : 16 * band + 16], index * (2 * band - 5) // 3, 1
            )
    with pytest.raises(InputError, match="too much motion"):
        separate(Clip(ArrayFrames(frames, "linear")))


@pytest.mark.parametrize(
    ("shape", "level", "cause"),
    [
        ((64, 64, 3), 0, "black"),
        ((64, 64, 3), 1, "clipped"),
        ((64, 64, 3), 0.5, "No flicker"),
        ((8, 64, 3), 0.5, "a side"),
    ],
)
def test_frames_with_nothing_in_them_are_refused(shape, level, cause):
    with pytest.raises(InputError, match=cause):
        separate(Clip(ArrayFrames(quantised(np.full((12, *shape), level), 8))))


@pytest.mark.parametrize(("phases", "count"), [((0, 0, 0), 2), ((0, 1, 2), None), ((0, 1, 2), 3)])
def test_frames_whose_pixels_are_all_equal_are_refused(phases, count):
    levels = 0.4 + 0.2 * np.sin(np.arange(25)[:, None] * 0.9 + phases)
    frames = quantised(np.broadcast_to(levels[:, None, None], (25, 32, 32, 3)), 16)
    with pytest.raises(InputError, match="hardly differs from place to place"):
        separate(Clip(ArrayFrames(frames, "linear")), count=count)


def test_corners_that_need_negative_light_are_refused(simulated):
    clip = simulated(seed=4, height=240, width=300, lamps=4, steady_light=True, slant=(25, 35), distance=20)[0]
    with pytest.raises(InputError, match="negative light"):
        separate(clip)


def test_a_rolling_shutter_delays_each_row_by_its_share_of_the_readout():
    # With a readout of one frame's time, the bottom half's first row is exposed half a frame late.
    settings = {"lamps": 1, "height": 32, "frames": 8, "exposure_ms": 0.1, "electrons": 1e12}
    rolling, fast = SimulateClip(rate=500, readout_ms=2, **settings).read(), SimulateClip(rate=1000, **settings).read()
    assert rolling.clip.frames[2][16] == pytest.approx(fast.clip.frames[5][16], abs=2)
