import unicodedata
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from imgfw_sdk import InputError
from imgfw_sdk.files.folders import without_extras
from imgfw_sdk.files.tables import read_table

COLUMNS = {"position": "position", "distance": "distance", "name": "file"}
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)


def table(text):
    Path("a.csv").write_bytes(text.encode())
    return read_table(Path("a.csv"), COLUMNS)


@in_one_folder
@given(
    values=st.lists(st.integers(-99999, 99999).map(lambda each: each / 100), min_size=1, max_size=5),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", (", ", ".")]),
    top=st.sampled_from(["", "\ufeff", "# mine\n", "Sweep 4 of the beetle\n\n", "sep=;\nRows;3\n"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \n"]),
    quote=st.sampled_from(["", '"']),
)
def test_a_table_gives_the_same_numbers_however_it_was_saved(values, marks, top, line_end, quote):
    separator, point = marks
    names = [f"é {index}.png" for index in range(len(values))]
    rows = [(name, str(value).replace(".", point)) for name, value in zip(names, values, strict=True)]
    lines = [separator.join(quote + cell + quote for cell in row) for row in [("File", "Position"), *rows[::-1]]]
    on_a_mac = [unicodedata.normalize("NFD", name) for name in names]
    assert table(top + line_end.join(lines)).for_frames(on_a_mac).numbers("position").tolist() == values


@in_one_folder
@given(st.lists(st.sampled_from([*'019.,;\t\n\n "#-e\0', "file", "position", "distance", "a.png", "mm", "inf"])))
def test_any_text_gives_finite_numbers_or_a_message(pieces):
    with suppress(InputError):
        found = table("".join(pieces))
        found = (found if found.headings else found.headed(position="", distance="")).for_frames(["a.png"])
        assert abs(found.numbers("position")[0]) < float("inf")
        assert len(found.lengths("distance")[0]) == 1


@pytest.mark.parametrize("foot", ["Total,3", "Grand Total:,3\nAverage,1.5", ",,\nSUM,3", "Total"])
def test_totals_at_the_foot_are_no_rows(foot):
    assert table(f"file,position\nmean,1\ntotal.png,2\n{foot}").numbers("position").tolist() == [1, 2]


def test_a_remark_after_the_numbers_does_not_make_a_total():
    assert table("position,remark\n1,min\n2,\n3,max").numbers("position").tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("distance\n25 cm\n60", "a.csv:3: this distance has no unit"),
        ("file,distance\na.png,0,25", "a.csv:2: has 3 values, but line 1 has 2 headings"),
        ("distance\n1,500\n2,500", "a.csv:2: .* may be thousands"),
        ("position\n1", 'no column "distance"'),
        ("1\n" * 5_000_001, "over 10 MB"),
    ],
    ids=range(5),
)
def test_what_is_unclear_is_refused_by_its_line(text, cause):
    with pytest.raises(InputError, match=cause):
        table(text).lengths("distance")


@pytest.mark.parametrize(
    ("names", "frames"),
    [
        ("a b CoinMask all_in_focus preview_small", "a b"),
        ("mask_1 mask_2 mask_3 mask mask_preview", "mask_1 mask_2 mask_3"),
        ("depth_1 depth_2", "depth_1 depth_2"),
        ("abnormal_1 length_2 gt", "abnormal_1 length_2"),
    ],
)
def test_masks_previews_and_results_are_not_frames(names, frames):
    assert [each.stem for each in without_extras([Path(f"{name}.png") for name in names.split()])] == frames.split()
