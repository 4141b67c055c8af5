import json
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open

import imgfw
from imgfw_sdk import InputError
from imgfw_sdk.learning import training
from imgfw_sdk.learning.devices import current_device
from imgfw_sdk.learning.inference import in_tiles, trained_network
from imgfw_sdk.learning.settings import TrainingSettings
from imgfw_sdk.learning.weights import Network, load_weights, save_weights


class Linear(Network):
    def __init__(self, width=16):
        super().__init__(width=width)
        self.layer = torch.nn.Conv2d(width, width, 3, padding=1)


class Copying:
    """Learns the identity, and can be interrupted."""

    def __init__(self, stop_after=None):
        self.left = stop_after

    def build(self):
        return Linear()

    def loss(self, network, rng, device):
        if self.left == 0:
            raise KeyboardInterrupt
        self.left = self.left and self.left - 1
        x = torch.randn(2, 16, 8, 8, device=device)
        return (network.layer(x) - x).square().mean()

    def validate(self, network, device):
        return {"loss": self.loss(network, None, device).item()}


def train(name, task=None, resume=False, **settings):
    chosen = TrainingSettings(learning_rate=0.03, **settings)
    return training.train(lambda: task or Copying(), chosen, Path(name), "imgfw toy train", resume)


def test_training_learns_and_records_how():
    train("a.safetensors", steps=300, seed=4)
    with safe_open("a.safetensors", "pt") as file:
        about = json.loads(file.metadata()["imgfw"])
        assert file.get_tensor("layer.weight").dtype == torch.float16
    (run,) = about["training"]
    assert (about["format"], about["config"], run["steps"]) == (1, {"width": 16}, 300)
    assert run["command"] == "imgfw toy train --steps 300 --learning-rate 0.03 --seed 4"
    assert run["validation"]["loss"] < 0.01
    assert [each.name for each in Path().iterdir()] == ["a.safetensors"]


def test_a_resumed_run_ends_as_an_unbroken_one(monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    whole = train("a.safetensors", steps=8)
    with pytest.raises(KeyboardInterrupt):
        train("b.safetensors", Copying(stop_after=8), steps=8)
    with pytest.raises(InputError, match="--resume"):
        train("b.safetensors", steps=8)
    torch.testing.assert_close(train("b.safetensors", resume=True, steps=8).layer.weight, whole.layer.weight)


def test_a_time_budget_ends_training_and_earlier_runs_stay_on_record():
    train("a.safetensors", steps=2)
    network = train("b.safetensors", minutes=1e-9, start_from=Path("a.safetensors").absolute())
    assert [run["steps"] for run in network.history] == [2, 1]
    assert network.history[1]["command"].endswith("--start-from a.safetensors")


def test_training_needs_a_budget_and_never_replaces_weights():
    with pytest.raises(InputError, match="--minutes or --steps"):
        train("a.safetensors")
    Path("a.safetensors").touch()
    with pytest.raises(InputError, match="exists"):
        train("a.safetensors", steps=1)


def test_other_files_are_not_taken_for_weights():
    class Other(Network): ...

    Path("a.txt").write_text("not weights")
    save_weights(Linear(), Path("b"))
    with pytest.raises(InputError, match="not a weights file"):
        load_weights(Linear, Path("a.txt"))
    with pytest.raises(InputError, match="holds a Linear"):
        load_weights(Other, Path("b"))


def test_a_network_is_loaded_again_only_when_its_file_changes():
    save_weights(Linear(), Path("a"))
    assert trained_network(Linear, Path("a")) is trained_network(Linear, Path("a"))
    save_weights(Linear(4), Path("a"))
    assert trained_network(Linear, Path("a")).config == {"width": 4}


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no CUDA")
def test_an_absent_device_is_the_users_error():
    with imgfw.use_device("cuda"), pytest.raises(InputError, match="--device cuda"):
        current_device()


@given(st.integers(1, 900), st.integers(1, 900), st.integers(160, 400))
def test_tiles_cover_the_image_and_no_pixel_comes_from_a_halo(height, width, side):
    def work(tile):
        assert max(tile.height, tile.width) <= side + 16
        assert tile.top % 16 == tile.height % 16 == tile.left % 16 == tile.width % 16 == 0
        y, x = np.mgrid[tile.top : tile.top + tile.height, tile.left : tile.left + tile.width]
        for axis, start, end, length in ((y, y.min(), y.max(), height), (x, x.min(), x.max(), width)):
            axis[((axis < start + 32) & (start > 0)) | ((axis > end - 32) & (end < length - 1))] = -1
        return torch.tensor(np.stack([y, x]))

    np.testing.assert_array_equal(in_tiles(work, (height, width), side, 32, 16), np.indices((height, width)))
