"""A pair from its files: square pixels, no black level, and if a white sheet is known, no shading."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from imgfw_autofocus.reading.levels import found_levels
from imgfw_autofocus.reading.names import pair_files
from imgfw_autofocus.reading.split import found_split
from imgfw_autofocus.types.profile import DeviceProfile
from imgfw_autofocus.views import grey_light, shrinking, shrunk
from imgfw_sdk import ArrayFrames, DualPixelPair, FileFrames, Image, InputError, in_threads
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.files.header import Header
from imgfw_sdk.files.images import read_header
from imgfw_sdk.pyramids import resized

SHADING_CELLS = 32  # Along the long side.
DARKEST_SHADING = 0.02
ROUGHEST_SHADING = 0.02  # The mean bend of its logarithm, from cell to cell.


@dataclass(frozen=True)
class Sensor:
    """What is known of a pair's files. What is None is found from the pictures."""

    black_level: float | None = None
    white_level: float | None = None
    split: Literal["x", "y"] | None = None
    shading: FloatArray | None = None
    swap_views: bool | None = None


def _with_square_pixels(image: Image) -> Image:
    """Pixel phones dump one pair for every two rows, so their 4:3 frames come as 8:3."""
    height, width, _ = image.pixels.shape
    shape = (2 * height, width) if 3 * width == 8 * height else (height, 2 * width) if 3 * height == 8 * width else None
    return replace(image, pixels=resized(image.pixels, shape)) if shape and _is_dump(image) else image


def _is_dump(image: Image) -> bool:
    return image.pixels.dtype == np.uint16 and image.encoding == "linear" and image.pixels.shape[2] == 1


def _levelled(images: list[Image], sensor: Sensor) -> tuple[list[Image], Sensor]:
    black, white = sensor.black_level, sensor.white_level
    if _is_dump(images[0]) and (black is None or not white):
        found = found_levels([each.pixels for each in images])
        black, white = found[0] if black is None else black, white or found[1]
    if black is None and white is None:
        return images, sensor
    pixels = images[0].pixels
    black, white = black or 0, white or (np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1)
    if black >= white:
        raise InputError(f"The black level, {black:g}, must be under the white level, {white:g}.")
    lights = [np.subtract(each.pixels, black, dtype=np.float32) / np.float32(white - black) for each in images]
    return [Image(each, "linear") for each in lights], replace(sensor, black_level=black, white_level=white)


def _completed(sensor: Sensor, profile: DeviceProfile, is_dump: bool) -> Sensor:
    """A profile's levels are those of the sensor's dumps, and not of pictures that were made from them."""
    known: dict[str, Any] = {
        "split": profile.split,
        "shading": profile.shading and np.array(profile.shading, np.float32),
    }
    if is_dump:
        known |= {"black_level": profile.black_level, "white_level": profile.white_level}
    return replace(sensor, **{name: value for name, value in known.items() if getattr(sensor, name) is None})


def _is_turned_over(header: Header, axis: Literal["x", "y"]) -> bool:
    """Whether setting the picture upright, by its EXIF, reversed the axis of the split."""
    corners = header.upright(np.arange(4).reshape(2, 2))
    return bool(corners[0, 0] > (corners[0, 1] if axis == "x" else corners[1, 0]))


def _fitted_profile(profile: DeviceProfile, header: Header, size: tuple[int, int], swap: bool | None) -> DeviceProfile:
    """For frames of `size`, which may have been turned by their EXIF or before they were stored."""
    fitted = profile.for_size(size)
    if swap is None and fitted.split != profile.split and header.orientation == 1:
        raise InputError(
            "The pair is turned a quarter from the device profile's frames, and near and far depend on which way. "
            'Set the parameter "swap_views" to false if it was turned clockwise from landscape, or else to true.'
        )
    return fitted.model_copy(update={"shading": None}) if swap or header.orientation != 1 else fitted


def _views(files: tuple[Path, Path]) -> list[Image]:
    frames = FileFrames(files)
    if len(frames) != 2:
        raise InputError(f"{files[0]}: holds several images, where one view is needed.")
    return [_with_square_pixels(each) for each in in_threads(frames.image, range(2), "Reading the pair")]


def read_pair(
    path: Path, sensor: Sensor, profile: DeviceProfile | None = None, white_sheet: Path | None = None
) -> tuple[DualPixelPair, Sensor]:
    """The pair at `path`, and all that is then known of its sensor. `sensor` overrules `profile`."""
    files = pair_files(path)
    images, header = _views(files), read_header(files[0])
    shape = images[0].pixels.shape[:2]
    if profile:
        profile = _fitted_profile(profile, header, (shape[1], shape[0]), sensor.swap_views)
        sensor = _completed(sensor, profile, _is_dump(images[0]))
    images, sensor = _levelled(images, sensor)
    axis = sensor.split or found_split([shrunk(grey_light(each), shrinking(shape)) for each in images])
    if white_sheet:  # It has no shadows to show its black level, and no edges to show its split.
        sensor = replace(sensor, shading=_shading(white_sheet, replace(sensor, split=axis, shading=None), shape))
    if _is_turned_over(header, axis) != bool(sensor.swap_views):
        images.reverse()
    if sensor.shading is not None:
        sheets = (resized(each, shape)[..., None] for each in sensor.shading)
        images = [Image(each.linear() / sheet, "linear") for each, sheet in zip(images, sheets, strict=True)]
    pair = DualPixelPair(ArrayFrames([each.pixels for each in images], images[0].encoding), axis)
    return pair, replace(sensor, split=axis)


def _shading(path: Path, sensor: Sensor, shape: tuple[int, ...]) -> FloatArray:
    """A white sheet's two views as coarse grids, (2, h, w), whose highest value is 1."""
    sheet, _ = read_pair(path, sensor)
    height, width, _ = sheet.frames.shape
    if (height, width) != shape:
        raise InputError(f"{path}: is {width}×{height}, but the pair is {shape[1]}×{shape[0]}.")
    cells = tuple(max(1, round(SHADING_CELLS * side / max(height, width))) for side in (height, width))
    grids = np.stack([resized(grey_light(sheet.frames.image(index)), cells) for index in range(2)])
    if not grids.min() > DARKEST_SHADING * grids.max():
        raise InputError(f"{path}: is too dark in places to be an evenly lit white sheet.")
    if max(np.abs(np.diff(np.log(grids), 2, axis)).mean() for axis in (1, 2)) > ROUGHEST_SHADING:
        raise InputError(f"{path}: shows a pattern, so it is no evenly lit white sheet.")
    return np.asarray(grids / grids.max())
