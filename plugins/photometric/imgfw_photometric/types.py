"""The plugin's own data types."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from imgfw_sdk import Data, Image, Map, Normals, Panel
from imgfw_sdk.arrays import Array, FloatArray, quantised
from imgfw_sdk.pictures import Palette, photo_panel, thinned, usual_range
from imgfw_sdk.types.formats import extension_for


@dataclass(frozen=True, eq=False)
class Lights(Data):
    """For each image's name, a unit vector towards its lamp, (N, 3), on the axes of Normals.

    `intensities`, (N,), are relative. An image that was left out has 0, and a direction of NaN unless it was listed.
    """

    names: tuple[str, ...]
    directions: FloatArray
    intensities: FloatArray

    formats = (".lp",)

    def save(self, path: Path | str) -> None:
        """Write RTI's list: a count, then a name and a direction a line. One that is not known is 0 0 0."""
        extension_for(self, path)
        pairs = zip(self.names, np.nan_to_num(self.directions), strict=True)
        rows = [f"{name} {x:.6f} {y:.6f} {z:.6f}" for name, (x, y, z) in pairs]
        Path(path).write_text("\n".join([str(len(rows)), *rows, ""]), "utf-8")

    def view(self) -> list[Panel]:
        """The lamps as the camera would see them from above, with rings every 30°."""
        import cv2

        canvas, radius = np.full((512, 512, 3), 32, np.uint8), 240
        for angle in np.radians((30, 60, 90)):
            cv2.circle(canvas, (256, 256), round(radius * np.sin(angle)), (110, 110, 110), 1, cv2.LINE_AA)
        for (x, y, _), share in zip(self.directions, self.intensities / self.intensities.max(), strict=True):
            if share > 0:
                place = round(256 + radius * x), round(256 - radius * y)
                cv2.circle(canvas, place, round(2 + 6 * share**0.5), (255, 214, 102), -1, cv2.LINE_AA)
        return [photo_panel(canvas, "srgb", "The lamps from above; larger is stronger. Rings are 30° apart.")]


@dataclass(frozen=True, eq=False)
class Height(Map):
    """Height towards the camera, above the lowest point: in millimetres, or in pixel widths."""

    unit: Literal["mm", "px"] = "px"

    def scale(self) -> tuple[tuple[float, float], Palette, str]:
        """High is red."""
        return usual_range(self.values), "turbo", f"{self.unit}; larger is nearer"


@dataclass(frozen=True, eq=False)
class Mesh(Data):
    """`vertices`, (V, 3), on the axes of Normals; `faces`, (F, 3); and each vertex's place `uv` on `texture`."""

    vertices: FloatArray
    faces: Array
    uv: FloatArray
    texture: Image

    formats = (".glb",)

    def save(self, path: Path | str) -> None:
        """Write binary glTF."""
        import PIL.Image
        import trimesh

        extension_for(self, path)
        picture = PIL.Image.fromarray(self.texture.pixels)
        picture.format = "JPEG"  # trimesh keeps this format; as PNG, the texture would be most of the file.
        material = trimesh.visual.material.PBRMaterial(baseColorTexture=picture, metallicFactor=0, roughnessFactor=0.8)
        visual = trimesh.visual.TextureVisuals(uv=self.uv, material=material)
        mesh = trimesh.Trimesh(self.vertices, self.faces, visual=visual, process=False)
        Path(path).write_bytes(mesh.export(file_type="glb"))


@dataclass(frozen=True, eq=False)
class Relighting(Data):
    """Normals and an 8-bit sRGB albedo, which the report shows under a light that one drags."""

    normals: Normals
    albedo: Image

    def view(self) -> list[Panel]:
        """The albedo, and the viewer that takes its place where scripts run."""
        from imgfw_sdk.files.png_jpeg import png_bytes

        (panel,) = Image(thinned(self.albedo.pixels)).view()
        normals = base64.b64encode(png_bytes(quantised((thinned(self.normals.values) + 1) / 2, 8))).decode()
        viewer = Path(__file__).with_name("relight.html").read_text("utf-8").replace("NORMALS", normals)
        return [Panel(panel.picture, panel.media_type, "Drag on the picture to move the light.", html=viewer)]
