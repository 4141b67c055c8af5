"""Reads a folder of photographs, its mask, its lights and its truth."""

import itertools
from pathlib import Path

import numpy as np

from imgfw_photometric.reading.light_lists import listed_lights
from imgfw_photometric.reading.mirror_ball import ball_lights
from imgfw_photometric.scene import Scene
from imgfw_sdk import FileFrames, Frames, InputError, LitImages, Mask, Normals, find_file, image_files, note
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.files.folders import extras_among, stem_of, without_extras
from imgfw_sdk.transfer import Encoding

MOST_IMAGES = 1000


def _contents(folder: Path, other_mask: Path | None = None) -> tuple[list[Path], Path | None]:
    """A folder's photographs, and its mask."""
    if not folder.is_dir():
        raise InputError(f"{folder}: is one file. Give the folder of photographs.")
    files = [each for each in image_files(folder) if not (other_mask and each.samefile(other_mask))]
    masks = [each for each, words in extras_among(files).items() if "mask" in words]
    photographs = without_extras([each for each in files if each not in masks])
    if len(masks) > 1:
        raise InputError(f"{folder}: holds two masks, {masks[0].name} and {masks[1].name}. Leave one.")
    if not 3 <= len(photographs) <= MOST_IMAGES:
        raise InputError(f"{folder}: holds {len(photographs)} photographs; shape needs from 3 to {MOST_IMAGES:,}.")
    return photographs, next(iter(masks), None)


def _mask(path: Path, frames: FileFrames) -> Mask:
    mask = Mask.read(path)
    frames.require_size(path, mask.values, "photographs")
    if not mask.values.any():
        raise InputError(f"{path}: is all black; a mask is bright on the object.")
    return mask


def _lights_from_ball(ball: Path, frames: FileFrames) -> FloatArray:
    if not ball.is_dir():
        return ball_lights(frames, _mask(ball, frames).values)
    files, mask = _contents(ball)
    if mask is None:
        raise InputError(f"{ball}: needs a mask.png that is bright on the mirror ball.")
    if len(files) != len(frames):
        raise InputError(
            f"{ball}: holds {len(files)} photographs of the ball, but there are {len(frames)} of the object."
        )
    own = FileFrames(files)
    return ball_lights(own, _mask(mask, own).values)


def read_card(folder: Path, photographs: Frames) -> Frames:
    """The grey card's frame for each photograph: the one of the same name, or else of the same place in order."""
    files = _contents(folder)[0]
    named, stems = {stem_of(each.name): each for each in files}, list(map(stem_of, photographs.names))
    if all(stem in named for stem in stems):
        files = [named[stem] for stem in stems]
    if len(files) != len(photographs):
        raise InputError(f"{folder}: holds {len(files)} photographs of the card, but {len(photographs)} are needed.")
    card, window = FileFrames(files), photographs.window
    if card.shape[:2] != (window.whole_height, window.whole_width):
        raise InputError(f"{folder}: the card's photographs are not the size of the object's.")
    if card.dtype == photographs.dtype:  # From one camera, so a curve that was set or found holds for both.
        card.encoding = photographs.encoding
    return card


def _truth(folder: Path, frames: Frames) -> Normals | None:
    if (path := find_file(folder, "Normal_gt.mat")) is None:
        return None
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    try:
        height, width, _ = {name: shape for name, shape, _ in whosmat(path)}["Normal_gt"]
        if (height, width) == frames.shape[:2]:
            return Normals(loadmat(path, variable_names=["Normal_gt"])["Normal_gt"])
    except (MatReadError, KeyError, OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"{path}: holds no readable array Normal_gt ({error}).") from error
    raise InputError(f"{path}: is {width}×{height}, but the photographs are {frames.shape[1]}×{frames.shape[0]}.")


def _is_untagged(frames: Frames, first: Path) -> bool:
    """Whether sRGB is only a guess at the frames' curve. Cameras' JPEGs are never linear."""
    return frames.dtype == np.uint8 and first.suffix.lower() not in (".jpg", ".jpeg") and not frames.image(0).profile


def read_scene(
    folder: Path, lights: Path | None, ball: Path | None, encoding: Encoding | None, skip_bad_list: bool = False
) -> Scene:
    """The capture in `folder`. `lights` is a list; `ball` a mirror ball's folder, or its mask in these frames.

    With `skip_bad_list`, a list in the folder that cannot serve gives a note and no lights.
    """
    files, mask_file = _contents(folder, ball)
    try:
        listed = None if ball else listed_lights(folder, lights, files)
    except InputError as error:
        if lights or not skip_bad_list:
            raise
        note(f"Went on without the listed lights. {error}")
        listed = None
    files, directions, intensities = listed or (files, None, None)
    frames = FileFrames(files, encoding)
    if len(frames) != len(files):
        raise InputError(f"{folder}: a file holds several pages; each photograph needs a file of its own.")
    mask = _mask(mask_file, frames) if mask_file else None
    if ball:
        directions = _lights_from_ball(ball, frames)
        if not (is_lit := np.isfinite(directions[:, 0])).all():
            note(f"Left out {', '.join(np.array(frames.names)[~is_lit])}: no highlight on the mirror ball.")
            files, directions = list(itertools.compress(files, is_lit)), directions[is_lit]
            frames = FileFrames(files, encoding)
        if ball.is_file():
            mask = Mask((mask.values if mask else True) & ~Mask.read(ball).values)
    images = LitImages(frames, directions, intensities)
    if encoding is None and directions is not None and _is_untagged(frames, files[0]):
        from imgfw_photometric.curves import looks_linear

        if looks_linear(images, mask):
            note("The 8-bit images fit the lights far better as linear than as sRGB, and were read so.")
            frames.encoding = "linear"
    return Scene(images, mask, _truth(folder, frames))
