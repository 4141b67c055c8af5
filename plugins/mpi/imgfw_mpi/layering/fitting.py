"""Planes fitted to a stack by gradient descent through the thin lens. Importing this loads torch."""

import math
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from imgfw_mpi.lens_settings import f_numbers_of, focus_of
from imgfw_mpi.thin_lens import rendered
from imgfw_mpi.types.layers import ArrayLayers
from imgfw_mpi.types.planes import Planes
from imgfw_sdk import FocusStack, InputError, in_threads, progress
from imgfw_sdk.arrays import quantised
from imgfw_sdk.learning.devices import current_device, reuse_freed_memory
from imgfw_sdk.pyramids import resized
from imgfw_sdk.transfer import encoded

FRAMES_A_STEP = 4
RATE = 0.04
COLOUR_EDGES, ALPHA_EDGES, HAZE = 7e-4, 5e-4, 2e-4  # Their weights beside the mean square error.
DARKEST = 0.01  # Of the square root of light, which has no gradient at 0.
MOST_VALUES = 250_000_000  # Pixels of all the frames, and of all the planes in one step.


def _lit(values: Tensor) -> Tensor:
    """Planes from the fit's values: alpha, and the square root of light, whose steps look about even."""
    return torch.cat([values[:, :3].square() * values[:, 3:], values[:, 3:]], 1)


def _values(planes: Planes) -> Tensor:
    light = torch.from_numpy(np.stack([planes.light(index) for index in range(len(planes.layers))]))
    return torch.cat([(light[:, :3] / light[:, 3:].clamp(min=1e-6)).sqrt(), light[:, 3:]], 1)


def _root(light: Tensor) -> Tensor:
    return (light.clamp(min=0) + 0.003).sqrt()


def _cleared(values: Tensor) -> Tensor:
    """The same sharp picture, with each pixel wholly on the plane that gives it the most detail.

    A thin veil before a bolder background renders almost like none, and descent is slow to lift it.
    """
    planes, clear = _lit(values), (1 - values[:, 3:]).flip(0).cumprod(0).flip(0)
    shares = planes[:, :3] * torch.cat([clear[1:], torch.ones_like(clear[:1])])
    greys = shares.mean(1, keepdim=True)
    fine, broad = (F.avg_pool2d(greys, side, 1, side // 2, count_include_pad=False) for side in (3, 7))
    detail = F.avg_pool2d((fine - broad).abs(), 7, 1, 3)
    # Small holes are closed. An outline lends its detail to the pixels beside it, so near things are cut back too.
    levels = -F.max_pool2d(-F.max_pool2d(detail.argmax(0).float(), 3, 1, 1), 7, 1, 3)
    alphas = torch.stack([levels == index for index in range(len(values))]).float()
    return torch.cat([shares.sum(0).sqrt().expand_as(shares), alphas], 1)


def _oddness(values: Tensor) -> Tensor:
    """Real planes have few edges in colour and alpha, and are mostly clear or opaque."""
    edges = values.diff(dim=2).abs().mean((0, 2, 3)) + values.diff(dim=3).abs().mean((0, 2, 3))
    haze = (values[:, 3] * (1 - values[:, 3])).mean()
    return edges[:3].mean() * COLOUR_EDGES + edges[3] * ALPHA_EDGES + haze * HAZE


def fitted_planes(stack: FocusStack, start: Planes, steps: int, from_noise: bool, fit_blur: bool, seed: int) -> Planes:
    """`start`, changed until it renders as the frames, which are brought to its size. Its far plane stays opaque."""
    shape, count, device = start.size, len(stack.frames), current_device()
    if max(count, 10 * FRAMES_A_STEP * len(start.layers)) * math.prod(shape) > MOST_VALUES:
        raise InputError("The fit would need too much memory. Lower longest_side, or use fewer planes or frames.")
    reuse_freed_memory()
    frames = in_threads(lambda index: resized(stack.frames.image(index).linear(), shape), range(count), "Reading")
    targets = _root(torch.from_numpy(np.stack(list(frames))).nan_to_num().to(device).permute(0, 3, 1, 2))
    offsets = torch.tensor(start.positions - focus_of(stack)[:, None], dtype=torch.float32, device=device)
    apertures = torch.tensor(start.f_number / f_numbers_of(stack), dtype=torch.float32, device=device)
    # Blur brings in light from beyond the frame, so the planes reach out that far while they are fitted.
    margin = 1 + min(max(shape) // 4, math.ceil(start.blur_px * float((offsets.abs().amax(1) * apertures).max())))
    inner = np.s_[..., margin:-margin, margin:-margin]
    values = F.pad(_values(start).to(device), (margin,) * 4, mode="replicate").contiguous().requires_grad_()
    log_blur = torch.tensor(math.log(start.blur_px + 1e-9), device=device, requires_grad=fit_blur)
    optimiser = torch.optim.Adam([values], RATE, (0.9, 0.99), 1e-12)
    optimiser.add_param_group({"params": [log_blur], "lr": RATE / 4})
    schedule, rng = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps), np.random.default_rng(seed)
    shows_depth = np.ptp(focus_of(stack)) > 0
    for step in progress(range(steps), "Fitting"):
        some = rng.permutation(count)[:FRAMES_A_STEP].tolist()
        light = rendered(_lit(values), offsets[some] * log_blur.exp(), apertures[some], offsets.new_zeros(len(some), 2))
        misfit = (_root(light[inner]) - targets[some]).square().mean()
        torch.autograd.backward(misfit + _oddness(values) if shows_depth else misfit)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        with torch.no_grad():
            if step == steps // 4 and from_noise and shows_depth:
                values.copy_(_cleared(values))
            values.clamp_(0, 1)[0, 3] = 1
            values[:, :3].clamp_(min=DARKEST)
    found = values[inner].detach().permute(0, 2, 3, 1).cpu().numpy()
    layers = quantised(np.concatenate([encoded(found[..., :3] ** 2, start.encoding), found[..., 3:]], 3), 16)
    return replace(start, layers=ArrayLayers(layers), blur_px=log_blur.exp().item())
