"""The eight ways to turn and mirror a square image, and what each does to vectors."""

import torch
from torch import Tensor


def turned_image(values: Tensor, way: int) -> Tensor:
    """The last two axes, mirrored and transposed as the three bits of `way` say."""
    values = values.flip([axis for axis, bit in ((-1, 1), (-2, 2)) if way & bit])
    return values.transpose(-1, -2) if way & 4 else values


def turning(way: int, device: torch.device) -> Tensor:
    """The matrix, (3, 3), that takes lights and normals along."""
    mirror = torch.diag(torch.tensor([-1.0 if way & 1 else 1, -1 if way & 2 else 1, 1], device=device))
    return torch.stack([-mirror[1], -mirror[0], mirror[2]]) if way & 4 else mirror


def turned_vectors(vectors: Tensor, matrix: Tensor) -> Tensor:
    """`matrix` times vectors on the first axis, at full precision even under autocast."""
    return (matrix.view(3, 3, *[1] * (vectors.ndim - 1)) * vectors).sum(1)
