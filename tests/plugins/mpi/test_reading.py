from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL.ExifTags import IFD, Base
from PIL.Image import Exif

from imgfw_mpi import Alignment, Planes, ReadStack
from imgfw_mpi.lens_settings import focus_of
from imgfw_sdk import ArrayFrames, FocusStack, Image, InputError
from imgfw_sdk.testing import check_data

in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)


def frames(*names, tags=({},) * 4):
    for name, own in zip(names or ("a 1.jpg", "a 2.jpg", "a 10.jpg"), tags, strict=False):
        exif = Exif()
        exif[IFD.Exif] = own
        Image(np.zeros((4, 4, 3), np.uint8), exif=exif.tobytes() if own else None).save(name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("distances_m.txt", "0.25\n0.5\ninf\n"),
        ("Focus_Distance_mm.TXT", "\ufeff# mine\r\n250\r\n\r\n500\r\nInfinity"),
        ("distances.txt", "Stack 4 of the beetle\n25 cm\n0,5 m\ninf"),
        ("settings.csv", "iso,focus (1/m),file,remark\n100,4,a 1.jpg,ok\n100,2,a 2.jpg,\n100,0,a 10.jpg,too dark"),
        ("distances_µm.txt", "250000\n500000\ninf"),
        ("distances_cm.txt", "Distance\n25\n50\ninf"),
        ("distances_m.txt", "a 1.jpg 0,25\na 2.jpg 0,5\na 10.jpg inf"),
        ("distances_m.txt", "Distances for the beetle, Tuesday\n1 0.25\n2 0.5\n3 inf"),
        ("settings.csv", "Frames,3\nfile,distance\n,(cm)\na 1.jpg,25\na 2.jpg,50\na 10.jpg,inf"),
        ("dioptres.txt", "4\n2,0\n0"),
        ("settings.csv", 'File,Distance (m)\n"a 10.jpg",inf\n"a 1.jpg",0.25\nC:\\x\\A 2.JPG,0.5\n,\n'),
        ("settings.csv", "Beetle;;\nframe;f-number;distance [cm]\n1;f/2,8;25,0\n2;4;50\n3;4;inf"),
        ("settings.tsv", "name\tdioptres\na 1\t4\na 2\t2\na 10\t0"),
        ("settings.txt", "file distance_m f_number\na 1.jpg 0.25 2.8\na 2.jpg 0.5 4\na 10.jpg inf 4"),
    ],
)
def test_a_list_as_people_save_it_gives_each_frame_its_focus(name, text):
    frames()
    Path(name).write_bytes(text.encode())
    Path("focal_length.txt").write_text("0.2")
    stack = ReadStack(path=".").read()
    assert (stack.focus.tolist(), stack.focus_unit) == ([4, 2, 0], "1/m")
    assert stack.f_numbers is None or stack.f_numbers.tolist() == [2.8, 4, 4]


def test_distances_with_no_unit_are_relative():
    frames()
    Path("focus_distance.txt").write_text("10\n20\n40")
    stack = ReadStack(path=".").read()
    assert (stack.focus.tolist(), stack.focus_unit) == ([0.1, 0.05, 0.025], "relative")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1\n2", "2 rows cannot be matched to the 3 frames"),
        ("1\nfar\n3", ':2: "far" is not a number'),
        ("900\n1,200\n1,500", "thousands or a decimal"),
        ("900\n1.200\n1.500", "thousands or a decimal"),
        ("a 2.jpg 1\na 1.jpg 2\nb.jpg 3", "no row for a 10.jpg"),
        ("0.3 2.8\n0.5 4\n0.9 8", "Name them above"),
        ("1\n-2\n3", "not positive"),
    ],
)
def test_a_list_that_is_wrong_or_unclear_is_refused_by_its_cause(text, cause):
    frames()
    Path("distance_mm.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        ReadStack(path=".").read()


def test_exif_gives_settings_and_parameters_overrule_it():
    frames(tags=[{Base.FNumber: 5.6, Base.SubjectDistance: each} for each in (0.25, 0.5, 1.0)])
    stack = ReadStack(path=".").read()
    assert (stack.focus.tolist(), stack.f_numbers.tolist()) == ([4, 2, 1], [5.6] * 3)
    stack = ReadStack(path=".", distances_m="1, 2, 4", f_numbers=8).read()
    assert (stack.focus.tolist(), stack.f_numbers.tolist()) == ([1, 0.5, 0.25], [8] * 3)


def test_distances_that_the_camera_rounded_are_not_believed():
    frames(tags=[{Base.SubjectDistance: each} for each in (0.3, 0.3, 0.4)])
    assert ReadStack(path=".").read().focus is None


@pytest.mark.parametrize(("names", "expected"), [("f1.8 F16 f8", [1.8, 8, 16]), ("f1 f2 f3", None)])
def test_f_numbers_are_read_from_names_that_do_not_just_count(names, expected):
    frames(*(f"{name}.jpg" for name in names.split()))
    np.testing.assert_array_equal(ReadStack(path=".").read().f_numbers, expected)


@pytest.mark.parametrize(
    ("f_numbers", "focus"),
    [([2, 8, 2, 8], [0, 0, 1, 1]), ([2, 4, 8, 16], [0] * 4), ([3.2, 3.5, 4, 4.5], [0, 1 / 3, 2 / 3, 1])],
)
def test_a_grid_of_apertures_is_told_from_an_f_number_that_creeps(f_numbers, focus):
    np.testing.assert_allclose(
        focus_of(FocusStack(ArrayFrames(np.zeros((4, 1, 1))), f_numbers=np.array(f_numbers))), focus
    )


def test_an_earlier_result_in_the_folder_is_not_a_frame():
    frames("1.jpg", "2.jpg", "3.jpg", "all_in_focus.jpg")
    assert len(ReadStack(path=".").read().frames) == 3


@pytest.mark.parametrize(
    "text", ["Shot on Tuesday, with the flash.", "file,iso\na 1.jpg,100\na 2.jpg,100\na 10.jpg,200"]
)
def test_notes_that_hold_no_lens_settings_are_passed_over(text, caplog):
    frames()
    Path("settings.txt").write_text(text)
    assert ReadStack(path=".").read().focus is None
    assert "Passed over settings.txt" in caplog.text


@pytest.mark.parametrize("unit", ["1/m", "relative"])
def test_a_saved_stack_keeps_its_settings(unit):
    FocusStack(ArrayFrames(np.zeros((3, 2, 2), np.uint8)), np.array([0, 1.125, 100]), unit, np.array([2, 2.8, 4])).save(
        "in"
    )
    stack = ReadStack(path="in").read()
    assert (stack.focus.tolist(), stack.focus_unit, stack.f_numbers.tolist()) == ([0, 1.125, 100], unit, [2, 2.8, 4])


@in_one_folder
@given(
    arrays(st.sampled_from([np.uint8, np.uint16]), st.tuples(st.just(2), *[st.integers(1, 5)] * 2, st.just(4))),
    st.lists(st.floats(-1e3, 1e3), min_size=2, max_size=2),
    st.sampled_from(["1/m", "px", "relative"]),
)
def test_any_planes_come_back_from_their_folder(layers, positions, unit):
    check_data(Planes(layers, np.sort(positions), unit, 1.5, 2.8))


@in_one_folder
@given(st.lists(st.text(), min_size=2, max_size=2), arrays(float, (2, 4, 3), elements=st.floats(0.1, 1e3)))
def test_any_alignment_comes_back_from_its_file(names, values):
    check_data(Alignment(tuple(names), names[1], (0, 1, 2, 3), values[:, :2], values[:, 2], values[:, 3]))


def test_a_file_from_a_later_version_says_so():
    Path("a.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match=r"^a.json: format 99 is from a later imgfw"):
        Alignment.read("a.json")
