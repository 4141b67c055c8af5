"""The cells of DARTS (Liu, Simonyan and Yang, ICLR 2019), over the search space of Sarno et al. (WACV 2022).

A cell has two inputs and four nodes. Each node is a sum of edges, and the result is the nodes side by side.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imgfw_photometric.cell_files import CELLS_OF, OPERATIONS, SOURCES, Node, Operation, Searchable, Wiring
from imgfw_sdk.learning.weights import Network

NODES = 4


class Separable(nn.Module):
    """ReLU, a depthwise and a pointwise convolution, and batch normalisation."""

    def __init__(self, channels: int, kernel: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.depthwise = nn.Parameter(torch.randn(channels, kernel, kernel) / kernel)
        self.pointwise = nn.Parameter(torch.randn(channels, channels) / channels**0.5)
        self.norm = nn.BatchNorm2d(channels)

    def forward(self, x: Tensor) -> Tensor:
        """(N, C, H, W), shrunk by the stride."""
        # As one dense kernel it gives the same numbers, and trains twice as fast on a CPU.
        kernel = self.pointwise[..., None, None] * self.depthwise
        return self.norm.forward(F.conv2d(F.relu(x), kernel, None, self.stride, kernel.shape[-1] // 2))


def _operation(name: Operation, channels: int, stride: int) -> nn.Module:
    if name == "skip":
        return nn.Identity() if stride == 1 else nn.AvgPool2d(stride)
    return Separable(channels, int(name[1]), stride)


class _Mixture(nn.ModuleList):
    """An edge during the search: every operation, weighted. The last weight is that of no edge at all."""

    def __init__(self, channels: int, stride: int) -> None:
        super().__init__(_operation(name, channels, stride) for name in OPERATIONS)

    def forward(self, x: Tensor, weights: Tensor) -> Tensor:
        first, *others = (weight * operation(x) for weight, operation in zip(weights, self, strict=False))
        total: Tensor = sum(others, first)
        return total


class Choices(nn.Module):
    """The search's logits for one kind of cell: (node, source, operation or none).

    They are a buffer, so that the optimiser of the weights leaves them alone.
    """

    logits: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("logits", 1e-3 * torch.randn(NODES, len(SOURCES), len(OPERATIONS) + 1))

    def wiring(self) -> Wiring:
        """Each node's two strongest edges, with the likeliest operation of each."""
        strengths, best = self.logits.detach().softmax(2)[..., :-1].max(2)

        def node(index: int) -> Node:
            sources = sorted(strengths[index, : 2 + index].topk(2).indices.tolist())
            first, second = ((SOURCES[source], OPERATIONS[best[index, source]]) for source in sources)
            return first, second

        return node(0), node(1), node(2), node(3)


def _entry(inputs: int, outputs: int, stride: int) -> nn.Module:
    return nn.Sequential(nn.ReLU(), nn.Conv2d(inputs, outputs, stride, stride, bias=False), nn.BatchNorm2d(outputs))


class Cell(nn.Module):
    """One cell, wired as `plan` says, or mixing all wirings by its choices. A `stride` of 2 makes a reduction cell."""

    def __init__(
        self, plan: Wiring | Choices, inputs: Sequence[int], channels: int, stride: int, follows_reduction: bool
    ) -> None:
        super().__init__()
        self.a, self.b = _entry(inputs[0], channels, 1 + follows_reduction), _entry(inputs[1], channels, 1)
        self._plan = [plan]  # In a list, since the network owns the choices that its cells share.
        self.sources, self.nodes = list[list[int]](), nn.ModuleList()
        for index in range(NODES):
            edges = dict.fromkeys(SOURCES[: 2 + index]).items() if isinstance(plan, Choices) else plan[index]
            self.sources.append([SOURCES.index(source) for source, _ in edges])
            node = nn.ModuleList()
            for source, name in edges:
                step = stride if source in "AB" else 1
                node.append(_operation(name, channels, step) if name else _Mixture(channels, step))
            self.nodes.append(node)

    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        """The nodes, from the results of the last cell but one and of the last."""
        states, (plan,) = [self.a(a), self.b(b)], self._plan
        for index, (sources, edges) in enumerate(zip(self.sources, self.nodes, strict=True)):
            weights = plan.logits[index].softmax(1)[:, None] if isinstance(plan, Choices) else [()] * len(SOURCES)
            first, *others = (
                edge(states[source], *weights[source]) for source, edge in zip(sources, edges.children(), strict=True)
            )
            states.append(sum(others, first))
        return torch.cat(states[2:], 1)


class CellStack(nn.ModuleList):
    """Cells in a row, each given as its name in `plans` and the channels of a node."""

    def __init__(self, plans: dict[str, Wiring] | dict[str, Choices], inputs: int, *cells: tuple[str, int]) -> None:
        super().__init__()
        widths, stride = [inputs, inputs], 1
        for name, channels in cells:
            stride, before = 1 + name.endswith("reduction"), stride
            self.append(Cell(plans[name], widths[-2:], channels, stride, before == 2))
            widths.append(NODES * channels)

    def forward(self, x: Tensor) -> Tensor:
        """The last cell's result, through ReLU."""
        a = b = x
        for cell in self:
            a, b = b, cell(a, b)
        return F.relu(b)


class CellNetwork(Network):
    """A network of the given cells. With none, it is the search's mixture of all, for the cells of `kind`."""

    def __init__(self, kind: Searchable, cells: dict[str, Wiring] | None) -> None:
        super().__init__(cells=cells)
        self.searched = {} if cells else {name: Choices() for name in CELLS_OF[kind]}
        self.choices, self.plans = nn.ModuleDict(self.searched), cells or self.searched
