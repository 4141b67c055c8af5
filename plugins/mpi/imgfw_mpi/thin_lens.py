"""A differentiable thin lens for RGBA planes.

A plane is (4, H, W): linear light times alpha, then alpha. Planes come from far to near, and a plane's `defocus`
is the radius of its blur in pixels, positive in front of the focus. A `viewpoint` is (x, y) on the aperture, whose
rim is at 1; from there, a plane moves the other way by its defocus.
"""

import math
from collections.abc import Iterable
from typing import Any

import torch
import torch.nn.functional as F
from scipy.fft import next_fast_len
from torch import Tensor

from imgfw_mpi.aperture import aperture_points


class _DiscResponse(torch.autograd.Function):
    """2·J₁(x)/x, the Fourier transform of a disc. torch has the Bessel functions, but not their gradients."""

    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        x = x.clamp(min=1e-3)
        response: Tensor = 2 * torch.special.bessel_j1(x) / x
        context.save_for_backward(x, response)
        return response

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        x, response = context.saved_tensors
        return gradient * torch.where(x < 0.1, -x / 4, 2 * (torch.special.bessel_j0(x) - response) / x)


def blurred(plane: Tensor, radii: Tensor, shifts: Tensor) -> Tensor:
    """A plane under each of B discs of `radii`, moved by `shifts`, (B, 2): (B, 4, H, W). Its edges are continued."""
    (height, width), margin = plane.shape[1:], 4 + math.ceil((radii + shifts.abs().amax(1)).max().item())
    rows, columns = (next_fast_len(side + 2 * margin, real=True) for side in (height, width))
    padded = F.pad(plane, (margin, columns - width - margin, margin, rows - height - margin), mode="replicate")
    x, y = (2 * math.pi * each.to(plane) for each in (torch.fft.rfftfreq(columns), torch.fft.fftfreq(rows)[:, None]))
    response = _DiscResponse.apply(radii[:, None, None] * torch.hypot(x, y))  # type: ignore[no-untyped-call]
    if shifts.requires_grad or shifts.any():
        right, down = shifts.T[..., None, None]
        response = response * (-1j * right * x).exp() * (-1j * down * y).exp()
    result: Tensor = torch.fft.irfft2(torch.fft.rfft2(padded) * response[:, None], (rows, columns))
    return result[..., margin : margin + height, margin : margin + width]


def rendered(planes: Iterable[Tensor], defocus: Tensor, aperture: Tensor, viewpoint: Tensor) -> Tensor:
    """Linear light, (B, 3, H, W), for B cameras: `defocus` is (B, K), `aperture` (B,) and `viewpoint` (B, 2).

    Each plane is blurred, and laid over those behind it. `aperture` scales the blur, but not the parallax.
    """
    total = torch.zeros((), device=defocus.device)
    for plane, own in zip(planes, defocus.T, strict=True):
        front = blurred(plane, own.abs() * aperture, -own[:, None] * viewpoint)
        total = front + (1 - front[:, 3:]) * total
    # Where one surface crosses several planes, their blurred edges add up to less than opaque.
    return total[:, :3] / total[:, 3:].clamp(min=0.01)


def traced(planes: Tensor, defocus: Tensor, aperture: Tensor, viewpoint: Tensor, rays: int = 200) -> Tensor:
    """What `rendered` approximates, and `rays` times as slow: the mean of pinhole views from all over the aperture.

    It alone knows that the rays which pass a near edge come from one side of the lens.
    """
    points = torch.from_numpy(aperture_points(rays)).to(planes)
    first, *others = (rendered(planes, defocus, 0 * aperture, viewpoint + aperture[:, None] * each) for each in points)
    return sum(others, first) / len(points)
