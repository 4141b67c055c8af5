"""Images under several lights, with all that may be known of them."""

from dataclasses import dataclass

from imgfw_sdk import LitImages, Mask, Normals

NEAREST_LAMPS = 0.75  # In image widths; nearer, they would stand in the picture.


@dataclass(frozen=True)
class Scene:
    """With no `mask`, the object fills the frame."""

    images: LitImages
    mask: Mask | None = None
    truth: Normals | None = None
