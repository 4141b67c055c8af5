from pathlib import Path

import numpy as np
import pytest

import imgfw
from imgfw_autofocus import (
    Defocus,
    DefocusByMatching,
    DefocusByNetwork,
    DeviceProfile,
    DisparityFromDefocus,
    SimulateCamera,
    TakePair,
)
from imgfw_autofocus.lens import dioptres_at
from imgfw_autofocus.mapping.edges import enlarged_along_edges
from imgfw_autofocus.mapping.matching import matched
from imgfw_sdk import ArrayFrames, Depth, DualPixelPair, InputError
from imgfw_sdk.pyramids import resized
from imgfw_sdk.textures import smooth_noise


def test_zncc_finds_a_known_shift_under_another_gain():
    wide = smooth_noise(np.random.default_rng(0), 560, 16)
    left, right = (resized(wide[:512, start : start + 512], (128, 128)) for start in (30, 20))
    disparity, error = matched([left, 1.4 * right + 0.3])
    assert disparity.item() == pytest.approx(2.5, abs=0.05)
    noise = np.random.default_rng(0).random((2, 128, 128), np.float32)
    assert error.item() < 0.1 < 3 < matched(list(noise))[1].item()


def test_the_network_beats_zncc_on_a_device_that_it_never_saw():
    shot = TakePair().estimate(SimulateCamera(seed=5, device="random", size=(512, 384)).read())
    found = [step.estimate(shot.pair, shot.profile) for step in (DefocusByNetwork(), DefocusByMatching())]
    ours, theirs = (np.abs(each.defocus.values - shot.truth.values) for each in found)
    assert ours.mean() < 0.5 * theirs.mean()
    is_sure = found[0].confidence.values > np.median(found[0].confidence.values)
    assert ours[is_sure].mean() < ours[~is_sure].mean()


def test_a_flat_target_comes_out_even_across_the_field(target):
    shot = TakePair(position=30).estimate(target(2, size=(512, 256)))
    ratio = DefocusByNetwork().estimate(shot.pair, shot.profile).defocus.values / shot.truth.values
    assert [np.median(each) for each in np.split(ratio, 4, 1)] == pytest.approx([1] * 4, abs=0.08)


def test_portrait_gives_the_landscape_map_turned(shot):
    turned = DualPixelPair(ArrayFrames([each.swapaxes(0, 1) for each in shot.pair.frames], "linear"), "y")
    landscape, portrait = (DefocusByNetwork().estimate(each).defocus.values for each in (shot.pair, turned))
    np.testing.assert_allclose(portrait.T, landscape, atol=1e-3)


def test_a_large_frame_is_measured_in_its_own_pixels(target):
    shot = TakePair(position=20).estimate(target(1, size=(1408, 128)))
    large = DualPixelPair(ArrayFrames([resized(each, (257, 2817)) for each in shot.pair.frames], "linear"))
    found = DefocusByNetwork().estimate(large).defocus.values
    assert found.shape == (257, 2817)
    assert np.median(found) == pytest.approx(2 * np.median(shot.truth.values), rel=0.1)


@pytest.mark.parametrize("level", [0, 0.3, 1])
def test_a_blank_pair_of_an_odd_size_gives_a_map_of_no_confidence(level):
    found = DefocusByNetwork().estimate(DualPixelPair(ArrayFrames(np.full((2, 45, 67), level, np.float32), "linear")))
    assert found.defocus.values.shape == (45, 67)
    assert np.isfinite(found.defocus.values).all()
    assert found.confidence.values.max() == 0


def test_a_step_in_the_map_moves_to_the_pictures_edge():
    guide = np.where(np.arange(64) < 34, 0.1, 0.6).astype(np.float32)[None].repeat(32, 0)
    cells = np.where(np.arange(8) < 4, 0, 1).astype(np.float32)[None].repeat(4, 0)
    row = enlarged_along_edges(cells, guide)[16]
    assert np.diff(row).argmax() == 33
    assert np.diff(row).max() > 0.5
    assert 0 <= row.min() <= row.max() <= 1


def test_disparity_is_larger_nearer_whichever_way_the_views_lie():
    far, swapped = Defocus(np.ones((2, 2))), DeviceProfile(size=(2, 2), gain=(-1, 0, 0, 0))
    assert DisparityFromDefocus().estimate(far).values[0, 0] == -1
    assert DisparityFromDefocus().estimate(far, swapped).values[0, 0] == 1


@pytest.fixture
def listed(target, dump):
    """Pairs at (metres, position of the 49) from a device whose own lens positions run backwards from 1000."""

    def write(*settings):
        for number, (metres, position) in enumerate(settings):
            dump(
                TakePair(position=position).estimate(target(1 / metres)).pair.frames,
                f"p{number}/l.png",
                f"p{number}/r.png",
            )
        rows = (f"p{n};{1000 * z:g};{1000 - 80 * dioptres_at(at):.1f}\r\n" for n, (z, at) in enumerate(settings))
        Path("targets.csv").write_text("Bench 2\r\n\r\nPair;Distance (mm);Lens\r\n" + "".join(rows).replace(".", ","))

    return write


def test_a_calibration_gives_metric_depth_and_the_devices_own_lens_position(listed, target, dump, imgfw_command):
    listed((0.2, 10), (0.8, 10), (0.4, 30), (0.15, 20))
    assert imgfw_command("autofocus", "calibrate", "targets.csv", "--travel", 100, 1000).exit_code == 0
    dump(TakePair(position=8).estimate(target(4)).pair.frames)
    position, profile = 1000 - 80 * dioptres_at(8), {"scene.profile": "device.json"}
    imgfw.run("autofocus.defocus", "pair", "out", set=profile | {"depth.position": position})
    assert np.percentile(Depth.read("out/depth.pfm").values, (10, 90)) == pytest.approx([0.25, 0.25], rel=0.07)
    advice = imgfw.run("autofocus.focus", "pair", set=profile | {"focus.position": position})["focus.focus"].advice
    assert advice.position == pytest.approx(1000 - 80 * 4, abs=20)
    assert advice.position_of_49 == pytest.approx(19, abs=1)
    assert "would be replaced" in imgfw_command("autofocus", "calibrate", "targets.csv").output
    assert imgfw.run("autofocus.defocus", "pair", set=profile)["depth.depth"] is None
    with pytest.raises(InputError, match="goes from 100 to 1000"):
        imgfw.run("autofocus.focus", "pair", set=profile | {"focus.position": 24})


def test_a_calibration_that_cannot_be_right_is_refused(listed, imgfw_command):
    listed((0.2, 10), (0.8, 10), (0.4, 10))
    causes = {
        "pair,distance_m\np0,0.2\np0,0.2": "two distances",
        "pair,distance\np0,0.2\np1,0.8": "no unit",
        "pair,distance_m\np0,0.2\np1,0": "above zero",
        "pair,distance_m\np0,200\np1,800": "Check the distances' unit",
        "pair,distance_m\np0,0.2\n,0.8": "targets.csv:3: names no pair",
        "pair,distance_m,DAC\np0,0.2,300\np1,0.8,500": "a third pair if the lens moves",
        "pair,distance_m\np0,0.2\np9,0.8": "no such file",
        "pair,distance_m\np0,0.4\np1,0.8\np2,0.2": "no lens fits",
    }
    for text, cause in causes.items():
        Path("targets.csv").write_text(text)
        done = imgfw_command("autofocus", "calibrate", "targets.csv")
        assert (done.exit_code, cause in done.output) == (2, True), done.output


def test_a_lens_that_was_not_moved_has_a_depth_but_no_positions(listed, imgfw_command):
    listed((0.2, 10), (0.8, 10))
    assert "two lens positions" in imgfw_command("autofocus", "calibrate", "targets.csv", "--travel", 0, 9).output
    assert imgfw_command("autofocus", "calibrate", "targets.csv").exit_code == 0
    advice = imgfw.run("autofocus.focus", "p0", set={"scene.profile": "device.json"})["focus.focus"].advice
    assert (advice.position, advice.distance_m) == (None, pytest.approx(0.2, rel=0.07))
    with pytest.raises(InputError, match="knows no lens positions"):
        imgfw.run("autofocus.defocus", "p0", set={"scene.profile": "device.json", "depth.position": 10})
