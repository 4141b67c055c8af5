"""Images under several lights, with all that may be known of them."""

from dataclasses import dataclass

from imgfw_sdk import LitImages, Mask, Normals


@dataclass(frozen=True)
class Scene:
    """With no `mask`, the object fills the frame."""

    images: LitImages
    mask: Mask | None = None
    truth: Normals | None = None
