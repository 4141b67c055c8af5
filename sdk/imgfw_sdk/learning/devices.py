"""Where networks run, and in what precision."""

import ctypes
import functools
import platform
from collections.abc import Callable
from typing import TypeVar

import torch
from torch import nn

from imgfw.errors import InputError
from imgfw.runtime import requested_device

M = TypeVar("M", bound=nn.Module)

KEPT_BYTES = 2**30
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@functools.cache
def reuse_freed_memory() -> None:
    """Have the process keep up to KEPT_BYTES of freed memory for its next tensors.

    glibc hands each large tensor's pages back, and faulting them in again can take as long as a network's arithmetic.
    """
    if platform.libc_ver()[0] == "glibc":
        for setting in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, KEPT_BYTES)


def current_device() -> torch.device:
    """The device that the user asked for, or else the best present."""
    present: dict[str, Callable[[], bool]] = {"cuda": torch.cuda.is_available, "mps": torch.backends.mps.is_available}
    name = requested_device()
    if name == "auto":
        return torch.device(next((each for each, found in present.items() if found()), "cpu"))
    if name != "cpu" and not present[name]():
        raise InputError(f'--device {name}: torch finds no such device here. Use "cpu" or "auto".')
    return torch.device(name)


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def mixed_precision(device: torch.device) -> torch.autocast:
    """A context in which convolutions use bfloat16 where that is faster."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))


def full_precision(device: torch.device) -> torch.autocast:
    """A context that keeps float32 inside `mixed_precision`."""
    return torch.autocast(device.type, enabled=False)


def placed(network: M, device: torch.device) -> M:
    """`network` on `device`, with kernels in the channels-last order that convolves fastest."""
    for parameter in network.to(device).parameters():
        if parameter.ndim in (4, 5):
            order = torch.channels_last if parameter.ndim == 4 else torch.channels_last_3d
            parameter.data = parameter.data.contiguous(memory_format=order)
    return network
