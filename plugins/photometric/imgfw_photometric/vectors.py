"""Vectors as tensors whose first axis is x, y, z, so that each component is one plain array.

With P pixels and L lights, normals are (3, P, 1), lights (3, P or 1, L), and brightness (P, L).
"""

import torch
from torch import Tensor


def _product(first: Tensor, second: Tensor) -> Tensor:
    """The matrix product, at full precision even under autocast. It serves where all pixels share their lights."""
    with torch.autocast(first.device.type, enabled=False):
        return first @ second


def summed(weights: Tensor, terms: Tensor) -> Tensor:
    """The sums over the lights, (K, P, 1), of `weights`, (P, L), times `terms`, (K, P or 1, L)."""
    if terms.shape[1] == 1:
        return _product(terms[:, 0], weights.T)[..., None]
    return (weights * terms).sum(2, keepdim=True)


def dot(first: Tensor, second: Tensor) -> Tensor:
    """Inner products."""
    if first.ndim == second.ndim == 3 and first.shape[2] == second.shape[1] == 1:
        return _product(first[..., 0].T, second[:, 0])
    return (first[0] * second[0]).addcmul(first[1], second[1]).addcmul(first[2], second[2])


def cross(first: Tensor, second: Tensor) -> Tensor:
    """Cross products."""
    return torch.stack([first[i - 2] * second[i - 1] - first[i - 1] * second[i - 2] for i in range(3)])


def unit(vectors: Tensor) -> Tensor:
    """The same directions at length 1."""
    return vectors * (dot(vectors, vectors) + 1e-20).rsqrt()


def halfway(lights: Tensor) -> Tensor:
    """The normals that would mirror each light into the camera."""
    return unit(torch.stack([lights[0], lights[1], lights[2] + 1]))
