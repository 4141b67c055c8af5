"""Weights files: half-precision safetensors that say how to build the network and how it was made."""

import json
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from imgfw.errors import InputError

FORMAT = 1


class Network(nn.Module):
    """A module that remembers its constructor's arguments, and the training runs behind it."""

    def __init__(self, **config: Any) -> None:
        super().__init__()
        self.config = config
        self.history: list[dict[str, Any]] = []


N = TypeVar("N", bound=Network)


def save_weights(network: Network, path: Path) -> None:
    """Write `network` to `path`, whole or not at all."""
    tensors = {
        name: (value.half() if value.is_floating_point() else value).cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    about = {
        "format": FORMAT,
        "network": type(network).__name__,
        "config": network.config,
        "training": network.history,
    }
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(save(tensors, {"imgfw": json.dumps(about)}))
    partial.replace(path)


def load_weights(kind: type[N], path: Path) -> N:
    """Build the network that `path` describes, on the CPU."""
    try:
        with safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {})["imgfw"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, KeyError) as error:
        raise InputError(f"{path}: not a weights file from imgfw's training ({error}).") from error
    if about["format"] > FORMAT:
        raise InputError(f"{path}: format {about['format']} is from a later imgfw. Upgrade imgfw.")
    if about["network"] != kind.__name__:
        raise InputError(f"{path}: holds a {about['network']}, but a {kind.__name__} is needed.")
    with torch.random.fork_rng([]):
        network = kind(**about["config"])
    network.load_state_dict(tensors)
    network.history = about["training"]
    return network
