import csv
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from playwright.sync_api import sync_playwright

import imgfw
from imgfw_flicker.types import Video
from imgfw_sdk import ArrayFrames, Clip, Image
from imgfw_sdk.transfer import linear_to_srgb
from real_data import ROOT


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_a_folder_of_frames_gives_the_files_that_rebuild_it(simulated):
    clip, truth = simulated(height=192, lamps=2)
    clip.save("frames")
    imgfw.run("flicker.separate", "frames", "out", set={"scene.rate": 2500})
    lights = np.stack([Image.read(f"out/light_{n}.tif").pixels for n in (1, 2)])
    seventh = rows("out/profiles.csv")[6]
    rebuilt = np.tensordot([float(seventh[f"light_{n}"]) for n in (1, 2)], lights, 1)
    assert (rebuilt - clip.frames.image(6).linear()).std() < 0.006  # Photon noise at a third of white.
    reds = sorted(float(row["red"]) for row in rows("out/colours.csv") if row["kind"] == "absolute")
    assert reds == pytest.approx(np.sort(truth.colours[:, 0]) / 3, abs=0.005)
    percents = sorted(float(row["percent_flicker"]) for row in rows("out/flicker.csv") if row["hertz"] == "100")
    assert percents == pytest.approx(
        np.sort(100 * np.ptp(truth.profiles, axis=0) / (truth.profiles.max(0) + truth.profiles.min(0))), abs=0.3
    )
    assert all(Path(f"out/{name}.tif").exists() for name in ("reflectance", "diffuse_2", "specular_2", "balanced"))


def test_a_grey_stack_in_one_tiff_gives_lights_but_no_colours(simulated):
    tifffile.imwrite("stack.tif", np.array(list(simulated(fill=0)[0].frames))[..., 1])
    result = imgfw.run("flicker.separate", "stack.tif", "out")
    assert sorted(each.name for each in Path("out").glob("*.tif")) == ["light_1.tif", "light_2.tif", "relit.tif"]
    assert "grey" in result.steps["parts"].notes[0]


def test_steadied_frames_are_saved_as_they_came(simulated):
    simulated(rate=1000)[0].save("frames")
    imgfw.run("flicker.steady", "frames", "out")
    frames = [Image.read(each) for each in sorted(Path("out/steady").iterdir())]
    assert [(each.pixels.dtype, each.encoding) for each in frames] == [(np.uint16, "linear")] * 25
    means = [each.linear().mean((0, 1)) for each in frames]
    assert (np.std(means, 0) / np.mean(means, 0)).max() < 0.015


def test_a_refusal_is_one_message_and_leaves_no_files(simulated, imgfw_command):
    Clip(ArrayFrames(list(simulated(percent_flicker=0)[0].frames), "linear")).save("frames")
    done = imgfw_command("run", "flicker.separate", "frames")
    assert (done.exit_code, done.output[:11]) == (2, "No flicker:")
    assert not Path("out").exists()


def test_the_manuals_commands_run(simulated, imgfw_command):
    Video(simulated(bits=8, encoding="srgb")[0].frames).save("clip.mp4", quality=10)
    blocks = re.findall("```sh\n(.*?)```", (ROOT / "docs" / "flicker.md").read_text("utf-8"), re.DOTALL)
    assert blocks
    for line in "".join(blocks).splitlines():
        assert imgfw_command(*shlex.split(line, comments=True)[1:]).exit_code == 0, line


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the path")
def test_the_reports_sliders_mix_the_lamps():
    result = imgfw.run("flicker.demo", output="out", set={"scene.height": 144, "scene.width": 144, "scene.frames": 25})
    lights, colours = np.stack([each.pixels for each in result["lamps.lights"]]), result["parts.colours"].values
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(Path("out/report.html").absolute().as_uri())

        def assert_shows(light):
            codes = page.locator("canvas").evaluate("c => c.getContext('2d').getImageData(0, 0, 144, 144).data.join()")
            shown = np.array(codes.split(","), float).reshape(144, 144, 4)[..., :3]
            assert np.abs(shown - 255 * linear_to_srgb(light.clip(0, 1))).mean() < 3

        sliders = [page.get_by_label(f"Strength of light {n}") for n in (1, 2, 3)]
        sliders[2].wait_for()
        assert_shows(lights.sum(0))
        width = sliders[0].bounding_box()["width"]
        sliders[0].click(position={"x": 1, "y": 5})
        assert sliders[0].bounding_box()["width"] == width
        sliders[1].fill("2")
        assert_shows(2 * lights[1] + lights[2])
        page.get_by_label("Colour of light 3").fill("#ffffff")
        assert_shows(2 * lights[1] + lights[2] / colours[2])
        assert page.get_by_alt_text("Profiles").evaluate("image => image.naturalWidth") == 800
