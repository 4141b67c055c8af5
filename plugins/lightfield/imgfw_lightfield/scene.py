"""A light field with all that may be known of it."""

from dataclasses import dataclass

from imgfw_sdk import Camera, Depth, Disparity, Image, LightField


@dataclass(frozen=True)
class Scene:
    """`image` is the reference view, and `truth` and `true_depth` belong to it."""

    light_field: LightField
    image: Image
    camera: Camera | None = None
    truth: Disparity | None = None
    true_depth: Depth | None = None
