"""What a running step may ask of its host: the device, the cores, a progress bar, and a note."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, TypeAlias, TypeVar

T = TypeVar("T")
Device: TypeAlias = Literal["auto", "cpu", "cuda", "mps"]

_device: ContextVar[Device] = ContextVar("device", default="auto")
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def requested_device() -> Device:
    """The device that the user asked for; "auto" means the best present."""
    return _device.get()


@contextmanager
def use_device(device: Device) -> Iterator[None]:
    """Run the steps inside the `with` block on `device`."""
    token = _device.set(device)
    try:
        yield
    finally:
        _device.reset(token)


def thread_count() -> int:
    """How many threads to work with: OMP_NUM_THREADS, as in torch, or else one a core."""
    setting = os.environ.get("OMP_NUM_THREADS", "")
    if setting.isdigit():
        return max(1, int(setting))
    # A cluster's job may use only some of its machine's cores.
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """`items`, with a bar on standard error once they have taken over a second."""
    from tqdm import tqdm

    pause = 0.1 if sys.stderr.isatty() else 10  # A log file keeps every redraw.
    return tqdm(items, label, total, leave=False, delay=max(1, pause), mininterval=pause)


def note(text: str) -> None:
    """Tell the user something that a step found or assumed. A run prints it and puts it in the report."""
    if (notes := _notes.get()) is None:
        logging.getLogger("imgfw").warning(text)
    else:
        notes.append(text)


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """The notes made inside the `with` block."""
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)
