import shutil

import pytest
from click.testing import CliRunner
from hypothesis import settings
from playwright.sync_api import sync_playwright

from imgfw.cli import main
from imgfw_lightfield import SimulateLightField
from imgfw_sdk import ArrayFrames, LightField
from real_data import DATA

pytest_plugins = ["dual_pixel_fixtures"]

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _private_folders(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("IMGFW_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def imgfw_command():
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def real_capture():
    def find(name):
        if not (DATA / name).exists():
            pytest.skip("the real captures are absent")
        return DATA / name

    return find


@pytest.fixture(scope="session")
def scene():
    return SimulateLightField(seed=9, size=96, span=(-1.5, 1.5), objects=3).read()


@pytest.fixture(scope="session")
def light_field(scene):
    """The scene's views, rendered once."""
    return LightField(ArrayFrames(list(scene.light_field.frames)), scene.light_field.offsets)


@pytest.fixture
def views(tmp_path, scene, light_field):
    """The scene as a benchmark folder named `views` in the working directory."""
    folder = tmp_path / "views"
    folder.mkdir()
    for index in range(81):
        light_field.frames.image(index).save(folder / f"input_Cam{index:03}.png")
    scene.truth.save(folder / "gt_disp_lowres.pfm")
    scene.true_depth.save(folder / "gt_depth_lowres.pfm")
    (folder / "parameters.cfg").write_text(
        f"[intrinsics]\nfocal_length_mm = {scene.camera.focal_length_px}\nsensor_size_mm = 96\n\n"
        f"[extrinsics]\nbaseline_mm = {1000 * scene.camera.baseline_m}\nfocus_distance_m = 2.0\n"
    )
    return folder


@pytest.fixture
def page():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the path")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
