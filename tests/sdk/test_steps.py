import numpy as np
import pytest
import trimesh

from imgfw_sdk import Camera, Confidence, Depth, Disparity, Image, InputError, Mask, Normals
from imgfw_sdk.steps import DepthFromDisparity, PointsFromDepth, ScoreDepth, ScoreDisparity, ScoreNormals

CAMERA = Camera(focal_length_px=100, centre_px=(0.5, 0.5), baseline_m=0.1, focus_distance_m=2)


def test_depth_follows_from_disparity_and_ends_at_infinity():
    depth = DepthFromDisparity().estimate(Disparity(np.array([[0, 5, -2.5, -6]])), CAMERA)
    np.testing.assert_allclose(depth.values, [[2, 1, 4, np.nan]], rtol=1e-6)


def test_relative_disparity_gives_no_metric_depth():
    with pytest.raises(InputError, match="relative"):
        DepthFromDisparity().estimate(Disparity(np.ones((2, 2)), "relative"), CAMERA)


def test_another_program_reads_the_point_cloud_with_y_up_and_doubtful_points_left_out():
    depth, colours = Depth(np.array([[2, np.nan], [9, 4]])), np.arange(12, dtype=np.uint8).reshape(2, 2, 3)
    confidence = Confidence(np.array([[1, 1], [0.2, 1]]))
    PointsFromDepth(least_confidence=0.5).estimate(depth, CAMERA, Image(colours), confidence).save("a.ply")
    cloud = trimesh.load("a.ply")
    np.testing.assert_allclose(cloud.vertices, [[-0.01, 0.01, -2], [0.02, -0.02, -4]], rtol=1e-6)
    assert cloud.colors[:, :3].tolist() == [[0, 1, 2], [9, 10, 11]]


def test_the_benchmarks_scores_by_hand():
    estimate = np.full((32, 32), 50.0)  # Only the middle 2×2 is inside the border.
    estimate[15:17, 15:17] = [[0, 0.02], [-0.05, 0.1]]
    figures = ScoreDisparity().evaluate(Disparity(estimate), Disparity(np.zeros((32, 32)))).figures
    assert figures == pytest.approx({"badpix_0.07": 25, "badpix_0.03": 50, "badpix_0.01": 75, "mse": 0.3225, "q25": 2})


def test_a_missing_estimate_is_bad_but_missing_truth_and_masked_pixels_do_not_count():
    estimate, truth = Disparity(np.array([[np.nan, 0, 7, 7]])), Disparity(np.array([[0, 0, np.nan, 0]]))
    figures = ScoreDisparity(border=0).evaluate(estimate, truth, Mask(np.array([[True, True, True, False]]))).figures
    assert (figures["badpix_0.07"], figures["missing_percent"]) == (50, 50)


def test_depth_scores_by_hand():
    figures = ScoreDepth().evaluate(Depth(np.array([[4, 6, 1]])), Depth(np.array([[1, 2, 0]]))).figures
    assert figures == pytest.approx({"mae_m": 3.5, "rmse_m": 12.5**0.5, "relative_error": 2.5})


def test_maps_of_different_sizes_are_refused():
    with pytest.raises(InputError, match="the estimate is 3×2, the truth is 2×2"):
        ScoreDisparity().evaluate(Disparity(np.ones((2, 3))), Disparity(np.ones((2, 2))))


@pytest.mark.parametrize("name", ["a.pfm", "a.tif", "a.npy"])
def test_a_map_comes_back_exactly(name):
    saved = Disparity(np.array([[0.1, np.nan, -3]]))
    saved.save(name)
    np.testing.assert_array_equal(Disparity.read(name).values, saved.values)


def test_a_normal_that_points_up_is_green():
    Normals(np.array([[[0, 1, 0]]], np.float32)).save("a.png")
    assert Image.read("a.png").pixels.ravel().tolist() == [32768, 65535, 32768]


@pytest.mark.parametrize(("convention", "green"), [("opengl", 52428), ("directx", 13107)])
def test_a_normal_map_comes_back_in_either_convention_with_its_gaps(convention, green):
    saved = Normals(np.array([[[0, 3, 4], [0, 0, 0]]]))
    saved.save("a.png", convention=convention)
    assert Image.read("a.png").pixels[0, 0, 1] == green
    np.testing.assert_allclose(Normals.read("a.png", convention).values, [[[0, 0.6, 0.8], [np.nan] * 3]], atol=1e-4)


def test_angles_by_hand():
    estimate, truth = Normals(np.array([[[0, 0, 1], [1, 0, 1], [0, 0, 0]]])), Normals(np.full((1, 3, 3), (0, 0, 1)))
    figures = ScoreNormals().evaluate(estimate, truth).figures
    assert figures == pytest.approx({"mean_angle": 45, "median_angle": 45, "missing_percent": 100 / 3})
