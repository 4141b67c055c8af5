import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import imgfw
from imgfw_autofocus import ReadPair, ReadSweeps, Region, ScoreSweeps
from imgfw_autofocus.networks.bands import Bands
from imgfw_autofocus.networks.position_net import PositionNet
from imgfw_autofocus.training.losses import soft_ordinal_loss
from imgfw_autofocus.training.replay import Replay
from imgfw_sdk import InputError
from imgfw_sdk.learning.weights import load_weights
from real_data import ROOT


def test_the_papers_networks_have_their_published_sizes_and_five_channels():
    mobilenet, mcunet = PositionNet("mobilenet"), PositionNet("mcunet")
    assert sum(each.numel() for each in mobilenet.parameters()) == pytest.approx(2.3e6, rel=0.02)
    assert sum(each.numel() for each in mcunet.parameters()) < 0.6e6
    assert mobilenet.body[0].in_channels == mcunet.body[0].in_channels == 5


@pytest.mark.parametrize("uses_field", [True, False])
def test_only_the_position_channels_tell_the_place_in_the_frame(uses_field):
    network, pair = PositionNet("mcunet", uses_field), torch.rand(1, 2, 64, 64).expand(2, -1, -1, -1)
    here, there = network(pair, torch.tensor([0.0, 1]).view(2, 1, 1, 1).expand_as(pair), torch.zeros(2))
    assert torch.allclose(here, there, atol=1e-3) != uses_field


def test_the_loss_is_least_at_the_soft_label_and_a_wrong_label_hardly_pulls():
    sure = (-((torch.arange(49.0) - 20) ** 2))[None].requires_grad_()
    losses = [soft_ordinal_loss(sure, torch.tensor([truth])) for truth in (20.0, 21.0, 45.0)]
    assert losses[0].item() == pytest.approx(1.07 + 0.03, abs=0.01)  # The label's entropy, and the share held back.
    pulls = [torch.autograd.grad(each, sure)[0].norm() for each in losses]
    assert pulls[2] < 0.01 * pulls[1]


def test_the_bands_measure_a_small_shift_whatever_the_exposure():
    x = torch.arange(128.0).expand(128, -1)
    pair = torch.stack([2 + torch.sin(x / 2), 1.3 * (2 + torch.sin((x - 0.1) / 2))])[None]
    bands = Bands()
    dim, bright = (
        next(bands.energies(bands.balanced(each * pair)))[0, :, 8:-8, 8:-8].mean((1, 2)) for each in (0.01, 1)
    )
    assert torch.allclose(bands.features(dim), bands.features(bright), atol=0.01)
    assert bands.features(bright)[0].expm1() / 4 == pytest.approx(0.1, rel=0.1)


def test_a_replay_makes_one_example_for_each_reuse():
    made = []
    replay = Replay(lambda rng, count: (made.append(count), [torch.zeros(count, 3)])[1], 4)
    assert [replay(np.random.default_rng(0), 6)[0].shape for _ in range(4)] == [(6, 3)] * 4
    assert sum(made) == 6


def test_recorded_sweeps_are_a_camera_that_can_be_scored_and_driven(sweeps):
    rig = ReadSweeps(path=sweeps).read()
    assert (rig.profile.split, rig.profile.gain[0]) == ("y", pytest.approx(1, abs=0.2))
    assert ScoreSweeps(methods=["network"], patches=12).evaluate(rig).figures["network_mae"] < 2
    result = imgfw.run("autofocus.sweeps", sweeps / "raw_up_left_pd/a", "out", set={"score.patches": 4})
    assert result.metrics["paths"]["network_error"] < 1.5
    assert ReadPair(path=sweeps / "raw_up_left_pd/a/7").read().pair.axis == "y"
    with pytest.raises(InputError, match="sure enough"):
        ScoreSweeps(methods=["zncc"], patches=1).evaluate(ReadSweeps(path=sweeps / "raw_up_left_pd/b").read())
    with pytest.raises(InputError, match="no Learning to Autofocus folder"):
        ReadSweeps(path="out").read()


def test_a_blank_sweep_has_no_say_in_the_gain(sweeps, dump):
    shutil.copytree(sweeps, "data")
    for position in (0, 48):
        files = sorted(Path("data").glob(f"raw_up_*/a/{position}/*.png"))
        dump(np.random.default_rng(position).normal(0.2, 0.003, (2, 256, 192)), *files)
    assert ReadSweeps(path="data").read().profile.gain[0] == pytest.approx(1, abs=0.2)
    with pytest.raises(InputError, match="Give a device profile"):
        ReadSweeps(path="data/raw_up_left_pd/a").read()


@pytest.mark.parametrize(
    "network", ["map", "region", "mcunet --no-field --half-size --wrong-labels 0.2", "mobilenet --data"]
)
def test_training_writes_weights_that_a_step_takes(imgfw_command, sweeps, shot, monkeypatch, network):
    monkeypatch.setattr("imgfw_autofocus.training.tasks.VALIDATION_BATCHES", 1)
    name, *options = network.split() + [sweeps / "raw_up_left_pd/a"] * network.endswith("data")
    words = "--steps", 2, "--batch", 2, "--patterns", 2, "-o", "own.safetensors"
    assert imgfw_command("autofocus", "train", "--network", name, *options, *words).exit_code == 0
    shot.pair.save("pair")
    if name == "map":
        assert np.isfinite(
            imgfw.run("autofocus.defocus", "pair", set={"defocus.weights": "own.safetensors"})["defocus.defocus"].values
        ).all()
    else:
        changes = {
            "focus.method": name.replace("region", "network"),
            "focus.weights": "own.safetensors",
            "focus.position": 24,
        }
        advice = imgfw.run("autofocus.focus", "pair", set=changes)["focus.focus"].advice
        assert advice.confidence < 0.5  # Two steps teach nothing, unlike the shipped weights' training.
    if name == "mcunet":
        assert not load_weights(PositionNet, Path("own.safetensors")).config["uses_field"]


def test_an_exported_network_measures_a_raw_patch_by_itself(imgfw_command, target):
    done = imgfw_command("autofocus", "export", "--network", "region", "--network", "mcunet")
    assert imgfw_command("autofocus", "export", "--network", "map").exit_code == 0
    assert done.exit_code == 0
    assert "483,409" in done.output
    camera = target(2, size=(768, 512)).open()
    camera.move(20)
    for name, region in (("region", Region(320, 192, 128, 128)), ("map", Region(0, 0, 768, 512))):
        pair = camera.look(region)[None]
        (disparity,) = onnxruntime.InferenceSession(f"onnx/{name}.onnx").run(["disparity"], {"pair": pair})
        assert np.median(disparity) == pytest.approx(camera.last.disparity.median().item(), rel=0.1)
        assert str(ROOT).encode() not in Path(f"onnx/{name}.onnx").read_bytes()


def test_the_example_compares_the_model_with_and_without_the_position_channels():
    result = imgfw.run(ROOT / "docs/examples/position-channels.yaml", None, "out", set={"score.patches": 40})
    assert Path("out/by_distance.csv").read_text().splitlines()[0].endswith("mobilenet,mobilenet_no_field,zncc")
    assert result.metrics["score"]["mobilenet_mae"] < result.metrics["score"]["zncc_mae"]
