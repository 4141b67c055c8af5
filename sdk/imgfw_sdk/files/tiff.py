"""TIFF of 8 or 16 bits or floats, with one page or many."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL.ExifTags import IFD, Base
from PIL.Image import Exif
from tifffile import PHOTOMETRIC

from imgfw.errors import InputError
from imgfw_sdk.arrays import Array
from imgfw_sdk.files.header import ORIENTATION_TAG, Header, colour_channels
from imgfw_sdk.files.limits import require_frames
from imgfw_sdk.files.profiles import stored_encoding

DESCRIPTIVE_TAGS = (
    Base.Make,
    Base.Model,
    Base.Software,
    Base.DateTime,
    Base.Artist,
    Base.Copyright,
    Base.ImageDescription,
    Base.XResolution,
    Base.YResolution,
    Base.ResolutionUnit,
)
GREY = PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE
MOST_CHANNELS = 16  # Editors keep selections as further channels of alpha.

# tifffile logs each fault of a damaged file; one message of ours takes their place.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def _pages(file: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    """The pages that are not thumbnails."""
    pages = [page.aspage() for page in file.pages]
    return [page for page in pages if not page.is_reduced] or pages


def _points_to_a_lost_page(file: tifffile.TiffFile) -> bool:
    """A whole file's chain of pages ends with an offset of zero."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    return file.filehandle.read(file.tiff.offsetsize) != bytes(file.tiff.offsetsize)


def _described(exif: Exif) -> Exif:
    """Only the tags that describe the photograph, and not how its pixels are stored."""

    def plain(tags: Mapping[int, Any]) -> dict[int, Any]:
        """Pillow reads any text as Latin-1, but writes only ASCII unless it is given bytes."""
        return {
            tag: each.encode("latin-1", "replace") if isinstance(each, str) and not each.isascii() else each
            for tag, each in tags.items()
            if tag != IFD.Interop
        }

    kept = Exif()
    kept.update(plain({tag: exif[tag] for tag in DESCRIPTIVE_TAGS if tag in exif}))
    kept.update({tag: plain(group) for tag in (IFD.Exif, IFD.GPSInfo) if (group := exif.get_ifd(tag))})
    if str(exif.get(Base.ImageDescription)).startswith(("ImageJ", "<", "{")):  # These give the layout of the pages.
        del kept[Base.ImageDescription]
    return kept


def _exif(path: Path) -> bytes | None:
    with path.open("rb") as file, suppress(Exception):  # Damaged tags cost only themselves.
        exif = Exif()
        exif.load_from_fp(file)
        return _described(exif).tobytes()
    return None


def _require_picture(path: Path, page: tifffile.TiffPage) -> None:
    """Refuse what would be read as other colours than it holds."""
    is_decoded_to_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression == tifffile.COMPRESSION.JPEG
    if page.photometric not in (*GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE) and not is_decoded_to_rgb:
        kind = PHOTOMETRIC(page.photometric).name.replace("SEPARATED", "CMYK")
        raise InputError(f"{path}: its colours are {kind}. Save it as RGB or grey.")
    if page.samplesperpixel > (4 if page.photometric in GREY else MOST_CHANNELS):
        raise InputError(f"{path}: has {page.samplesperpixel} channels. Save it as RGB or grey, or a page a channel.")


def read_header(path: Path) -> Header:
    """The first page's header, once the file is known to be whole."""
    with tifffile.TiffFile(path) as file:
        require_frames(path, len(file.pages))
        pages = _pages(file)
        ends = [start + size for p in pages for start, size in zip(p.dataoffsets, p.databytecounts, strict=True)]
        if not pages or max(ends) > file.filehandle.size or _points_to_a_lost_page(file):
            raise ValueError("it is truncated")
        first = pages[0]
        if len({(page.shape, page.dtype) for page in pages}) > 1:
            raise InputError(f"{path}: its pages differ in size or bit depth.")
        if (file.imagej_metadata or {}).get("images", 1) > len(pages):
            raise InputError(f"{path}: is an ImageJ stack that lists only its first page. Save it as a sequence.")
        _require_picture(path, first)
        channels, dtype = colour_channels(first.samplesperpixel), np.dtype(first.dtype)
        if first.photometric == PHOTOMETRIC.PALETTE:
            channels, dtype = 3, np.dtype(np.uint8)
        encoding = stored_encoding(np.dtype(np.uint8) if dtype.kind == "b" else dtype, first.iccprofile)
        shape, orientation = (first.imagelength, first.imagewidth, channels), first.tags.valueof(ORIENTATION_TAG, 1)
        is_described = any(tag in first.tags for tag in (IFD.Exif, Base.Make, Base.Artist, Base.Copyright))
        exif = _exif(path) if is_described or first.tags.valueof(Base.XResolution, (1, 1)) != (1, 1) else None
        offsets = tuple(page.offset for page in pages)
        return Header(shape, dtype, encoding, len(pages), first.iccprofile, exif, int(orientation), offsets)


def read_page(path: Path, offset: int) -> Array:
    """The stored pixels of the page that begins at one of the header's `offsets`."""
    with tifffile.TiffFile(path) as file:
        file.filehandle.seek(offset)
        chosen = tifffile.TiffPage(file, 0)
        pixels: Array = np.moveaxis(chosen.asarray(), 0, -1) if chosen.axes.startswith("S") else chosen.asarray()
        if chosen.photometric == PHOTOMETRIC.PALETTE and chosen.colormap is not None:
            colours = chosen.colormap.T >> (8 if chosen.colormap.max() > 255 else 0)  # Some programs write bytes.
            return np.asarray(colours.astype(np.uint8).take(np.atleast_3d(pixels)[..., 0], 0))
        if chosen.photometric == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind != "f":
            pixels = ~pixels
        if 8 < chosen.bitspersample < 16 or 1 < chosen.bitspersample < 8:
            pixels <<= 8 * pixels.itemsize - chosen.bitspersample
        return pixels


def _write_with_exif(path: Path, pixels: Array, profile: bytes | None, block: bytes) -> None:
    """tifffile writes no EXIF and Pillow no 16-bit colour, so Pillow writes the tags and the pixels follow."""
    source, (height, width, channels) = Exif(), pixels.shape
    source.load(block)
    tags = _described(source)
    tags.endian = "<"
    tags.update(
        {
            Base.ImageWidth: width,
            Base.ImageLength: height,
            Base.BitsPerSample: (8 * pixels.itemsize,) * channels,
            Base.SampleFormat: (3 if pixels.dtype.kind == "f" else 1,) * channels,
            Base.Compression: 1,
            Base.PhotometricInterpretation: int(PHOTOMETRIC.RGB if channels == 3 else PHOTOMETRIC.MINISBLACK),
            Base.SamplesPerPixel: channels,
            Base.RowsPerStrip: height,
            Base.StripOffsets: 0,  # Pillow adds the length of the tags.
            Base.StripByteCounts: pixels.nbytes,
        }
        | ({Base.InterColorProfile: profile} if profile else {})
    )
    with path.open("wb") as file:
        file.write(tags.tobytes().removeprefix(b"Exif\0\0"))
        pixels.astype(pixels.dtype.newbyteorder("<"), copy=False).tofile(file)


def write(path: Path, pixels: Array, profile: bytes | None = None, exif: bytes | None = None) -> None:
    """Write (H, W, 1 or 3) pixels as they are."""
    if exif and pixels.nbytes < 2**32:
        _write_with_exif(path, pixels, profile, exif)
        return
    is_colour = pixels.shape[2] == 3
    layout = "rgb" if is_colour else "minisblack"
    tifffile.imwrite(
        path, pixels if is_colour else pixels[..., 0], photometric=layout, iccprofile=profile, metadata=None
    )
