"""Whatever a pipeline file holds, it runs rightly inside its output folder or gets a message that names it."""

import copy
import json
import math
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

import imgfw
from imgfw import InputError

shared_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)

WORDS = ["use", "with", "from", "path", "number", "factor", "read", "first", "read.word", "toy.total", "$input"]
PIECES = ["a", "B", ".", "..", "/", "\\", "{n}", ".txt", "~", " ", "C:", "*", "[", "\0", "\ud800", "é", "nul"]
texts = st.sampled_from(WORDS) | st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=4,
)


@pytest.fixture
def sound_text(run_toy):
    run_toy(output=None)
    return Path("p.yaml").read_text()


def passes_or_is_named(text, registry):
    Path("p.yaml").write_text(text)
    try:
        imgfw.check("p.yaml", registry=registry)
    except InputError as error:
        assert str(error).startswith("p.yaml")


@shared_folder
@given(st.integers(0, 230), st.integers(0, 6), st.text(" \n:{}[]-&*!.$'\"#?|>a1<%\\,", max_size=4))
def test_a_mistyped_file(sound_text, registry, start, length, typed):
    passes_or_is_named(sound_text[:start] + typed + sound_text[start + length :], registry)


def places(value):
    for key, inner in value.items():
        yield value, key
        yield from places(inner) if isinstance(inner, dict) else ()


@shared_folder
@given(st.integers(0, 17), st.none() | texts, values)
def test_any_key_or_value_in_any_place(sound_text, registry, place, new_key, value):
    pipeline = YAML(typ="safe").load(sound_text)
    holder, key = list(places(pipeline))[place]
    if new_key is None:
        holder[key] = copy.deepcopy(value)
    else:
        holder[new_key] = holder.pop(key)
    passes_or_is_named(json.dumps(pipeline), registry)


@shared_folder
@given(st.lists(st.tuples(texts, st.sampled_from([".txt", "/"])).map("".join), min_size=1, max_size=2))
def test_any_name_to_save_under(sound_text, registry, names):
    pipeline = YAML(typ="safe").load(sound_text)
    pipeline["steps"]["count"] = {"use": "toy.count", "from": {"number": "read.number"}}
    pipeline["save"] = {name: "count" if "{n}" in name else "second" for name in names}
    Path("p.yaml").write_text(json.dumps(pipeline))
    shutil.rmtree("a", ignore_errors=True)
    try:
        files = imgfw.run("p.yaml", output="a/b/out", cache=False, registry=registry).files
    except InputError as error:
        assert str(error).startswith("p.yaml:1: cannot save")
        files = []
    else:
        assert len(files) == 2 + sum(3 if "{n}" in name else 1 for name in pipeline["save"])
    assert {each for each in Path().rglob("*") if each.is_file()} == {Path("p.yaml"), Path("number.txt"), *files}
    assert all(each.resolve().is_relative_to(Path("a/b/out").resolve()) for each in files)


@shared_folder
@given(st.lists(st.integers(0, 6), min_size=6, max_size=6), st.permutations(range(7)))
def test_steps_in_any_order_run_after_their_sources_unless_they_form_a_cycle(sound_text, registry, sources, order):
    steps = [{"use": "toy.read", "with": {"path": "number.txt"}}]
    steps += [
        {"use": "toy.scale", "with": {"factor": n + 1}, "from": {"number": f"s{source}.number"}}
        for n, source in enumerate(sources, 1)
    ]
    Path("p.yaml").write_text(json.dumps({"steps": {f"s{n}": steps[n] for n in order}, "save": {"r.txt": "s6"}}))

    def product(n, length=0):
        return math.inf if length > 6 else (n + 1) * product(sources[n - 1], length + 1) if n else 3

    expected = list(map(product, range(7)))
    if math.inf in expected:
        with pytest.raises(InputError, match="wait for each other"):
            imgfw.check("p.yaml", registry=registry)
    else:
        result = imgfw.run("p.yaml", registry=registry)
        assert [result[f"s{n}.number"].value for n in range(7)] == expected
