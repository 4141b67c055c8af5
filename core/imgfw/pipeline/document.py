"""A pipeline file's contents, with the line that each part stands on."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq, TaggedScalar
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent

from imgfw.errors import InputError, nearest

Place: TypeAlias = tuple[str | int, ...]

MOST_BYTES = 250_000
MOST_VALUES = 50_000
DEEPEST = 30
MOST_ENTRIES = 500  # Of steps, and of files to save.
MOST_FAULTS = 30

_EMPTY_IF_BLANK = BeforeValidator(lambda value: {} if value is None else value)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class StepEntry(_Strict):
    """One step of a pipeline."""

    use: str = Field(description="The step's name, as in `imgfw list`.")
    parameters: Annotated[dict[str, Any], _EMPTY_IF_BLANK] = Field({}, alias="with")
    sources: Annotated[dict[str, str], _EMPTY_IF_BLANK] = Field({}, alias="from")


class SaveEntry(_Strict):
    """One output, with options for its format."""

    source: str = Field(alias="from")
    options: Annotated[dict[str, Any], _EMPTY_IF_BLANK] = Field({}, alias="with")


_LONG_FORM = BeforeValidator(
    lambda value: {"from": value} if isinstance(value, str) else value, json_schema_input_type=str | SaveEntry
)
_ONE_OR_MORE = BeforeValidator(
    lambda value: value if isinstance(value, list | None) else [value], json_schema_input_type=str | list[str] | None
)


class PipelineFile(_Strict):
    """An imgfw pipeline."""

    input: Annotated[list[str] | None, _ONE_OR_MORE] = Field(
        None, description="What $input stands for, unless a run gives another: a path, or the images of one capture."
    )
    steps: dict[str, StepEntry] = Field(min_length=1)
    save: Annotated[dict[str, Annotated[SaveEntry, _LONG_FORM]], _EMPTY_IF_BLANK] = {}


@dataclass(frozen=True)
class Source:
    """Where a pipeline came from. `label` is its name in messages."""

    label: str
    folder: Path
    lines: dict[Place, int]

    def at(self, place: Place) -> str:
        """FILE:LINE of `place`, or of the nearest part that holds it."""
        known = (place[:length] for length in range(len(place), 0, -1))
        return f"{self.label}:{next((self.lines[p] for p in known if p in self.lines), 1)}"


def complaints(error: ValidationError, noun: str, known: list[str]) -> Iterator[tuple[Place, str]]:
    """pydantic's findings as places and sentences about a `noun` ("key", "parameter")."""
    found = error.errors()
    misspelt = {each["loc"][:-1] for each in found if each["type"] == "extra_forbidden"}
    for each in found:
        place, given = each["loc"], repr(each["input"])[:60]
        names = [part for part in place if isinstance(part, str)] or [""]
        name = names[-1 if noun == "key" else 0]
        cause = each["msg"].removeprefix("Value error, ").rstrip(".")
        if each["type"] == "extra_forbidden":
            yield place, f'unknown {noun} "{place[-1]}". {nearest(place[-1], known)}'
        elif each["type"] == "tuple_type" or (each["type"] == "missing" and isinstance(place[-1], int)):
            yield place, f'"{name}" is {given}; write all its values in brackets, as in [1,2].'
        elif each["type"] in ("string_type", "path_type") and isinstance(each["input"], int | float | date):
            yield place, f'"{name}" reads as the number or date {each["input"]}; put it in quotes.'
        elif each["type"] == "float_parsing" and "," in given:
            yield place, f'"{name}" is {given}; write one number, with a decimal point.'
        elif each["type"] == "missing":
            if place[:-1] not in misspelt:
                yield place, f'the {noun} "{place[-1]}" is missing.'
        elif each["input"] is None:
            yield place, f'"{name}" has no value.'
        elif each["type"] in ("model_type", "dict_type"):
            yield place, f'"{name}" should hold "name: value" lines, not {given}.'
        else:
            yield place, f'"{name}" is {given}: {cause}.' if place else f"{cause}."


@dataclass
class _Extent:
    """The size of a part of a YAML text, were its aliases written out."""

    anchor: str | None = None
    values: int = 1
    characters: int = 0
    levels: int = 0


def _check_size(text: bytes | str, label: str) -> None:
    """Refuse a text as soon as it passes a limit. Nothing is built, so aliases and merges cannot blow up."""
    holders, anchored = [_Extent()], dict[str | None, _Extent]()
    for event in YAML().parse(text):
        part = _Extent(values=0)
        if isinstance(event, CollectionStartEvent):
            holders.append(_Extent(event.anchor, levels=1))
            anchored[event.anchor] = _Extent(levels=DEEPEST)  # Until it ends, an alias of it holds itself.
        elif isinstance(event, CollectionEndEvent):
            part = holders.pop()
            anchored[part.anchor] = part
        elif isinstance(event, ScalarEvent):
            part = anchored[event.anchor] = _Extent(characters=len(event.value))
        elif isinstance(event, AliasEvent):
            part = anchored.get(event.anchor, part)
        holder = holders[-1]
        holder.values += part.values
        holder.characters += part.characters
        holder.levels = max(holder.levels, part.levels + 1)
        for size, most, unit in (
            (len(holders) - 1 + part.levels, DEEPEST, "levels deep"),
            (holder.values, MOST_VALUES, "values"),
            (holder.characters, MOST_BYTES, "characters"),
        ):
            if size > most:
                raise InputError(
                    f"{label}:{event.start_mark.line + 1}: over {most:,} {unit}, counting aliases in full."
                )


def _plain(node: Any, place: Place, source: Source) -> Any:
    """Ordinary Python values from ruamel's, with their lines noted in `source`."""
    if isinstance(node, TaggedScalar | CommentedMap | CommentedSeq) and node.tag.value:
        raise InputError(f"{source.at(place)}: a pipeline is plain data; remove the tag {node.tag.value}.")
    if isinstance(node, CommentedMap):
        for key, (line, *_) in (node.lc.data or {}).items():
            source.lines[*place, str(key)] = line + 1
        return {str(key): _plain(value, (*place, str(key)), source) for key, value in node.items()}
    if isinstance(node, list):
        return [_plain(value, (*place, index), source) for index, value in enumerate(node)]
    return node


def parse_yaml(text: bytes | str, source: Source) -> Any:
    """The values in a YAML text."""
    try:
        _check_size(text, source.label)
        return _plain(YAML().load(text), (), source)
    except MarkedYAMLError as error:
        # An unclosed bracket or quote is noticed lines after its cause.
        unclosed = error.context_mark and any(word in error.context for word in ("flow", "quoted", "simple key"))
        mark = error.context_mark if unclosed else error.problem_mark
        cause = " ".join(str(error.problem).split())
        if "'\\t'" in cause:
            cause = "it has a tab; indent with spaces"
        elif "'`'" in cause:
            cause = "remove the ``` lines that were copied with it"
        elif "escape" in cause:
            cause = "a backslash in double quotes starts an escape; put a Windows path in single quotes"
        elif isinstance(text, bytes) and "\xa0".encode() in text:
            cause += "; the file has no-break spaces, as from a web page, which must be plain ones"
        raise InputError(f"{source.label}:{mark.line + 1}: not valid YAML: {cause}.") from error
    except InputError:
        raise
    except (YAMLError, ValueError, TypeError, LookupError, OverflowError, AssertionError) as error:
        raise InputError(f"{source.label}: not valid YAML in UTF-8: {' '.join(str(error).split())}.") from error


def read_pipeline(path: Path, label: str) -> tuple[PipelineFile, Source]:
    """A file that has the form of a pipeline. Its names and values are not yet checked."""
    source = Source(label, path.parent, {})
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{label}: over {MOST_BYTES:,} bytes, too large for a pipeline.")
    values = parse_yaml(path.read_bytes(), source)
    if not isinstance(values, dict):
        raise InputError(f'{label}:1: not a pipeline. One has "steps:" and "save:" at the top level.')
    for key, entries in values.items():
        if isinstance(entries, dict) and len(entries) > MOST_ENTRIES:
            raise InputError(f'{source.at((key,))}: over {MOST_ENTRIES} entries under "{key}".')
    try:
        return PipelineFile.model_validate(values), source
    except ValidationError as error:
        found = complaints(error, "key", ["input", "steps", "save", "use", "with", "from"])
        raise InputError(
            "\n".join(f"{source.at(place)}: {text}" for place, text in islice(found, MOST_FAULTS))
        ) from error
