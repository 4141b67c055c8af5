"""A stack, with all that may be known of it."""

from dataclasses import dataclass

from imgfw_mpi.types.planes import Planes
from imgfw_sdk import Disparity, FocusStack, Image


@dataclass(frozen=True)
class Scene:
    """`truth` is the sharp image. There are `true_planes` if the scene is made of planes that face the camera."""

    stack: FocusStack
    truth: Image
    true_disparity: Disparity
    true_planes: Planes | None
