"""Steps that read one file."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from imgfw.steps import Capture
from imgfw_sdk.types.image import Image
from imgfw_sdk.types.maps import Convention, Depth, Disparity, Mask, Normals


class ReadImage(Capture):
    """Read one image at its full depth."""

    path: Path = Field(description="A PNG, JPEG, TIFF, PFM, .npy or camera raw file.")
    encoding: Literal["srgb", "linear"] | None = Field(None, description="Overrules the file's transfer curve.")

    def read(self) -> Image:
        """The image."""
        return Image.read(self.path, self.encoding)


class ReadMask(Capture):
    """Read a mask from an image that is bright inside."""

    path: Path = Field(description="Any image file.")

    def read(self) -> Mask:
        """The mask."""
        return Mask.read(self.path)


class ReadDisparity(Capture):
    """Read a disparity map, such as one that another program made."""

    path: Path = Field(description="A PFM, float TIFF or .npy file; larger is nearer.")
    unit: Literal["px", "relative"] = Field("px", description="Pixels between neighbouring views, or no unit.")

    def read(self) -> Disparity:
        """The map."""
        return Disparity(Disparity.read(self.path).values, self.unit)


class ReadDepth(Capture):
    """Read a depth map."""

    path: Path = Field(description="A PFM, float TIFF or .npy file; larger is farther.")
    unit: Literal["m", "relative"] = Field("m", description="Metres, or no unit.")

    def read(self) -> Depth:
        """The map."""
        return Depth(Depth.read(self.path).values, self.unit)


class ReadNormals(Capture):
    """Read a normal map, or a file of vectors."""

    path: Path = Field(description="An 8- or 16-bit normal map, or a PFM, float TIFF or .npy file.")
    convention: Convention = Field("opengl", description="Green is up for OpenGL, and down for DirectX.")

    def read(self) -> Normals:
        """The normals."""
        return Normals.read(self.path, self.convention)
