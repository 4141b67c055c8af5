import numpy as np
import pytest
import trimesh

from imgfw_photometric import IntegrateNormals, ScoreHeight, integration
from imgfw_photometric.types import Height
from imgfw_sdk import Camera, Depth, Image, Normals


def normals_of(heights):
    down, right = np.gradient(heights)
    return Normals(np.dstack([-right, down, np.ones_like(down)]))


def spread(errors):
    return np.nanmean(np.abs(errors - np.nanmedian(errors)))


@pytest.mark.parametrize("most_pixels", [100_000, 1500])
def test_a_slope_with_fine_ripples_comes_back_at_any_working_size(monkeypatch, most_pixels):
    monkeypatch.setattr(integration, "MOST_PIXELS", most_pixels)
    y, x = np.indices((90, 121))
    heights = 0.3 * x - 0.1 * y + 5 * np.sin(y / 15) + 0.5 * np.sin(x / 2)
    found = IntegrateNormals(pixel_size_mm=0.1).estimate(normals_of(heights)).height
    assert found.unit == "mm"
    assert spread(found.values - 0.1 * heights) < 0.01  # The ripples alone would be 0.03.


def test_a_step_in_depth_stays_a_step():
    y, x = np.indices((60, 60))
    on_ramp = (abs(y - 30) < 12) & (x > 20)
    heights = IntegrateNormals().estimate(Normals(np.where(on_ramp[..., None], (-1, 0, 1), (0, 0, 1)))).height.values
    assert spread(heights - on_ramp * (x - 20.5)) < 0.5  # Least squares, which smooths the step, is off by 5.


def test_a_slanted_plane_is_flat_in_perspective():
    normal, camera = np.array([0.5, 0.3, 0.8124]), Camera(60, (20, 35), pixel_aspect=1.1)
    albedo = Image(np.ones((50, 50, 3), np.float32), "linear")
    mesh = IntegrateNormals().estimate(Normals(np.full((50, 50, 3), normal)), albedo, camera=camera).mesh
    assert np.ptp(mesh.vertices @ normal) < 0.05


def test_the_mesh_opens_facing_the_camera_in_metres_with_its_texture_upright():
    albedo = np.full((80, 100, 3), 0.1, np.float32)
    albedo[:40, :, 0] = 1
    step = IntegrateNormals(pixel_size_mm=2, most_vertices=2000)
    step.estimate(normals_of(np.zeros((80, 100))), Image(albedo, "linear")).mesh.save("a.glb")
    mesh = trimesh.load("a.glb", force="mesh")
    assert len(mesh.vertices) == 2000
    assert mesh.extents == pytest.approx([0.196, 0.156, 0], abs=1e-6)
    assert (mesh.face_normals[:, 2] > 0.99).all()
    red = trimesh.visual.uv_to_color(mesh.visual.uv, mesh.visual.material.baseColorTexture)[:, 0]
    assert red[mesh.vertices[:, 1] > 0.01].min() > red[mesh.vertices[:, 1] < -0.01].max()


def test_lone_pixels_and_separate_parts_have_heights():
    normals = np.zeros((9, 9, 3))
    normals[0, 0] = normals[4:, 4:] = (0.1, 0, 1)
    heights = IntegrateNormals().estimate(Normals(normals)).height.values
    np.testing.assert_array_equal(np.isfinite(heights), normals[..., 2] > 0)


def test_heights_are_scored_after_a_scale_and_an_offset_but_not_a_flip():
    depth = np.array([[1.0, 2, 3, 4]])
    assert ScoreHeight().evaluate(Height(7 - 3 * depth), Depth(depth)).figures["mae"] == pytest.approx(0, abs=1e-6)
    assert ScoreHeight().evaluate(Height(depth), Depth(depth)).figures["mae"] == pytest.approx(1)
