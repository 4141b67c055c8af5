"""A clip under four flickering lamps becomes a mesh, through two plugins and no glue code."""

import numpy as np
import pytest
import trimesh

import imgfw
from imgfw_flicker import SimulateClip
from imgfw_sdk import InputError
from real_data import ROOT

EXAMPLE = ROOT / "docs" / "examples" / "shape-from-flicker.yaml"


@pytest.mark.parametrize("changes", [{}, {"scene.seed": 3, "scene.steady_light": True}], ids=str)
def test_the_balls_come_out_round(changes):
    result = imgfw.run(EXAMPLE, output="out", set=changes)
    assert result["surface.lights"].names == ("light_1", "light_2", "light_3", "light_4")
    assert result["score.figures"]["mean_angle"] < 12  # Flat normals would be 45° off.
    # Seen from the camera, a ball's height over its rim is its radius times the z of its normal.
    inside = result["scene.mask"].values
    assert np.corrcoef(result["shape.height"].values[inside], result["scene.normals"].values[inside, 2])[0, 1] > 0.8
    assert len(trimesh.load("out/mesh.glb", force="mesh").vertices) == inside.sum()


def test_two_lamps_are_too_few_for_shape():
    SimulateClip(height=64).read().clip.save("frames")
    with pytest.raises(InputError, match="3 or more lamps that flicker; this clip has 2"):
        imgfw.run(EXAMPLE, set={"scene.use": "flicker.read", "scene.path": "frames"})
