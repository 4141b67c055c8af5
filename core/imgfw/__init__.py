"""imgfw: a plugin framework for computational imaging."""

from imgfw.batch.results import Batch
from imgfw.batch.running import run_batch
from imgfw.errors import InputError
from imgfw.runner import Result, check, run
from imgfw.runtime import use_device

__all__ = ["Batch", "InputError", "Result", "check", "run", "run_batch", "use_device"]
