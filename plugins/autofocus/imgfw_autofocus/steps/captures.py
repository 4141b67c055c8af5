"""Steps that give a pair, or a camera to drive."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from imgfw_autofocus.field import mean_of
from imgfw_autofocus.lens import LAST, PATCH
from imgfw_autofocus.reading.names import pair_files
from imgfw_autofocus.reading.sweeps import LEAST_CONFIDENCE, read_sweeps
from imgfw_autofocus.simulator.devices import PHONE_FRAME, Device, random_devices
from imgfw_autofocus.simulator.rig import SimulatedRig
from imgfw_autofocus.types.defocus import Defocus
from imgfw_autofocus.types.profile import DeviceProfile
from imgfw_autofocus.types.rigs import Region, Rig
from imgfw_sdk import ArrayFrames, Capture, Depth, Disparity, DualPixelPair, Estimator, Image, InputError, Step, note
from imgfw_sdk.trial import as_list
from imgfw_sdk.types.maps import require_same_size

SMALLEST_SENSOR = 700

Side = Annotated[int, Field(ge=PATCH, le=2600)]
Distance = Annotated[float, Field(gt=0)]


@dataclass(frozen=True)
class Scene:
    """A pair, the picture that its views make together, and the device's profile if there is one."""

    pair: DualPixelPair
    image: Image
    profile: DeviceProfile | None


@dataclass(frozen=True)
class SimulatedScene(Scene):
    """A scene with its truth."""

    truth: Defocus
    true_depth: Depth


def _whole_pixels(pair: DualPixelPair) -> Image:
    left, right = (pair.frames.image(index) for index in range(2))
    light = left.linear()
    light += right.linear()
    light /= 2
    return left.with_light(light)


class ReadPair(Capture):
    """Read a left and a right view: l and r, *_left and *_right, or *_L and *_R."""

    path: Path = Field(description="A folder that holds one pair, or either of its files.")
    profile: Path | None = Field(None, description="A device profile, from `imgfw autofocus calibrate`.")
    white_sheet: Path | None = Field(
        None, description="A pair of an evenly lit white sheet, to undo the lens's shading."
    )
    black_level: float | None = Field(
        None, ge=0, description="The stored value of black; else the profile's, or found."
    )
    white_level: float | None = Field(None, gt=0, description="The stored value of white, likewise.")
    split: Literal["x", "y"] | None = Field(None, description="The axis along which the pixels are split, likewise.")
    swap_views: bool | None = Field(
        None, description="Whether near and far come out reversed, as after a turn that EXIF does not record."
    )

    def further_files(self) -> list[Path]:
        """The views that lie beside a given file, or in a twin folder."""
        files: list[Path] = []
        for path in filter(None, (self.path, self.white_sheet)):
            with suppress(InputError, OSError):  # Reading will tell of it.
                files += [each for each in pair_files(path) if not each.is_relative_to(path)]
        return files

    def read(self) -> Scene:
        """The pair in linear light if it is a sensor's dump, and else as stored."""
        from imgfw_autofocus.reading.pairs import Sensor, read_pair

        profile = DeviceProfile.read(self.profile) if self.profile else None
        given = Sensor(self.black_level, self.white_level, self.split, swap_views=self.swap_views)
        pair, sensor = read_pair(self.path, given, profile, self.white_sheet)
        if np.array_equal(*pair.frames):
            raise InputError(f"{self.path}: the two views are the same picture, so they show no defocus.")
        if profile is None:
            black, white = sensor.black_level, sensor.white_level
            levels = f", with black at {black:g} and white at {white:g}" if white else ""
            note(f"The pixels are taken to be split along {pair.axis}{levels}.")
            if pair.axis == "y" and self.swap_views is None:
                note('If the pair was turned upright with no record in EXIF, it may need "swap_views" to be true.')
        height, width, _ = pair.frames.shape
        return Scene(pair, _whole_pixels(pair), profile and profile.for_size((width, height)))


class ReadSweeps(Capture):
    """Read Learning to Autofocus sweeps, as a camera whose lens can be moved."""

    path: Path = Field(description="The folder that holds raw_up_left_pd, or one scene's folder in that.")
    profile: Path | None = Field(None, description="A device profile; else the gain is found from the sweeps.")
    near_m: float = Field(0.2, gt=0, lt=100, description="The distance of black in the depth maps.")
    least_confidence: float = Field(LEAST_CONFIDENCE, ge=0, le=1, description="Less sure regions are not scored.")

    cacheable: ClassVar[bool] = False  # A scene's right views and depth lie outside its folder.

    def read(self) -> Rig:
        """The sweeps, unread."""
        profile = DeviceProfile.read(self.profile) if self.profile else None
        return read_sweeps(self.path, profile, self.near_m, self.least_confidence)


class _Simulates(Step):
    seed: int = Field(0, ge=0, description="Picks the scenes, the noise and a random device.")
    device: Literal["phone", "random"] = Field("phone", description="The reference phone, or a new random device.")
    electrons: float | None = Field(1000, gt=0, description="In a half-pixel at mid-grey; null for any of 10 to 4,000.")
    any_region: bool = Field(False, description="Score blank regions too, and those that hold several subjects.")

    def _rig(self, size: tuple[int, int]) -> SimulatedRig:
        device = Device()
        if self.device == "random":
            device = Device(*(float(np.squeeze(each)) for each in random_devices(np.random.default_rng(self.seed), 1)))
        # Squeezed into a small frame, the shading would be steeper than any sensor's.
        share = min(1, max(size) / SMALLEST_SENSOR)
        device = device._replace(
            imbalance_wave=device.imbalance_wave * share**2, corner_light=device.corner_light**share
        )
        return SimulatedRig(device, size, self.seed, self.electrons, any_region=self.any_region)


class SimulateCamera(_Simulates, Capture):
    """A simulated camera with a movable lens, before random scenes from 0.1 to 4 m."""

    size: Annotated[tuple[Side, Side], BeforeValidator(as_list)] = Field(PHONE_FRAME, description="Width and height.")

    def read(self) -> Rig:
        """The camera, not yet opened."""
        return self._rig(self.size)


class CameraBeforePicture(_Simulates, Estimator):
    """Point the simulated camera at a picture that has a depth or a disparity."""

    distances_m: Annotated[tuple[Distance, Distance], BeforeValidator(as_list)] | None = Field(
        None, description="The nearest and farthest things' distances. Default: a metric depth's own, or 0.15 and 1.5."
    )

    def estimate(self, image: Image, depth: Depth | Disparity) -> Rig:
        """The camera, whose frames are as large as the picture."""
        from imgfw_autofocus.views import grey_light, shrinking, shrunk
        from imgfw_sdk.pyramids import without_gaps

        require_same_size(image=image.pixels, depth=depth.values)
        with np.errstate(divide="ignore"):
            nearness = (
                1 / depth.values if depth.unit == "m" else depth.values * (1 if isinstance(depth, Disparity) else -1)
            )
        if not np.isfinite(nearness).any():
            raise InputError("The depth has no values.")
        picture = without_gaps(np.dstack([grey_light(image), nearness]))
        light, nearness = (shrunk(picture[..., index], shrinking(nearness.shape)) for index in range(2))
        if self.distances_m or depth.unit != "m":
            ends = sorted(1 / each for each in self.distances_m or (0.15, 1.5))
            nearness = np.interp(nearness, np.percentile(nearness, (0.5, 99.5)), ends)
        return replace(self._rig((light.shape[1], len(light))), picture=np.array([light, nearness], np.float32))


class TakePair(Estimator):
    """Take one whole pair with a simulated camera."""

    position: float = Field(24, ge=0, le=LAST, description="Where the lens is, from 0, far, to 48, near.")

    def estimate(self, rig: Rig) -> SimulatedScene:
        """The pair and its truth. The profile has the lens's position."""
        if not isinstance(rig, SimulatedRig):
            raise InputError("Only a simulated camera can take a pair with its truth.")
        camera = rig.open()
        camera.move(self.position)
        pair = DualPixelPair(ArrayFrames(camera.look(Region(0, 0, *rig.size)), "linear"))
        assert camera.last is not None
        profile = camera.profile.model_copy(update={"focus": camera.profile.dioptres_at(self.position)})
        defocus = camera.last.radius[0].numpy() * mean_of(profile.gain) / rig.device.blur
        return SimulatedScene(
            pair, _whole_pixels(pair), profile, Defocus(defocus), Depth(1 / camera.last.dioptres[0].numpy())
        )
