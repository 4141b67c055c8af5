"""Simulated dual-pixel captures, for the plugin's tests and for those of the whole product."""

import shutil
from pathlib import Path

import numpy as np
import OpenEXR
import pytest

from imgfw_autofocus import Region, SimulateCamera, TakePair
from imgfw_autofocus.lens import DIOPTRES
from imgfw_autofocus.simulator.devices import Device
from imgfw_autofocus.simulator.rig import SimulatedRig
from imgfw_sdk import Image
from imgfw_sdk.textures import smooth_noise


@pytest.fixture(scope="session")
def shot():
    return TakePair().estimate(SimulateCamera(seed=8, size=(384, 256), electrons=3000).read())


@pytest.fixture(scope="session")
def target():
    """A rig before a flat target at some dioptres; by default a mottled one."""

    def make(dioptres, size=(384, 256), light=None, **settings):
        rng = np.random.default_rng(1)
        mottle = sum(smooth_noise(rng, max(size), cell) for cell in (3, 8, 24))[: size[1], : size[0]]
        light = 0.2 * np.exp(0.3 * mottle) if light is None else np.broadcast_to(light, mottle.shape)
        picture = np.array([light, np.full_like(mottle, dioptres)], np.float32)
        return SimulatedRig(**{"size": size, "electrons": 2000, "picture": picture, **settings})

    return make


@pytest.fixture(scope="session")
def dump():
    """Writes two views as a 14-bit sensor does."""

    def write(views, left="pair/l.png", right="pair/r.png"):
        for view, name in zip(views, (left, right), strict=True):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Image(np.uint16(np.rint(1024 + 15344 * np.asarray(view))), "linear").save(name)
        return Path(left).parent

    return write


@pytest.fixture(scope="session")
def sweeps(tmp_path_factory, target, dump):
    """Two portrait sweeps in the layout of Learning to Autofocus. The second one's depth is not sure."""
    root = tmp_path_factory.mktemp("data")
    camera = target(DIOPTRES[12], size=(256, 192), device=Device(curvature=0)).open()
    for position in range(49):
        camera.move(position)
        names = (root / f"raw_up_{side}_pd/a/{position}/result_up_pd_{side}_center.png" for side in ("left", "right"))
        dump(camera.look(Region(0, 0, 256, 192)).swapaxes(1, 2), *names)
    for side in ("left", "right"):
        shutil.copytree(root / f"raw_up_{side}_pd/a", root / f"raw_up_{side}_pd/b")
    for scene, value, confidence in (("a", 121, 1), ("b", 0, 0.5)):  # 121 is 0.380 m, which position 12 focuses.
        for kind in ("depth", "conf"):
            (root / f"merged_{kind}" / scene).mkdir(parents=True)
        Image(np.full((64, 48), value, np.uint8)).save(root / f"merged_depth/{scene}/result_merged_depth_center.png")
        exr = OpenEXR.File({"type": OpenEXR.scanlineimage}, {"R": np.full((64, 48), confidence, np.float32)})
        exr.write(str(root / f"merged_conf/{scene}/result_merged_conf_center.exr"))
    return root
