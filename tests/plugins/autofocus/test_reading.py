import itertools
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import imgfw
from imgfw_autofocus import DeviceProfile, ReadPair, TakePair
from imgfw_sdk import Image, InputError, Map


@pytest.fixture
def views(shot):
    return np.array(list(shot.pair.frames))[..., 0]


def read(path, **parameters):
    return np.array(list(ReadPair(path=path, **parameters).read().pair.frames))[..., 0]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("l.png", "r.png"),
        ("L.PNG", "R.PNG"),
        ("004_left.tif", "004_right.tif"),
        ("red wall_L.png", "red wall_R.png"),
        ("IMG_01L.TIFF", "IMG_01R.TIFF"),
        ("left_hand_left.png", "left_hand_right.png"),
        ("图Left.png", "图Right.png"),
    ],
)
def test_a_pair_is_found_by_its_usual_names(views, dump, left, right):
    folder = dump(views, f"pair/{left}", f"pair/{right}")
    Image(np.zeros((4, 4), np.uint8)).save("pair/d.png")
    for path in (folder, folder / left, folder / right):
        np.testing.assert_allclose(read(path), views, atol=1e-4)


def test_a_phones_pgm_dump_gets_square_pixels_and_loses_its_black_level():
    Path("pair").mkdir()
    for side, level in (("left", 0.25), ("right", 0.5)):
        stored = np.full((48, 128), 4096 + level * (65535 - 4096)).round().astype(">u2")
        Path(f"pair/a_{side}.pgm").write_bytes(b"P5 128 48 65535 " + stored.tobytes())
    found = read("pair")
    assert found.shape == (2, 96, 128)
    assert found.mean((1, 2)) == pytest.approx([0.25, 0.5], abs=1e-4)
    Path("pair/a_left.pgm").write_bytes(b"P5 128 48 65535 ..")
    with pytest.raises(InputError, match="truncated"):
        read("pair")


@pytest.mark.parametrize(
    ("black", "white", "exposure"), [(64, 1023, 1), (4096, 65535, 1), (4096, 65535, 0.02), (0, 65535, 1)]
)
def test_the_black_level_comes_from_the_data(black, white, exposure):
    Path("pair").mkdir()
    light = exposure * np.linspace(0, 0.9, 64 * 80).reshape(64, 80) ** 2
    for side, view in zip("lr", (light, light[:, ::-1]), strict=True):
        Image(np.uint16(np.rint(black + (white - black) * view)), "linear").save(f"pair/{side}.png")
    np.testing.assert_allclose(read("pair")[0], light, atol=1e-3)


def test_given_levels_overrule_the_data(views, dump):
    found = read(dump(views), black_level=0, white_level=15344)
    np.testing.assert_allclose(found, views + 1024 / 15344, atol=1e-4)
    with pytest.raises(InputError, match="must be under"):
        read("pair", black_level=20000)


@pytest.mark.parametrize(
    ("part", "turn", "axis"), [(384, False, "x"), (384, True, "y"), (160, False, "x"), (160, True, "y")]
)
def test_the_split_comes_from_the_data_even_along_the_short_side(views, dump, part, turn, axis):
    views = views[..., :part].swapaxes(1, 2) if turn else views[..., :part]
    assert ReadPair(path=dump(views)).read().pair.axis == axis


@pytest.mark.parametrize("orientation", range(1, 9))
def test_turning_by_exif_keeps_far_things_positive(target, orientation):
    Path("pair").mkdir()
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    for side, view in zip("lr", TakePair(position=20).estimate(target(1, size=(192, 128))).pair.frames, strict=True):
        PIL.Image.fromarray(np.uint8(255 * view[..., 0].clip(0, 1) ** 0.45)).save(f"pair/{side}.png", exif=exif)
    imgfw.run("autofocus.defocus", "pair", "out", set={"defocus.use": "autofocus.zncc"})
    assert np.median(Map.read("out/defocus.pfm").values) > 2


def test_a_white_sheet_undoes_the_shading(target, dump):
    sheet = TakePair().estimate(target(2, light=0.5, electrons=1e5)).pair.frames
    wall = TakePair().estimate(target(2, light=0.2, electrons=1e5)).pair.frames
    even = read(dump(wall), white_sheet=dump(sheet, "sheet/l.png", "sheet/r.png"))[:, 8:-8, 8:-8]
    assert np.ptp(read("pair")) > 0.6 * even.mean()
    assert np.ptp(even) < 0.06 * even.mean()
    tiles = 1 + np.arange(384)[:, None] // 24 % 2
    with pytest.raises(InputError, match="shows a pattern"):
        read("pair", white_sheet=dump(np.array(list(wall)) * tiles, "tiles/l.png", "tiles/r.png"))


def test_bad_pairs_are_refused_by_their_cause(views, dump):
    dump(views, "two/a_left.png", "two/a_right.png")
    dump(views, "two/b_left.png", "two/b_right.png")
    dump(views, "unnamed/1.png", "unnamed/2.png")
    dump([views[0], views[1, :100]], "uneven/l.png", "uneven/r.png")
    dump(views[:, :8, :8], "tiny/l.png", "tiny/r.png")
    dump(views[[0, 0]], "same/l.png", "same/r.png")
    Path("holes").mkdir()
    for side in "lr":
        Image(np.where(np.arange(384) != 190, views[0], np.nan), "linear").save(f"holes/{side}.tif")
    causes = {
        "two": "several pairs",
        "unnamed": "Name them",
        "uneven": "but the others",
        "tiny": "pixels a side",
        "holes": "NaN",
        "same": "same picture",
    }
    for folder, cause in causes.items():
        for recipe in ("autofocus.defocus", "autofocus.focus"):
            with pytest.raises(InputError, match=cause):
                imgfw.run(recipe, folder)


def test_the_cache_sees_a_change_to_the_other_view_of_the_pair_and_of_the_white_sheet(views, dump):
    def status():
        return imgfw.run("autofocus.defocus", "pair/l.png", set=changes).steps["defocus"].status

    changes, sheet = {"defocus.use": "autofocus.zncc", "scene.white_sheet": "sheet/l.png"}, np.ones_like(views[0])
    dump(views), dump([0.5 * sheet, 0.6 * sheet], "sheet/l.png", "sheet/r.png")
    assert [status(), status()] == ["ran", "cached"]
    dump([views[0], 0.9 * views[1]])
    assert status() == "ran"
    dump([0.5 * sheet, 0.7 * sheet], "sheet/l.png", "sheet/r.png")
    assert status() == "ran"


@pytest.mark.parametrize("pattern", ["pairs/{}_door_{}.png", "scene_{}/{}.png"])
def test_a_subject_that_is_named_for_a_side_keeps_its_own_views(views, dump, pattern):
    for subject, light in (("left", 1), ("right", 0.5)):
        dump(light * views, pattern.format(subject, "L"), pattern.format(subject, "R"))
    for (subject, light), side in itertools.product((("left", 1), ("right", 0.5)), "LR"):
        np.testing.assert_allclose(read(pattern.format(subject, side)), light * views, atol=1e-4)


@pytest.mark.parametrize(("turns", "swap"), [(-1, False), (1, True), (2, True)])
def test_a_pair_that_was_turned_gives_its_true_depth_or_asks_which_way(target, dump, turns, swap):
    shot = TakePair(position=20).estimate(target(2))
    shot.profile.save("device.json")
    dump([np.rot90(each, turns) for each in shot.pair.frames])
    changes = {"scene.profile": "device.json"}
    depth = imgfw.run("autofocus.defocus", "pair", set=changes | {"scene.swap_views": swap})["depth.depth"]
    assert np.median(depth.values) == pytest.approx(0.5, rel=0.1)
    if turns != 2:
        with pytest.raises(InputError, match="swap_views"):
            imgfw.run("autofocus.defocus", "pair", set=changes)


def test_a_profile_of_the_first_format_opens_whole():
    Path("device.json").write_text(
        '{"format": 1, "size": [400, 300], "split": "x", "gain": [1.5, -0.4, 0.1, 0], "curvature": [0, 0.2, 0, 0.1],'
        '"lens": [[900, 0.5], [100, 8.5]], "focus": null, "black_level": 64, "white_level": 1023,'
        '"shading": [[[1, 0.5]], [[0.4, 0.9]]]}'
    )
    profile = DeviceProfile.read("device.json")
    assert (profile.dioptres_at(500), profile.position_for(2.5), profile.travel) == (4.5, 700, (0.5, 8.5))
    assert (profile.black_level, profile.shading[1][0][1], profile.curvature[1]) == (64, 0.9, 0.2)
    portrait = profile.for_size((150, 200))
    assert (portrait.split, portrait.gain[0]) == ("y", 0.75)
    with pytest.raises(InputError, match="whole frames of 400×300"):
        profile.for_size((400, 200))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('"format": 2', "later imgfw"),
        ('"gain": [1, -3, 0, 0]', "one sign"),
        ('"gain": [0, 0, 0, 0]', "one sign"),
        ('"gain": [1, 0, 0, 0], "lens": [[0, 1], [1, 3], [2, 2]]', "steadily"),
        ('"gain": [1, 0, 0, 0], "shading": [[[1, 1]], [[1]]]', "equally long"),
        ('"gain": [1, 0, 0, 0], "shading": [[], []]', "shading"),
        ('"gain": [1, 0, 0, 0], "shading": [[[]], [[]]]', "device.json: the rows of the shading"),
    ],
)
def test_a_broken_profile_is_refused_by_its_cause(text, cause):
    Path("device.json").write_text('{"size": [400, 300], ' + text + "}")
    with pytest.raises(InputError, match=cause):
        DeviceProfile.read("device.json")
