import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import imgfw
from imgfw_photometric import ReadPhotographs, SimulateRelief
from imgfw_photometric.reading.tables import read_rows
from imgfw_photometric.types import Lights
from imgfw_sdk import Image, InputError, Mask
from imgfw_sdk.arrays import quantised
from imgfw_sdk.files.folders import stem_of
from imgfw_sdk.files.png_jpeg import png_bytes
from imgfw_sdk.transfer import encoded

SCENE = SimulateRelief(size=48, lights=12).read()
DIRECTIONS = SCENE.images.directions


@pytest.fixture(autouse=True)
def _photographs():
    Path("in").mkdir()
    for index in range(12):
        SCENE.images.frames.image(index).save(f"in/coin {index}.png")


def rows(line, directions=DIRECTIONS):
    return "".join(line.format(index, *direction.tolist()) + "\n" for index, direction in enumerate(directions))


def read(**parameters):
    return ReadPhotographs(path="in", **parameters).read()


@pytest.mark.parametrize(
    "text",
    [
        "12\n" + rows("coin {}.png {} {} {}"),
        "\ufeff12\r\n\r\n" + rows("C:\\my dome\\COIN {}.JPG\t{:e}\t{:e}\t{:e}\r"),
        "Dome 2\nname;x;y;z\n" + rows("coin {};{};{};{}").replace(".", ","),
        rows("coin {} {} {} {}", 3 * DIRECTIONS).replace(".", ","),
        "name,x,y,z\n" + rows('"coin {}.png",{},{},{}') + ",,,\n# done\n",
        "".join(reversed(rows("/data/coin {}.png {} {} {}").splitlines(True))),
        rows("another_object_{}.jpg {} {} {}"),
        rows("{1} {2} {3}"),
        "Z,Y,X,File,Note\n" + rows("{3},{2},{1},coin {0}.png,ok"),
        "photo_session\n" + rows("coin {}.png {}\t{}\t\t{}"),
        "name,x,y,z\n" + rows("other {}.png,{},{},{}") + "Total,0.3,0.1,8.2\n",
        "x,y,z\n" + rows("{1},{2},{3}") + "Total,0.3,0.1,8.2\n",
        rows("{1};{2};{3}") + "Total;0.3;0.1;8.2\n",
    ],
    ids=range(13),
)
def test_a_list_as_people_save_it_gives_each_image_its_light(text):
    Path("in/Lights.LP").write_bytes(text.encode())
    images = read().images
    found = dict(zip(images.frames.names, images.directions, strict=True))
    np.testing.assert_allclose([found[f"coin {index}.png"] for index in range(12)], DIRECTIONS, atol=1e-5)


def test_surplus_rows_and_images_are_skipped_by_name(caplog):
    Path("in/a.lp").write_text(rows("coin {}.png {} {} {}"))
    Path("in/coin 11.png").rename("in/setup.png")
    assert len(read().images.frames) == 11
    assert "coin 11.png" in caplog.text
    assert "setup.png" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows("x{} {} {} {}", DIRECTIONS[:9]), "9 lights cannot be matched to the 12 images"),
        (rows("x{} {} {} {}") + "x12 0.1 0.2\n", "a.lp:13: .* three numbers"),
        (rows("x{} {} {} {}", -DIRECTIONS), "behind the object"),
        (rows("x{} {} {} {}", DIRECTIONS * (1, 0, 1)), "lie in one plane"),
        ("", "no lines"),
    ],
)
def test_lights_that_cannot_serve_are_refused_with_the_cause(text, message):
    Path("in/a.lp").write_text(text)
    with pytest.raises(InputError, match=message):
        imgfw.run("photometric.normals", "in")


def test_too_few_images_are_refused():
    for index in range(2, 12):
        Path(f"in/coin {index}.png").unlink()
    with pytest.raises(InputError, match="holds 2 photographs"):
        read()


def test_a_mask_and_a_preview_are_not_photographs():
    SCENE.mask.save("in/coin.Mask.png")
    Image(np.zeros((9, 9), np.uint8)).save("in/preview.jpg")
    assert len(read().images.frames) == 12
    np.testing.assert_array_equal(read().mask.values, SCENE.mask.values)


def test_the_saved_lights_serve_the_next_object():
    Path("dome.lp").write_text(rows("coin {}.png {} {} {}"))
    imgfw.run("photometric.normals", "in", "out", set={"scene.lights": "dome.lp"})
    np.testing.assert_allclose(read(lights="out/lights.lp").images.directions, DIRECTIONS, atol=1e-5)


@pytest.mark.parametrize("encoding", ["srgb", "linear"])
def test_the_curve_of_8_bit_images_is_found_from_the_shading(encoding):
    Path("in/a.lp").write_text(rows("coin {}.png {} {} {}"))
    for index in range(12):
        Image(quantised(encoded(SCENE.images.frames.image(index).linear(), encoding), 8)).save(f"in/coin {index}.png")
    assert read().images.frames.encoding == encoding


def test_a_mirror_ball_gives_the_lights_in_its_own_folder_or_in_the_frame():
    y, x = (np.indices((300, 300)) - np.array([140, 160])[:, None, None]) / 120
    normals = np.dstack([x, -y, np.sqrt(np.maximum(1 - x * x - y * y, 0))])
    mirrored = 2 * normals[..., 2:] * normals - (0, 0, 1)
    Path("ball").mkdir()
    for index, direction in enumerate(DIRECTIONS):
        Image(np.where(np.linalg.norm(mirrored - direction, axis=2) < 0.08, 255, 30).astype(np.uint8)).save(
            f"ball/{index}.png"
        )
    Mask(x * x + y * y < 1).save("ball/mask.png")
    np.testing.assert_allclose(read(ball="ball").images.directions, DIRECTIONS, atol=0.01)

    shutil.move("ball/mask.png", "ball/sphere.png")
    scene = ReadPhotographs(path="ball", ball="ball/sphere.png").read()
    np.testing.assert_allclose(scene.images.directions, DIRECTIONS, atol=0.01)
    assert scene.mask.values[0, 0]
    assert not scene.mask.values[140, 160]


def test_a_mask_may_be_named_in_one_word_and_drawn_in_alpha():
    Path("in/CoinMask.png").write_bytes(
        png_bytes(np.dstack([np.full((48, 48, 3), 255), 255 * SCENE.mask.values]).astype(np.uint8))
    )
    assert len(read().images.frames) == 12
    np.testing.assert_array_equal(read().mask.values, SCENE.mask.values)


@pytest.mark.parametrize("line", ["coin {}.png {} {} {} 1.0", "{1} {2} {3} 1.0"])
def test_a_fourth_number_in_a_list_is_refused(line):
    Path("in/a.lp").write_text(rows(line))
    with pytest.raises(InputError, match="more than three numbers"):
        read()


def test_a_recipe_that_ignores_the_lights_does_without_a_broken_list():
    clean = imgfw.run("photometric.uncalibrated", "in")
    Path("in/a.lp").write_text("12\ncoin 0.png 0.1 0.2\n")
    result = imgfw.run("photometric.uncalibrated", "in")
    np.testing.assert_array_equal(result["surface.normals"].values, clean["surface.normals"].values)
    assert "a.lp:2" in result.steps["scene"].notes[0]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.from_regex(r"[a-zé图][a-z0-9é_ ,.()-]{0,9}\.(png|JPG|tiff)", fullmatch=True), min_size=1, max_size=4),
    st.integers(0, 8),
)
def test_saved_lights_come_back_whatever_the_images_are_called(names, first):
    directions = DIRECTIONS[first : first + len(names)]
    Lights(tuple(names), directions, np.ones(len(names))).save("a.lp")
    found, vectors = read_rows(Path("a.lp"))
    assert list(map(stem_of, found)) == list(map(stem_of, names))
    np.testing.assert_allclose(vectors, directions, atol=1e-6)
