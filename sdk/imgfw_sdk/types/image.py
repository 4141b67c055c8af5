"""One picture."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from imgfw.data import Data, Panel
from imgfw.errors import InputError
from imgfw_sdk.arrays import Array, FloatArray, quantised, unit_range
from imgfw_sdk.files.images import read_header, read_pixels, write_values
from imgfw_sdk.files.profiles import srgb_profile
from imgfw_sdk.pictures import photo_panel
from imgfw_sdk.transfer import Encoding, decoded, encoded
from imgfw_sdk.types.formats import extension_for


@dataclass(frozen=True, eq=False)
class Image(Data):
    """`pixels` is (H, W, 1 or 3), grey or RGB, top row first: uint8, uint16, or floats with white at 1.

    They are as stored, under the curve `encoding`. Do physics on `linear()`, and give the result
    back through `with_light`. `profile` is the source's ICC profile and `exif` its EXIF block.
    """

    pixels: Array
    encoding: Encoding = "srgb"
    profile: bytes | None = field(default=None, repr=False)
    exif: bytes | None = field(default=None, repr=False)

    formats = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".pfm", ".npy")

    def __post_init__(self) -> None:
        pixels = self.pixels[..., None] if self.pixels.ndim == 2 else self.pixels
        if pixels.ndim != 3 or pixels.shape[2] not in (1, 3):
            raise ValueError(f"An Image is (H, W), (H, W, 1) or (H, W, 3), not {self.pixels.shape}.")
        if pixels.dtype not in (np.uint8, np.uint16) and pixels.dtype.kind != "f":
            raise ValueError(f"An Image holds uint8, uint16 or floats, not {pixels.dtype}.")
        object.__setattr__(self, "pixels", pixels)

    @classmethod
    def read(cls, path: Path | str, encoding: Encoding | None = None) -> Self:
        """The image in a file. `encoding` overrules the file's."""
        header = read_header(Path(path))
        if header.pages > 1:
            raise InputError(f"{path}: holds {header.pages} images, where one is needed.")
        return cls(read_pixels(Path(path), header), encoding or header.encoding, header.profile, header.exif)

    def linear(self) -> FloatArray:
        """Linear light as float32, (H, W, C), with white at 1."""
        return decoded(self.pixels, self.encoding)

    def with_light(self, light: FloatArray) -> "Image":
        """Linear `light` as an image with this one's bit depth, curve, profile and EXIF."""
        values = encoded(light, self.encoding)
        pixels = quantised(values, 8 * self.pixels.itemsize) if self.pixels.dtype.kind == "u" else values
        profile = self.profile if np.atleast_3d(light).shape[2] == self.pixels.shape[2] else None
        return Image(pixels, self.encoding, profile, self.exif)

    def _as_integers(self, bits: int) -> "Image":
        # Eight linear bits would band in the shadows, and with no profile no tag could name a gamma.
        if (self.encoding == "linear" and bits == 8) or (isinstance(self.encoding, float) and not self.profile):
            return Image(quantised(encoded(self.linear(), "srgb"), bits), "srgb", None, self.exif)
        same = self.pixels.dtype == np.dtype(f"u{bits // 8}")
        return self if same else Image(quantised(unit_range(self.pixels), bits), self.encoding, self.profile, self.exif)

    def save(
        self,
        path: Path | str,
        *,
        bits: Literal[8, 16] | None = None,
        quality: Annotated[int, Field(ge=1, le=100)] = 95,
    ) -> None:
        """Write the image at its own depth, or at `bits`. `quality` is for JPEG.

        PFM and `.npy` hold linear floats, as does the TIFF of a float image.
        """
        from imgfw_sdk.files import png_jpeg, tiff

        path, extension = Path(path), extension_for(self, path)
        if extension in (".pfm", ".npy"):
            write_values(path, self.linear())
            return
        if "tif" in extension and self.pixels.dtype.kind == "f" and not bits:
            tiff.write(path, self.linear(), self.profile if self.encoding == "linear" else None, self.exif)
            return
        image = self._as_integers(8 if "jp" in extension else bits or min(16, 8 * self.pixels.itemsize))
        is_srgb = image.encoding == "srgb"
        if extension == ".png":
            path.write_bytes(png_jpeg.png_bytes(image.pixels, is_srgb, image.profile, image.exif))
        elif "tif" in extension:
            needs_tag = is_srgb and image.pixels.itemsize > 1
            tiff.write(
                path,
                image.pixels,
                image.profile or (srgb_profile(image.pixels.shape[2] == 1) if needs_tag else None),
                image.exif,
            )
        else:
            path.write_bytes(png_jpeg.jpeg_bytes(image.pixels, quality, image.profile, image.exif))

    def view(self) -> list[Panel]:
        """The image and its size."""
        height, width = self.pixels.shape[:2]
        return [photo_panel(self.pixels, self.encoding, f"{width}×{height}", self.profile)]
