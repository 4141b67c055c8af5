"""The camera that the closed loop drives: simulated, recorded, or your own hardware."""

from typing import NamedTuple, Protocol

from imgfw_autofocus.types.profile import DeviceProfile
from imgfw_sdk import Data
from imgfw_sdk.arrays import FloatArray


class Region(NamedTuple):
    """Pixels of the frame."""

    left: int
    top: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        """Its rows and columns."""
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)


class FocusCamera(Protocol):
    """All that autofocus needs of a camera."""

    @property
    def profile(self) -> DeviceProfile:
        """The frame's size, the disparity of a dioptre, and what the lens positions mean."""

    def move(self, position: float) -> None:
        """Send the lens to one of the device's own positions."""

    def look(self, region: Region) -> FloatArray:
        """That part of a new frame's left and right view, (2, height, width): linear, less the black level."""


class Rig(Data):
    """A camera and what it is pointed at, as it passes between steps. Opening it gives the camera."""

    def open(self, take: int = 0) -> FocusCamera:
        """The camera, ready to look. A simulated or recorded rig has another scene for each `take`."""
        raise NotImplementedError

    def truth(self, camera: FocusCamera, region: Region) -> float | None:
        """The dioptres that would have made `region` sharpest in the open camera's last frame, if that is known."""
        return None

    def can_score(self, camera: FocusCamera, region: Region) -> bool:
        """Whether that region of that frame is a fair test."""
        return True
