"""imgfw: a plugin framework for computational imaging."""

from imgfw.errors import InputError
from imgfw.runner import Result, check, run
from imgfw.runtime import use_device

__all__ = ["InputError", "Result", "check", "run", "use_device"]
