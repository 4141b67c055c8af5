"""Every SDK type, with any contents, passes the kit and comes back from its files."""

import inspect
import tempfile
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import imgfw_sdk as sdk
from imgfw_sdk.testing import check_data

SIDES = st.tuples(st.integers(1, 6), st.integers(1, 6))
VALUES = st.floats(-1e6, 1e6, width=32) | st.sampled_from([np.nan, np.inf, -np.inf])
MAPS = arrays(np.float32, SIDES, elements=VALUES)
PIXELS = st.tuples(st.integers(1, 6), st.integers(1, 6), st.sampled_from([1, 3]))
VECTORS = arrays(np.float32, SIDES.map(lambda sides: (*sides, 3)), elements=st.integers(-9, 9))
quick = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)


@st.composite
def frames(draw, count=2):
    dtype = draw(st.sampled_from([np.uint8, np.uint16, np.float32]))
    stack = draw(arrays(dtype, (count, *draw(PIXELS)), elements=VALUES if dtype is np.float32 else None))
    return sdk.ArrayFrames(stack, "srgb" if dtype is np.uint8 else "linear")


@st.composite
def clouds(draw):
    shape = draw(st.integers(1, 9)), 3
    points = draw(arrays(np.float32, shape, elements=st.floats(-99, 99, width=32)))
    return sdk.PointCloud(points, draw(arrays(np.uint8, shape)))


SINGLE_MAPS = sdk.Map, sdk.Disparity, sdk.Depth, sdk.Confidence, sdk.ErrorMap
CAPTURES = {
    sdk.LightField: st.builds(sdk.LightField, frames(), st.just(((0, 0), (1, 0)))),
    **{kind: frames().map(kind) for kind in (sdk.LitImages, sdk.FocusStack, sdk.Clip, sdk.DualPixelPair)},
}
TYPES = {
    **{kind: MAPS.map(kind) for kind in SINGLE_MAPS},
    **CAPTURES,
    sdk.Image: frames(1).map(lambda each: each.image(0)),
    sdk.Mask: arrays(bool, SIDES).map(sdk.Mask),
    sdk.Normals: VECTORS.map(sdk.Normals),
    sdk.PointCloud: clouds(),
    sdk.Chart: MAPS.map(
        lambda rows: sdk.Chart(np.arange(rows.shape[1]), dict(zip("abcdef", rows, strict=False)), "x", "")
    ),
    sdk.Camera: st.builds(sdk.Camera, st.floats(1, 1e4), SIDES),
}


def test_no_type_is_left_out():
    assert {each for _, each in inspect.getmembers(sdk, inspect.isclass) if sdk.Data in each.__mro__[1:]} == set(TYPES)


@quick
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", TYPES)
@given(st.data())
def test_a_type_passes_the_kit(kind, data):
    check_data(data.draw(TYPES[kind]))


@quick
@pytest.mark.parametrize("kind", [*SINGLE_MAPS, sdk.Mask, sdk.Normals])
@given(st.data())
def test_a_map_comes_back_from_each_format_that_holds_its_values(kind, data):
    saved = data.draw(TYPES[kind])
    for extension in sorted(set(kind.formats) - ({".png"} if kind in SINGLE_MAPS else set())):
        saved.save(name := f"é 图{extension.upper()}")
        np.testing.assert_allclose(kind.read(name).values, saved.values, 0, 1e-4 if kind is sdk.Normals else 0)


@quick
@pytest.mark.parametrize("kind", CAPTURES)
@given(st.data())
def test_a_captures_frames_come_back_exactly(kind, data):
    saved, folder = data.draw(CAPTURES[kind]), Path(tempfile.mkdtemp(dir="."))
    saved.save(folder)
    loaded = sdk.FileFrames(sdk.image_files(folder))
    np.testing.assert_array_equal(list(loaded), list(saved.frames), strict=True)
    assert loaded.encoding == saved.frames.encoding


@quick
@given(clouds())
def test_a_point_cloud_comes_back_in_another_program(cloud):
    cloud.save("a.ply")
    loaded = trimesh.load("a.ply", process=False)
    np.testing.assert_array_equal(
        np.hstack([loaded.vertices, loaded.colors[:, :3]]), np.hstack([cloud.points, cloud.colours])
    )
