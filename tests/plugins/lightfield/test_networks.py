import shutil
from pathlib import Path

import pytest

from benchmarks.networks import Epinet, fen_counts, parameters_and_madds
from imgfw_lightfield import FenDisparity, NetworkDisparity
from imgfw_lightfield.networks.fen import Fen
from imgfw_lightfield.networks.volume_net import VolumeNet
from imgfw_lightfield.weights import shipped_weights
from imgfw_sdk.learning.weights import load_weights

TRIAL = ("lightfield", "train", "--steps", 2, "--validation-scenes", 1, "--batch-pixels", 4096, "-o", "w.safetensors")


def test_our_count_gives_epinet_its_published_size():
    parameters, madds = parameters_and_madds(Epinet(), Epinet.example)
    assert parameters == pytest.approx(5_118_681, rel=0.002)
    assert madds == pytest.approx(2.6e12, rel=0.05)


@pytest.mark.parametrize(
    ("name", "published"), [("fen_a", (1.5e6, 1.6e12)), ("fen_b2", (1.3e6, 175e9)), ("fen_b4", (1.4e6, 52.5e9))]
)
def test_each_fen_is_the_papers_size(name, published):
    assert fen_counts(name) == pytest.approx(published, rel=0.15)


@pytest.mark.parametrize("name", ["default", "fen_a", "fen_b2", "fen_b4"])
def test_shipped_weights_come_from_the_simulator_alone(name):
    runs = load_weights(VolumeNet if name == "default" else Fen, shipped_weights(name)).history
    assert runs
    assert all(run["command"].startswith("imgfw lightfield train") and "--data" not in run["command"] for run in runs)


def test_a_dense_fen_trains_and_runs(imgfw_command, light_field):
    assert imgfw_command(*TRIAL, "--scenes", 1, "--network", "fen_b4", "--dense").exit_code == 0
    assert len(load_weights(Fen, Path("w.safetensors")).volumes) == 9
    assert FenDisparity(weights="w.safetensors").estimate(light_field).disparity.values.shape == (96, 96)


def test_users_fine_tune_on_their_own_scenes(imgfw_command, views, light_field):
    Path("mine").mkdir()
    shutil.move(views, "mine")
    options = ("--scenes", 0, "--data", "mine", "--start-from", shipped_weights("default"))
    assert imgfw_command(*TRIAL, *options).exit_code == 0
    tuned, shipped = (NetworkDisparity(weights=each).estimate(light_field) for each in ("w.safetensors", None))
    assert 0 < abs(tuned.disparity.values - shipped.disparity.values).mean() < 0.05


def test_a_wrong_training_option_is_the_users_error(imgfw_command):
    result = imgfw_command(*TRIAL, "--minutes", 0)
    assert (result.exit_code, result.stderr) == (2, "--minutes: Input should be greater than 0\n")
