"""A plugin on numbers in text files, so that the core is tested with no imaging."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from imgfw_sdk import Capture, Data, Estimator, Evaluator, InputError, Panel, hookimpl, note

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
    return {f"toy.{kind.__name__.lower()}": kind for kind in (Read, Scale, Dial, Count, Measure, Compare)}


@hookimpl
def imgfw_step_started(name):
    notices.append(f"{name} started")


@hookimpl
def imgfw_step_finished(name):
    notices.append(f"{name} finished")
