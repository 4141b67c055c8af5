"""The networks as ONNX files, front ends included, each checked against torch."""

import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from imgfw_autofocus.lens import PATCH
from imgfw_autofocus.networks.answers import Defocus, expanded
from imgfw_autofocus.networks.map_net import MapNet
from imgfw_autofocus.networks.position_net import PositionNet
from imgfw_autofocus.networks.region_net import RegionNet
from imgfw_autofocus.simulator.rig import SimulatedRig
from imgfw_autofocus.types.rigs import Region
from imgfw_sdk.learning.weights import Network, load_weights

TOLERANCE = 2e-3  # Of the larger of a result and 1.


class Summary(NamedTuple):
    """`madds` counts a multiplication and its addition once. `peak_bytes` is of activations in float32."""

    parameters: int
    madds: int
    peak_bytes: int
    difference: float


class _InPixels(nn.Module):
    """A default network, with its answer taken off its own scale."""

    def __init__(self, network: MapNet | RegionNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, pair: Tensor) -> tuple[Tensor, ...]:
        return tuple(expanded(self.network(pair)[:, :4]))


def _bytes_in_use(model: onnx.ModelProto) -> Iterator[int]:
    """At each node, the size of the tensors that have been made and are still needed."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    constants, sizes = {each.name for each in graph.initializer}, {}
    for value in (*graph.input, *graph.value_info, *graph.output):
        if value.name not in constants:
            sizes[value.name] = 4 * int(np.prod([each.dim_value for each in value.type.tensor_type.shape.dim]))
    last_use = {name: index for index, node in enumerate(graph.node) for name in node.input}
    alive = {each.name for each in graph.input}
    for index, node in enumerate(graph.node):
        # Runtimes clip and add in place.
        spare = sizes.get(node.output[0], 0) if node.op_type in ("Clip", "Relu", "Add", "Reshape") else 0
        alive |= set(node.output)
        yield sum(sizes.get(name, 0) for name in alive) - spare * (last_use.get(node.input[0]) == index)
        alive = {name for name in alive if last_use.get(name, len(graph.node)) > index}


def _example(name: str, size: tuple[int, int]) -> dict[str, Tensor]:
    camera = SimulatedRig(size=size, electrons=1000).open()
    camera.move(20)
    pair = torch.from_numpy(camera.look(Region(0, 0, *(size if name == "map" else (PATCH, PATCH)))))[None]
    if name in ("map", "region"):
        return {"pair": pair}
    return {"pair": pair, "field": torch.full_like(pair, -0.5), "position": torch.tensor([20.0])}


def export(name: str, weights: Path, output: Path, size: tuple[int, int]) -> Summary:
    """Write one network to `output`, only if it gives torch's results. The map takes frames of `size`."""
    kind: type[Network] = {"map": MapNet, "region": RegionNet}.get(name, PositionNet)
    network = load_weights(kind, weights)
    module = (_InPixels(network) if isinstance(network, MapNet | RegionNet) else network).eval().requires_grad_(False)
    given = _example(name, size)
    with FlopCounterMode(display=False) as counter:
        expected = module(*given.values())
    names, expected = (["logits"], [expected]) if kind is PositionNet else (list(Defocus._fields), expected)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module, tuple(given.values()), input_names=list(given), output_names=names, verbose=False
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # Stack traces, which name this computer's folders.
    data = model.SerializeToString()
    results = onnxruntime.InferenceSession(data).run(None, {key: each.numpy() for key, each in given.items()})
    pairs = zip(results, (each.numpy() for each in expected), strict=True)
    difference = max(float((np.abs(ours - true) / np.maximum(np.abs(true), 1)).max()) for ours, true in pairs)
    if not difference < TOLERANCE:
        raise RuntimeError(f"The ONNX form of {name} differs from torch's by {difference:.2g}.")
    output.write_bytes(data)
    parameters = sum(each.numel() for each in module.parameters())
    return Summary(parameters, counter.get_total_flops() // 2, max(_bytes_in_use(model)), difference)
