"""A plugin on numbers in text files, so that the core is tested with no imaging."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from imgfw_sdk import Capture, Data, Estimator, Evaluator, InputError, Panel, hookimpl, note, thread_count

calls = []
notices = []


@dataclass(frozen=True)
class Number(Data):
    value: float
    formats = (".txt", "/")

    def save(self, path, *, digits: int = 1):
        (path / "value.txt" if path.is_dir() else path).write_text(f"{self.value:.{digits}f}")

    def view(self):
        return [Panel(str(self.value).encode(), "image/png")]


@dataclass(frozen=True)
class Word(Data):
    text: str


@dataclass(frozen=True)
class Reading:
    number: Number
    truth: Number | None
    word: Word


class Read(Capture):
    """Read a number."""

    path: Path

    def read(self) -> Reading:
        file = self.path / "number.txt" if self.path.is_dir() else self.path
        return Reading(Number(float(file.read_text())), None, Word("<b>word</b>"))


class Total(Capture):
    """Add up the numbers in a folder's files."""

    path: Path
    careless: bool = False

    def read(self) -> Number:
        files = (Path(self.path) if self.careless else self.path).glob("*.*")
        return Number(sum(float(each.read_text()) for each in files))


class Spell(Capture):
    """Read one file, and never a folder."""

    path: Path

    def read(self) -> Word:
        return Word(self.path.read_text())


class Scale(Estimator):
    """Multiply."""

    factor: float = Field(2, gt=0, description="By how much.")

    def estimate(self, number: Number) -> Number:
        calls.append(self.factor)
        if self.factor == 13:
            raise InputError("unlucky")
        if self.factor == 14:
            raise KeyboardInterrupt
        note("<script>scaled</script>")
        return Number(number.value * self.factor)


CRASH, BUG, HANG = -1, -2, -3


class Misbehave(Estimator):
    """Pass a number on, unless it asks for trouble. A hang leaves the process's id in `signals`, and happens once."""

    signals: str = "."

    def estimate(self, number: Number) -> Number:
        print("chatter on standard output")
        if number.value == CRASH:
            os._exit(9)
        if number.value == BUG:
            raise RuntimeError("a bug")
        if number.value == HANG and not Path(self.signals, "hanging").exists():
            Path(self.signals, "id").write_text(str(os.getpid()))
            Path(self.signals, "id").replace(Path(self.signals, "hanging"))
            time.sleep(60)
        return number


class Slow(Estimator):
    """Add `error` after a wait, which is a second longer on a process's first call."""

    error: float = 0

    def estimate(self, number: Number) -> Number:
        time.sleep(0.02 + (self.error == 0 and not calls))
        calls.append(self.error)
        return Number(number.value + self.error)


class Threads(Evaluator):
    def evaluate(self, number: Number) -> dict[str, float]:
        import cv2
        import threadpoolctl
        import torch

        blas = max(each["num_threads"] for each in threadpoolctl.threadpool_info())
        return {"imgfw": thread_count(), "torch": torch.get_num_threads(), "opencv": cv2.getNumThreads(), "blas": blas}


class Dial(Scale):
    cacheable = False


class Count(Estimator):
    def estimate(self, number: Number) -> list[Number]:
        return [Number(each) for each in range(int(number.value))]


class Measure(Estimator):
    def estimate(self, word: Word) -> Number:
        return Number(len(word.text))


class Compare(Evaluator):
    def evaluate(self, estimate: Number, truth: Number) -> dict[str, float]:
        return {"gap": estimate.value - truth.value, "undefined": float("nan")}


@hookimpl
def imgfw_steps():
    kinds = (Read, Total, Spell, Scale, Misbehave, Slow, Threads, Dial, Count, Measure, Compare)
    return {f"toy.{kind.__name__.lower()}": kind for kind in kinds}


@hookimpl
def imgfw_step_started(name):
    notices.append(f"{name} started")


@hookimpl
def imgfw_step_finished(name):
    notices.append(f"{name} finished")
