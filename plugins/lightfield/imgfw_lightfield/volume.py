"""The cost volume: how badly each arm of views matches the reference view at each disparity.

An occluder spoils the arms on its side and leaves the others, which is the cue for sharp edges.

No view is warped. Labels that lie `reach` apart shift a view by whole pixels, so all of them are
strided slices of one sub-pixel copy. The sums are 16-bit integers, which doubles the pixels that
fit in a vector register and in cache.
"""

import dataclasses
import math

import torch
from torch import Tensor

from imgfw_lightfield.filters import blurred
from imgfw_lightfield.window import Window

PIXEL_UNITS = 8  # Steps an 8-bit level in the copies; 12 differences then still fit 16 bits.
COST_UNITS = 32  # Steps an 8-bit level in the volume.
HIGHEST_COST = 4095  # So that the sum of all eight arms fits 16 bits.
COST_FLOOR = 0.3 * COST_UNITS  # About the error of rounding to 8 bits; less means nothing.
TEXTURE_LIMIT = 4  # 8-bit levels. An edge beside a surface must not drown its faint texture.
TEXTURE_GAIN = 4
BAND_VALUES = 200_000  # A thread's share of a band: its sum and a difference stay in L2 cache.


def _cubic_taps(fraction: float) -> tuple[float, ...]:
    """Catmull-Rom weights of the samples at -1, 0, 1 and 2."""
    t = fraction
    return (
        t * ((2 - t) * t - 1) / 2,
        (t * t * (3 * t - 5) + 2) / 2,
        t * ((4 - 3 * t) * t + 1) / 2,
        t * t * (t - 1) / 2,
    )


def _resampled(image: Tensor, axis: int, start: float, length: int) -> Tensor:
    """`length` samples along an axis from the fractional position `start`."""
    whole = math.floor(start)
    if start == whole:
        return image.narrow(axis, whole, length)
    taps = _cubic_taps(start - whole)
    total = image.narrow(axis, whole - 1, length) * taps[0]
    for index in (1, 2, 3):
        total.add_(image.narrow(axis, whole - 1 + index, length), alpha=taps[index])
    return total


def _runs_backwards(offset: tuple[int, int]) -> bool:
    """Whether `_shifted` gives this view's labels in falling order."""
    return offset[::-1] > (0, 0)


def _shifted(window: Window, view: Tensor, offset: tuple[int, int], phase: int) -> tuple[Tensor, float]:
    """A view lined up with the reference at every `reach`-th label from `phase`, (n, B, C, H, W).

    Also gives the noise of its difference to the reference, relative to an unshifted view's.
    """
    count = len(range(phase, window.count, window.reach))
    noise_power, corner = 1.0, []
    for axis, step, length in zip((-2, -1), offset[::-1], window.size, strict=True):
        travel = step * (count - 1)
        start = window.margin - step * (window.first + phase) / window.reach - max(travel, 0)
        view = _resampled(view, axis, start, length + abs(travel))
        noise_power *= sum(tap**2 for tap in _cubic_taps(start % 1))
        corner.append(max(travel, 0))
    copy = view.to(torch.int16, memory_format=torch.contiguous_format)
    row = copy.shape[-1]
    # Strides cannot be negative, so those arms come in reverse order of label.
    stride = -(offset[1] * row + offset[0])
    begin = corner[0] * row + corner[1] + min(stride, 0) * (count - 1)
    shape = (count, *copy.shape[:2], *window.size)
    return copy.as_strided(shape, (abs(stride), *copy.stride()), begin), math.sqrt((1 + noise_power) / 2)


def _fill_phase(target: Tensor, shifted: list[Tensor], reference: Tensor, scale: float, flip: bool) -> None:
    """Write the scaled sum of absolute differences into `target`, (n, B, H, W), band by band."""
    height = target.shape[-2]
    threads = torch.get_num_threads()
    rows = max(1, height * BAND_VALUES * threads // shifted[0].numel()) if target.is_cpu else height
    for top in range(0, height, rows):
        band = slice(top, top + rows)
        total = reference.new_empty(shifted[0][..., band, :].shape)
        difference = torch.empty_like(total)
        torch.sub(shifted[0][..., band, :], reference[..., band, :], out=total).abs_()
        for view in shifted[1:]:
            total.add_(torch.sub(view[..., band, :], reference[..., band, :], out=difference).abs_())
        summed, *channels = total.unbind(2)
        for channel in channels:
            summed.add_(channel)
        cost = summed.float().mul_(scale).to(torch.int16).clamp_(max=HIGHEST_COST)
        target[..., band, :] = cost.flip(0) if flip else cost


def _group_costs(window: Window, groups: list[list[int]]) -> Tensor:
    """Each group of views' mean absolute difference to the reference, (groups, D, B, H, W) int16."""
    _, batch, channels = window.pixels.shape[:3]
    reference = (window.reference * PIXEL_UNITS).add_(0.5).to(torch.int16)
    volume = reference.new_empty((len(groups), window.count, batch, *window.size))
    for group, members in enumerate(groups):
        if (twin := groups.index(members)) < group:
            volume[group] = volume[twin]
            continue
        gain = PIXEL_UNITS * 255 / window.white
        views = [window.pixels[1 + i].to(torch.float32, copy=True).mul_(gain).add_(0.5) for i in members]
        offsets = [window.offsets[index] for index in members]
        backwards = [_runs_backwards(offset) for offset in offsets]
        for phase in range(min(window.reach, window.count)):
            pairs = [_shifted(window, *each, phase) for each in zip(views, offsets, strict=True)]
            shifted = [
                view if back == backwards[0] else view.flip(0) for (view, _), back in zip(pairs, backwards, strict=True)
            ]
            # Interpolation smooths noise; uncorrected, blank areas would prefer half-pixel shifts.
            scale = COST_UNITS / (PIXEL_UNITS * channels * sum(noise for _, noise in pairs))
            _fill_phase(volume[group, phase :: window.reach], shifted, reference, scale, backwards[0])
    return volume


def arm_costs(window: Window) -> Tensor:
    """Each arm's mean absolute difference to the reference, (8, D, B, H, W) int16 in COST_UNITS."""
    return _group_costs(window, window.arms)


def log_cost(cost: Tensor, terms: int = 1, out: Tensor | None = None) -> Tensor:
    """The float32 logarithm, in 8-bit levels, of an int16 cost that is the sum of `terms` costs."""
    values = cost.float() if out is None else out.copy_(cost)
    return values.add_(COST_FLOOR * terms).mul_(1 / (COST_UNITS * terms)).log_()


def _texture_costs(window: Window) -> Tensor:
    """The cost of every other view's finest detail, which gloss and uneven exposure leave as it is.

    (2, D, B, H, W): one for each half of the views.
    """
    chosen = sorted({index for arm in window.arms for index in arm[::-2]})
    pixels = window.grey.new_empty((1 + len(chosen), window.grey.shape[1], 1, *window.grey.shape[2:]))
    for detail, index in zip(pixels[:, :, 0], (0, *(1 + each for each in chosen)), strict=True):
        torch.sub(window.grey[index], blurred(blurred(window.grey[index])), out=detail)
        detail.clamp_(-TEXTURE_LIMIT, TEXTURE_LIMIT).add_(TEXTURE_LIMIT).mul_(TEXTURE_GAIN)
    offsets = tuple(window.offsets[index] for index in chosen)
    halves = [[i for i, each in enumerate(offsets) if _runs_backwards(each) == back] for back in (False, True)]
    details = dataclasses.replace(window, pixels=pixels, white=255, offsets=offsets)
    return _group_costs(details, [halves[0] or halves[1], halves[1] or halves[0]])


def summary_costs(window: Window, volume: Tensor) -> Tensor:
    """Four log costs, (4, D, B, H, W) float32, from a window and its `arm_costs`.

    They are for a point that all arms see, that three neighbouring arms see, that one arm sees,
    and for the texture alone.
    """
    texture = _texture_costs(window)
    costs = volume.new_empty((4, *volume.shape[1:]), dtype=torch.float32)
    labels = max(1, BAND_VALUES * torch.get_num_threads() // volume[0, 0].numel())
    for start in range(0, window.count, labels if volume.is_cpu else window.count):
        part = slice(start, start + labels if volume.is_cpu else None)
        arms, fine = volume[:, part], texture[0, part] + texture[1, part]
        everyone, three, one = arms[0].clone(), arms[0] + arms[-1] + arms[-2], arms[0].clone()
        for index in range(1, len(arms)):
            everyone.add_(arms[index])
            torch.minimum(three, (arms[index] + arms[index - 1]).add_(arms[index - 2]), out=three)
            torch.minimum(one, arms[index], out=one)
        for kind, (cost, terms) in enumerate(((everyone, 8), (three, 3), (one, 1), (fine, 2))):
            log_cost(cost, terms, costs[kind, part])
    return costs
