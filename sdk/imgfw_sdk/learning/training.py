"""The training loop of every plugin: a budget, a schedule, checkpoints and validation."""

import itertools
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor

from imgfw.errors import InputError
from imgfw_sdk.learning.devices import current_device, has_fast_bfloat16, mixed_precision, placed, reuse_freed_memory
from imgfw_sdk.learning.optimiser import Optimiser
from imgfw_sdk.learning.settings import TrainingSettings, option_words
from imgfw_sdk.learning.weights import Network, load_weights, save_weights

N = TypeVar("N", bound=Network)

CHECKPOINT_SECONDS = 120
WARM_UP_STEPS = 50
DECAY_SHARE = 0.7  # Of the budget, over which the learning rate falls to zero.


class Task(Protocol[N]):
    """What a plugin brings to the loop."""

    def build(self) -> N:
        """A network with random weights."""

    def loss(self, network: N, rng: np.random.Generator, device: torch.device) -> Tensor:
        """The loss on one batch, drawn with `rng`."""

    def validate(self, network: N, device: torch.device) -> dict[str, float]:
        """Figures on data that training does not see."""


def _spent(settings: TrainingSettings, steps: int, seconds: float) -> float:
    """The share of the budget that is used."""
    by_time = seconds / (60 * settings.minutes) if settings.minutes else 0
    return max(by_time, steps / settings.steps if settings.steps else 0)


def _first_weights(task: Task[N], settings: TrainingSettings) -> N:
    torch.manual_seed(settings.seed)
    network = task.build()
    if settings.start_from is None:
        return network
    earlier = load_weights(type(network), settings.start_from)
    shapes = {name: value.shape for name, value in network.state_dict().items()}
    fitting = {k: v for k, v in earlier.state_dict().items() if shapes.get(k) == v.shape}
    network.load_state_dict(fitting, strict=False)
    network.history = earlier.history
    return network


def _resume(path: Path, network: Network, optimiser: Optimiser) -> tuple[int, float]:
    """The steps and seconds that the checkpoint at `path` has behind it."""
    if not path.exists():
        raise InputError(f"{path}: no checkpoint to resume from.")
    state: dict[str, Any] = torch.load(path, "cpu", weights_only=True)
    if state["config"] != network.config:
        raise InputError(f"{path}: is of another network. Resume with the options that it began with.")
    network.load_state_dict(state["network"])
    optimiser.load_state_dict(state["optimiser"])
    return state["steps"], state["seconds"]


def _validate(task: Task[N], network: N, device: torch.device) -> dict[str, float]:
    with torch.no_grad(), mixed_precision(device):
        figures = task.validate(network.eval(), device)
    network.train()
    return {name: round(value, 4) for name, value in figures.items()}


def train(
    prepare: Callable[[], Task[N]],
    settings: TrainingSettings,
    output: Path,
    command: str,
    resume: bool = False,
) -> N:
    """Train until the budget ends, and write the weights to `output` every two minutes.

    `prepare` makes the task, once the settings are known to be good. `command` is the training
    command without options, for the record. A checkpoint beside `output` lets `resume` go on
    after an interruption, with the same random numbers; it is removed at the end.
    """
    checkpoint = output.with_name(output.name + ".checkpoint")
    if not (settings.minutes or settings.steps):
        raise InputError("Training needs a budget: give --minutes or --steps.")
    if checkpoint.exists() and not resume:
        raise InputError(f"{checkpoint}: an unfinished run is here. Add --resume, or delete it.")
    if output.exists() and not resume:
        raise InputError(f"{output}: exists, and training would replace it. Choose another name.")
    output.parent.mkdir(parents=True, exist_ok=True)
    reuse_freed_memory()
    device, task = current_device(), prepare()
    network = placed(_first_weights(task, settings), device).train()
    optimiser, earlier_runs = Optimiser(network), network.history
    done, seconds = _resume(checkpoint, network, optimiser) if resume else (0, 0.0)
    began, saved, losses = time.monotonic() - seconds, seconds, []
    for step in itertools.count(done + 1):
        rng = np.random.default_rng([settings.seed, step])
        torch.manual_seed(int(rng.integers(2**32)))
        with mixed_precision(device):
            loss = task.loss(network, rng, device)
        torch.autograd.backward(loss)
        decay = min(1, max(0, 1 - _spent(settings, step - 1, seconds)) / DECAY_SHARE)
        optimiser.step(settings.learning_rate * min(1, step / WARM_UP_STEPS) * decay)
        losses.append(loss.item())
        seconds = time.monotonic() - began
        spent = _spent(settings, step, seconds)
        if spent < 1 and seconds - saved < CHECKPOINT_SECONDS:
            continue
        figures = _validate(task, network, device)
        run = {
            "command": " ".join([command, *option_words(settings)]),
            "device": device.type,
            "threads": torch.get_num_threads(),
            "bfloat16": has_fast_bfloat16(device),
            "steps": step,
            "seconds": round(seconds),
            "validation": figures,
        }
        network.history = [*earlier_runs, run]
        save_weights(network, output)
        print(f"{min(spent, 1):4.0%}  step {step}  loss {np.mean(losses):.4f}  {figures}", file=sys.stderr)
        if spent >= 1:
            break
        state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
        partial = checkpoint.with_suffix(".partial")
        torch.save({**state, "config": network.config, "steps": step, "seconds": seconds}, partial)
        partial.replace(checkpoint)
        saved, losses = seconds, []
    checkpoint.unlink(missing_ok=True)
    return network.eval()
