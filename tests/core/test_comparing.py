import csv
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import imgfw
from imgfw.batch.naming import variant_names
from imgfw.batch.plot import plot_of
from imgfw.batch.results import Row, Standing, compared


def test_variants_are_timed_warm_and_uncached_and_averaged_over_the_inputs(toy_inputs, imgfw_command):
    names = toy_inputs({"a.txt": 1, "b.txt": 3})
    imgfw.run("b.yaml", "a.txt", "out/a/first.error=0", set={"first.use": "toy.slow", "first.error": 1})
    result = imgfw_command("run", "b.yaml", *names, "--set", "first.use=toy.slow", "--vary", "first.error=0, 1")
    assert result.exit_code == 0
    table = list(csv.DictReader(Path("out/comparison.csv").read_text().splitlines()))
    # The gap is 2 (n + error) - n.
    assert [(row["first.error"], row["scenes"], row["score.gap"]) for row in table] == [
        ("0", "2", "2.0"),
        ("1", "2", "4.0"),
    ]
    assert Path("out/b/first.error=1/result.txt").read_text() == "8.0"
    for record in Path("out").rglob("run.json"):
        assert "cached" not in record.read_text()
    # A cold first call would add half a second to the mean.
    assert 0.02 <= float(table[0]["seconds"]) < 0.5
    assert len(ElementTree.parse("out/comparison.svg").findall("*[@class='point']")) == 2
    assert [line.split()[::3] for line in result.stdout.splitlines()[:3]] == [
        ["first.error", "score.gap"],
        ["0", "2"],
        ["1", "4"],
    ]


def test_only_a_timed_result_is_reused_and_a_captures_keys_make_scenes(toy_inputs):
    vary = {"read.path": toy_inputs({"a.txt": 1, "b.txt": 3}), "second.factor": [2, 3]}
    imgfw.run("b.yaml", "a.txt", "out/read.path=a.txt,second.factor=2")
    first, second = (imgfw.run_batch("b.yaml", [], "out", vary=vary) for _ in range(2))
    assert [row.status for row in first.rows + second.rows] == ["done"] * 4 + ["unchanged"] * 4
    assert [(each.variant, each.scenes, each.figures) for each in second.comparison] == [
        ({"second.factor": 2}, 2, {"score.gap": 2}),
        ({"second.factor": 3}, 2, {"score.gap": 4}),
    ]


def test_no_variant_gains_by_failing_on_a_hard_scene():
    errors = {"good": {"easy": 1, "hard": 9}, "shy": {"easy": 2, "hard": None}, "broken": {"easy": None, "hard": None}}
    rows = [
        Row("", [scene], {"a.use": use}, Path(), "done", error and 1, {"error": error}, "")
        for use, scenes in errors.items()
        for scene, error in scenes.items()
    ]
    found = [(each.scenes, each.seconds, each.figures) for each in compared(rows, ["a.use"])]
    assert found == [(1, 1, {"error": 1}), (1, 1, {"error": 2}), (0, None, {})]


def test_a_variants_value_cannot_lead_out_of_its_folder():
    variants = [{"a.b": each} for each in ("../../x", "..\\..\\x", "C:/x", [5, 5])]
    assert variant_names(variants) == ["a.b=.._.._x", "a.b=.._.._x-2", "a.b=C_x", "a.b=_5,5"]


def test_time_is_plotted_on_a_logarithmic_axis():
    plot = plot_of([Standing({}, 1, seconds, {"f": value}) for seconds, value in ((0.1, 0), (1, 4), (10, 8))], "f")
    assert plot.points[2][0] == pytest.approx(0.5)  # The axis runs from 0.05 to 20.
    assert [y for _, y in plot.points.values()] == pytest.approx([0, 0.4, 0.8])  # And this one from 0 to 10.


@given(st.lists(st.tuples(st.floats(0, 1e5), st.floats(-(2.0**60), 2.0**60, width=32)), min_size=1, max_size=4))
def test_every_point_lies_inside_the_axes(spots):
    plot = plot_of([Standing({}, 1, seconds, {"f": value}) for seconds, value in spots], "f")
    assert all(0 < x < 1 and -1e-9 < y <= 1 for x, y in plot.points.values())
    assert 2 <= len(plot.figure_ticks) <= 8
