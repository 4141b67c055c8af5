"""The Learning to Autofocus data (Herrmann et al., CVPR 2020), played back as a camera."""

import functools
import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from imgfw_autofocus.lens import DIOPTRES, LAST, POSITIONS
from imgfw_autofocus.types.profile import DeviceProfile
from imgfw_autofocus.types.rigs import FocusCamera, Region, Rig
from imgfw_sdk import Image, InputError, note
from imgfw_sdk.arrays import FloatArray

LEFT_FOLDER = "raw_up_left_pd"
BLACK, WHITE = 1024, 16368
FAR_M = 100
LEAST_CONFIDENCE = 0.95
GAIN_SWEEPS, LEAST_SURE_SHARE = 3, 0.1


def sweep_folders(path: Path) -> tuple[Path, ...]:
    """The scenes' folders of left views, from the data's root, a folder of such roots, or one scene's folder."""
    patterns = (
        f"{LEFT_FOLDER}/*/0",
        f"*/{LEFT_FOLDER}/*/0",
        *(("0", "*/0") if LEFT_FOLDER in path.absolute().parts[-2:] else ()),
    )
    scenes = sorted(each.parent.absolute() for pattern in patterns for each in path.glob(pattern))
    if not scenes:
        raise InputError(f"{path}: is no Learning to Autofocus folder, which has {LEFT_FOLDER}/SCENE/0 to {LAST}.")
    for scene in scenes:
        if missing := [each for each in range(POSITIONS) if not (scene / str(each)).is_dir()]:
            raise InputError(f"{scene}: has no folder {missing[0]}; a sweep has all of 0 to {LAST}.")
    return tuple(scenes)


@functools.lru_cache(2)
def slice_of(scene: Path, position: int) -> FloatArray:
    """The two views at one lens position, (2, H, W), in linear light."""
    from imgfw_autofocus.reading.pairs import Sensor, read_pair

    pair, _ = read_pair(scene / str(position), Sensor(BLACK, WHITE, "x"))
    return np.stack(list(pair.frames))[..., 0]


def _confidence(file: Path) -> FloatArray:
    try:
        import OpenEXR
    except ImportError as error:
        raise InputError(f"{file}: EXR needs the extra imgfw-plugin-autofocus[sweeps]: pip install OpenEXR") from error
    try:
        with OpenEXR.File(str(file), separate_channels=True) as image:
            return np.array(image.channels()["R"].pixels, np.float32)
    except (RuntimeError, KeyError, IndexError) as error:
        raise InputError(f"{file}: is not an EXR with a channel R ({error}).") from error


@functools.lru_cache(64)
def _depth_of(scene: Path, near_m: float) -> tuple[FloatArray, FloatArray] | None:
    """Dioptres and their confidence, at a smaller size than the views."""
    root = scene.parent.parent
    depth = root / "merged_depth" / scene.name / "result_merged_depth_center.png"
    if not depth.exists():
        return None
    dioptres = (FAR_M - (FAR_M - near_m) * (Image.read(depth).pixels[..., 0] / 255)) / (FAR_M * near_m)
    sure = root / "merged_conf" / scene.name / "result_merged_conf_center.exr"
    return dioptres, _confidence(sure) if sure.exists() else np.ones_like(dioptres)


class Playback:
    """A camera whose lens stops at the nearest recorded position."""

    def __init__(self, scene: Path, profile: DeviceProfile) -> None:
        self.scene, self.profile, self._position = scene, profile, 0

    def move(self, position: float) -> None:
        """Choose the slice."""
        self._position = round(position)

    def look(self, region: Region) -> FloatArray:
        """That part of the slice."""
        return slice_of(self.scene, self._position)[:, *region.slices]


@dataclass(frozen=True, eq=False)
class Sweeps(Rig):
    """Each take is the next scene. A region has a truth if its median confidence reaches `least_confidence`."""

    scenes: tuple[Path, ...]
    profile: DeviceProfile
    near_m: float
    least_confidence: float

    def open(self, take: int = 0) -> Playback:
        """One scene's camera."""
        return Playback(self.scenes[take % len(self.scenes)], self.profile)

    def truth(self, camera: FocusCamera, region: Region) -> float | None:
        """The region's median depth."""
        if not isinstance(camera, Playback) or (maps := _depth_of(camera.scene, self.near_m)) is None:
            return None
        scale = maps[0].shape[1] / self.profile.size[0]
        dioptres, confidence = (np.median(each[Region(*(int(scale * n) for n in region)).slices]) for each in maps)
        return float(dioptres) if confidence >= self.least_confidence else None


def _measured(scene: Path) -> tuple[Literal["x", "y"], float] | None:
    """A sweep's split, and its mean disparity for a dioptre; None if too little of it has texture."""
    from imgfw_autofocus.field import USUAL_GAIN, field_of, relative_gain
    from imgfw_autofocus.mapping.estimation import network_cells
    from imgfw_autofocus.reading.split import found_split
    from imgfw_autofocus.views import turned
    from imgfw_autofocus.weights import shipped_weights

    ends = slice_of(scene, 0), slice_of(scene, LAST)
    split = found_split(list(ends[1]))
    (far, far_chance), (near, near_chance) = (
        network_cells(list(turned(each, split)), shipped_weights("map")) for each in ends
    )
    is_sure = (np.minimum(far_chance, near_chance) > 0.5) & (np.abs(near - far) > 0.1)
    gains = (near - far) / np.ptp(DIOPTRES) / relative_gain(USUAL_GAIN, *field_of(near.shape))
    return (split, float(np.median(gains[is_sure]))) if is_sure.mean() > LEAST_SURE_SHARE else None


def _found_profile(scenes: tuple[Path, ...], size: tuple[int, int]) -> DeviceProfile:
    from imgfw_autofocus.field import USUAL_GAIN, mean_of

    found = list(itertools.islice(filter(None, map(_measured, scenes[: 10 * GAIN_SWEEPS])), GAIN_SWEEPS))
    if not found:
        raise InputError(f"{scenes[0].parent}: no sweep shows how disparity changes with focus. Give a device profile.")
    split, gain = sorted(found, key=lambda each: each[1])[len(found) // 2]
    note(f"By the sweeps, the pixels are split along {split}, and a dioptre gives {gain:.3g} px of disparity.")
    return DeviceProfile(size=size, split=split, gain=np.multiply(USUAL_GAIN, gain / mean_of(USUAL_GAIN)).tolist())


def read_sweeps(path: Path, profile: DeviceProfile | None, near_m: float, least_confidence: float) -> Sweeps:
    """With no `profile`, the split and the gain come from how disparity changes over the first textured sweeps."""
    scenes = sweep_folders(path)
    _, height, width = slice_of(scenes[0], 0).shape
    profile = profile.for_size((width, height)) if profile else _found_profile(scenes, (width, height))
    return Sweeps(scenes, profile, near_m, least_confidence)
