import json
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from imgfw_photometric.cell_files import CELLS_OF, PAPER_CELLS, read_cells
from imgfw_photometric.networks.cells import Cell, Choices, Separable
from imgfw_photometric.networks.light_net import LightNet, expected_lights, soft_labels
from imgfw_photometric.networks.normal_net import NormalNet
from imgfw_photometric.simulator.objects import random_object
from imgfw_photometric.steps.normals import SHIPPED
from imgfw_photometric.symmetries import turned_image, turned_vectors, turning
from imgfw_sdk import InputError
from imgfw_sdk.learning.weights import load_weights

CPU = torch.device("cpu")


def test_the_shipped_networks_have_the_papers_cells_and_fit_its_size():
    networks = {"lights": LightNet, "normals": NormalNet}
    loaded = {name: load_weights(kind, SHIPPED / f"{name}.safetensors") for name, kind in networks.items()}
    assert sum(each.numel() for network in loaded.values() for each in network.parameters()) <= 4.4e6
    assert {**loaded["lights"].plans, **loaded["normals"].plans} == json.loads(PAPER_CELLS.read_text())["cells"]


def test_a_separable_convolution_is_a_depthwise_and_then_a_pointwise_one():
    layer, x = Separable(4, 5, 2).eval(), torch.randn(1, 4, 8, 8)
    spread = F.conv2d(x.relu(), layer.depthwise[:, None], stride=2, padding=2, groups=4)
    torch.testing.assert_close(layer(x), layer.norm(F.conv2d(spread, layer.pointwise[..., None, None])))


def test_a_cell_adds_the_edges_that_its_wiring_names():
    wiring = [[(first, "skip"), (second, "skip")] for first, second in ("AB", "A0", "B1", "02")]
    cell, x = Cell(wiring, (3, 3), 1, 1, False).eval(), torch.randn(2, 3, 4, 4)
    a, b = cell.a(x), cell.b(-x)
    torch.testing.assert_close(cell(x, -x), torch.cat([a + b, 2 * a + b, 2 * a + 2 * b, 3 * a + 3 * b], 1))


def test_each_node_keeps_its_two_strongest_edges_and_never_the_empty_one():
    choices = Choices()
    choices.logits[3, 4, 3], choices.logits[3, 1, 0], choices.logits[3, 0, 4], choices.logits[0, 4, 1] = 3, 2, 9, 9
    assert choices.wiring()[3] == (("B", "skip"), ("2", "s5"))
    assert [source for source, _ in choices.wiring()[0]] == ["A", "B"]


def test_lights_come_back_from_their_bins():
    lights, shading = (
        F.normalize(torch.tensor([[[0.5, -0.3]], [[0.2, -0.7]], [[0.8, 0.4]]]), dim=0),
        torch.tensor([[0.7, 1.3]]),
    )
    found = expected_lights([each.log() for each in soft_labels(lights, shading)])
    torch.testing.assert_close(found, (lights, shading), atol=2e-3, rtol=0)


@pytest.mark.parametrize("way", range(8))
def test_normals_turn_with_their_image(way):
    heights = torch.randn(6, 6)

    def normals(heights):
        down, right = torch.gradient(heights)
        return torch.stack([-right, down, torch.ones(6, 6)])

    turned = turned_vectors(turned_image(normals(heights), way), turning(way, CPU))
    torch.testing.assert_close(turned, normals(turned_image(heights, way)))


def test_simulated_objects_are_brighter_where_they_face_the_lamp():
    torch.manual_seed(0)
    agreement = []
    for seed in range(12):
        images, lights, normals, mask = random_object(np.random.default_rng(seed), 48, 8, CPU)
        pair = images[:, mask].log1p(), (lights.T @ normals[:, mask]).clamp(min=0)
        agreement.append(np.corrcoef([(each - each.mean(0)).flatten() for each in pair])[0, 1])
    assert np.median(agreement) > 0.6


@pytest.mark.parametrize(("network", "kind"), [("lights", LightNet), ("normals", NormalNet)])
def test_a_search_writes_cells_that_train(imgfw_command, monkeypatch, network, kind):
    monkeypatch.setattr("imgfw_photometric.training.tasks.VALIDATION_BATCHES", 1)
    small = "--network", network, "--steps", 1, "--batch-scale", 0.1
    assert imgfw_command("photometric", "search", *small, "-o", "found.json").exit_code == 0
    assert [each.name for each in Path().iterdir()] == ["found.json"]
    assert tuple(read_cells(Path("found.json"), network)) == CELLS_OF[network]
    assert (
        imgfw_command("photometric", "train", *small, "--cells", "found.json", "-o", "mine.safetensors").exit_code == 0
    )
    assert load_weights(kind, Path("mine.safetensors")).plans == json.loads(Path("found.json").read_text())["cells"]


def test_a_cell_file_of_format_1_opens_whatever_editor_saved_it():
    cell = [[["A", "s1"], ["B", "skip"]]] * 4
    text = json.dumps({"format": 1, "cells": dict.fromkeys(CELLS_OF["normals"], cell)}, indent=1).replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        Path("a.json").write_bytes(text.encode(encoding))
        assert read_cells(Path("a.json"), "normals")["normal_regressor"][3] == (("A", "s1"), ("B", "skip"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', "later imgfw"),
        ('["B", "s5"]', '["2", "s5"]', "node 0 of light_features can only read A, B"),
        ('"s3"', '"s7"', "light_features.1.1.1: Input should be 'skip'"),
        ("light_classifier_reduction", "other", "no cell light_classifier_reduction"),
        ("}", "", "not a readable JSON"),
    ],
)
def test_a_wrong_cell_file_is_refused_by_its_cause(old, new, cause):
    Path("a.json").write_text(PAPER_CELLS.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_cells(Path("a.json"), "lights")
