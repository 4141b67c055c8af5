"""PNG and JPEG. Pillow reads the headers; OpenCV handles PNG pixels, which Pillow cuts to 8 bits."""

import io
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin, PngImagePlugin
from PIL.ExifTags import IFD, Interop

from imgfw.errors import InputError
from imgfw_sdk.arrays import Array
from imgfw_sdk.files.header import ORIENTATION_TAG, Header
from imgfw_sdk.files.limits import MOST_PIXELS
from imgfw_sdk.files.profiles import adobe_rgb_profile, stored_encoding

PNG_SIGNATURE = b"\x89PNG"
PNG_HEAD = 33  # Bytes of the signature and the IHDR chunk, which must come first.

# Pillow's own limit would refuse a phone's 200 MP. Ours is checked once the header is read.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, 2 * MOST_PIXELS)


def _png_exif(data: bytes) -> bytes | None:
    """Pillow finds EXIF that follows the pixels only by decoding them."""
    start = 8
    while start + 12 <= len(data):
        length, name = struct.unpack_from(">I4s", data, start)
        if name == b"eXIf":
            return b"Exif\0\0" + data[start + 8 : start + 8 + length]
        start += length + 12
    return None


def _from_exif(block: bytes | None) -> tuple[int, bytes | None, bool]:
    """The orientation, the block for the upright pixels, and whether it says Adobe RGB. A damaged one is dropped."""
    with suppress(Exception):
        exif = Image.Exif()
        exif.load(block or b"")
        # A camera that is set to Adobe RGB embeds no profile, and gives only this mark (DCF 2.0).
        is_adobe = (
            IFD.Interop in exif.get_ifd(IFD.Exif) and exif.get_ifd(IFD.Interop).get(Interop.InteropIndex) == "R03"
        )
        orientation, exif[ORIENTATION_TAG] = int(exif.get(ORIENTATION_TAG, 1)), 1
        with suppress(Exception):
            return orientation, block if orientation == 1 else exif.tobytes(), is_adobe
        return orientation, None, is_adobe
    return 1, None, False


def read_header(path: Path) -> Header:
    """The header, once the file is known to be whole."""
    data = path.read_bytes()
    stream, is_png = io.BytesIO(data), data.startswith(PNG_SIGNATURE)
    image = PngImagePlugin.PngImageFile(stream) if is_png else JpegImagePlugin.JpegImageFile(stream)
    if is_png:
        image.verify()
    elif data.find(b"\xff\xd9", stream.tell()) < 0:
        raise ValueError("it is truncated")
    dtype = np.dtype(np.uint16 if is_png and data[24] == 16 else np.uint8)
    is_grey = data[25] in (0, 4) if is_png else image.mode == "L"
    orientation, kept, is_adobe = _from_exif(image.info.get("exif") or (_png_exif(data) if is_png else None))
    profile = image.info.get("icc_profile") or (adobe_rgb_profile() if is_adobe and not is_png else None)
    # Tools write a gamma tag of 1/2.2 on anything, so only a linear one is believed.
    encoding = "linear" if image.info.get("gamma") == 1 and not profile else stored_encoding(dtype, profile)
    shape = image.height, image.width, 1 if is_grey else 3
    return Header(shape, dtype, "srgb" if "srgb" in image.info else encoding, 1, profile, kept, orientation)


def read_page(path: Path, page: int) -> Array:
    """The stored pixels."""
    data = path.read_bytes()
    if not data.startswith(PNG_SIGNATURE):  # OpenCV would take a broken JPEG stream without an error.
        image = JpegImagePlugin.JpegImageFile(io.BytesIO(data))
        return np.array(image.convert("RGB") if image.mode == "CMYK" else image)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("its pixels are damaged")
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, pixels)


def read_rgba(path: Path) -> Array:
    """A PNG's stored pixels with their alpha, (H, W, 4)."""
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise InputError(f"{path}: its pixels are damaged.")
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGBA if pixels.ndim == 2 else cv2.COLOR_BGRA2RGBA, pixels)


def _chunk(name: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def png_bytes(pixels: Array, is_srgb: bool = False, profile: bytes | None = None, exif: bytes | None = None) -> bytes:
    """A PNG file of 8- or 16-bit pixels, (H, W, 1, 3 or 4)."""
    order = cv2.COLOR_RGB2BGR if pixels.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
    data = cv2.imencode(".png", cv2.cvtColor(pixels, order) if pixels.shape[2] > 1 else pixels)[1]
    tags = _chunk(b"iCCP", b"ICC\0\0" + zlib.compress(profile)) if profile else _chunk(b"sRGB", b"\0") * is_srgb
    if exif:
        tags += _chunk(b"eXIf", exif.removeprefix(b"Exif\0\0"))
    return data[:PNG_HEAD].tobytes() + tags + data[PNG_HEAD:].tobytes()


def jpeg_bytes(pixels: Array, quality: int, profile: bytes | None = None, exif: bytes | None = None) -> bytes:
    """A JPEG file of 8-bit pixels, (H, W, 1 or 3), with colour at full resolution."""
    stream, image = io.BytesIO(), Image.fromarray(pixels if pixels.shape[2] == 3 else pixels[..., 0])
    image.save(stream, "JPEG", quality=quality, subsampling=0, icc_profile=profile, exif=exif or b"")
    return stream.getvalue()
