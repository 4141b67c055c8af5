"""A video file as lazy frames."""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Interpolation

from imgfw_sdk import Frames, Image, InputError, thread_count
from imgfw_sdk.arrays import Array
from imgfw_sdk.files.limits import MOST_FRAMES, require_frames, require_pixels
from imgfw_sdk.transfer import Encoding

# Transfer curves by their numbers in ITU-T H.273.
LINEAR_CURVE, HIGH_RANGE_CURVES = 8, (16, 18)
LAST_FRAME_SECONDS = 0.1  # A file need not say how long its last frame is shown.
EXACT_COLOUR = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
"""Without these, FFmpeg's fast paths are off by a code or two."""


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise InputError(
            f"{path}: cannot be read as a video, and may be truncated or damaged ({error.strerror})."
        ) from error


def open_video(path: Path) -> InputContainer:
    """The file's container. A playlist in it can name nothing but files."""
    with _naming(path):
        container = av.open(str(path), options={"protocol_whitelist": "file"})
    if not container.streams.video:
        raise InputError(f"{path}: holds no video.")
    return container


def _turn(frame: av.VideoFrame) -> tuple[bool, int, int]:
    """How players turn and mirror it: whether rows become columns, and then the steps down and across, ±1."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
    is_sideways = bool(abs(b) > abs(a))
    down, across = (b, c) if is_sideways else (d, a)
    return is_sideways, -1 if down < 0 else 1, -1 if across < 0 else 1


def _ends_early(path: Path) -> bool:
    """Whether all tracks stop well before the duration that the file states. Matroska states no count of frames."""
    with open_video(path) as container, _naming(path):
        ends = (((each.pts or 0) + (each.duration or 0)) * each.time_base for each in container.demux() if each.size)
        return max(ends) + LAST_FRAME_SECONDS < 0.98 * (container.duration or 0) / av.time_base


class _Cursor:
    """A decoder, and its last few frames, since threads ask for theirs a little out of order."""

    def __init__(self, path: Path, start: int | None) -> None:
        container = open_video(path)
        stream = container.streams.video[0]
        if context := stream.codec_context:  # A codec that FFmpeg lacks has none.
            context.thread_type, context.thread_count = "AUTO", min(thread_count(), 8)
        if start is not None:
            container.seek(start, stream=stream)
        self.decoded = container.decode(stream)
        self.recent: dict[int, av.VideoFrame] = {}
        self.position = -1


class VideoFrames(Frames):
    """The frames of a video, upright, as 8- or 16-bit RGB. They are quickest to read in order.

    `stamps` are their times in units of `time_base`. `rate` is the capture's, as far as the file says.
    `pixel_aspect` is a pixel's width over its height.
    """

    def __init__(self, path: Path, encoding: Encoding | None = None) -> None:
        self.path = path.absolute()
        with open_video(path) as container, _naming(path):
            stream = container.streams.video[0]
            if (context := stream.codec_context) and context.width:
                require_pixels(path, context.width, context.height)
            packets = (each for each in container.demux(stream) if each.size)
            found = [(p.pts, p.is_keyframe, p.is_discard, p.is_corrupt) for p in islice(packets, MOST_FRAMES + 1)]
            stated, self.time_base = stream.frames, stream.time_base or Fraction(1)
            captured = container.metadata.get("com.android.capture.fps")  # Its slow motion states the playback rate.
            self.playback_rate = stream.average_rate or stream.guessed_rate or Fraction(25)
            self.rate = float(captured or self.playback_rate)
            self.sound_tracks = [index for index, each in enumerate(container.streams.audio) if each.codec_context]
            aspect = stream.sample_aspect_ratio or Fraction(1)
            kind = container.format.name.partition(",")[0]
        require_frames(path, len(found))
        is_damaged = not found or any(corrupt for *_, corrupt in found)
        if is_damaged or (kind == "mov" and len(found) < stated / 2) or (kind == "matroska" and _ends_early(path)):
            raise InputError(f"{path}: is truncated or damaged: only {len(found)} of its frames are there.")
        shown = [stamp for stamp, _, discarded, _ in found if not discarded]
        self.stamps: list[int] = sorted(each for each in shown if each is not None)
        self._keys = sorted(stamp for stamp, is_key, *_ in found if is_key and stamp is not None)
        if len(set(self.stamps)) < len(shown) or kind == "avi":
            self.stamps = []  # They are not the times at which frames are shown, so frames are counted.
        if not self.stamps or kind not in ("mov", "matroska"):
            self._keys = []  # Other formats have no index, and seeking in them may overshoot.
        self._cursors: list[_Cursor] = []
        self._lock = threading.Lock()
        first = self._frame(0)
        self.colour_tags = first.colorspace, first.color_primaries, first.color_trc
        self._is_deep, self._turn = first.format.components[0].bits > 8, _turn(first)
        self.pixel_aspect = 1 / aspect if self._turn[0] else aspect
        pixels = self._pixels(first)
        encoding = encoding or ("linear" if first.color_trc == LINEAR_CURVE else "srgb")
        super().__init__((f"frame {index + 1}" for index in range(len(shown))), pixels.shape, pixels.dtype, encoding)

    @property
    def is_high_range(self) -> bool:
        """Whether it is HDR video, under the PQ or HLG curve."""
        return self.colour_tags[2] in HIGH_RANGE_CURVES

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_cursors": [], "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_lock": threading.Lock()}

    def _cursor_for(self, index: int) -> _Cursor:
        """One that has the frame, or is on its way there. Two are kept, for readers at two places."""
        passed = bisect_right(self._keys, self.stamps[index]) if self._keys else 0
        key = self._keys[passed - 1] if passed > 1 else None
        first = 0 if key is None else bisect_left(self.stamps, key)
        near = [each for each in self._cursors if index in each.recent or first - 64 <= each.position < index]
        cursor = min(near, key=lambda each: abs(index - each.position)) if near else _Cursor(self.path, key)
        self._cursors = [cursor, *(each for each in self._cursors if each is not cursor)][:2]
        return cursor

    def _frame(self, index: int) -> av.VideoFrame:
        with self._lock, _naming(self.path):
            cursor = self._cursor_for(index)
            while cursor.position < index and (frame := next(cursor.decoded, None)):
                cursor.position = bisect_left(self.stamps, frame.pts or 0) if self.stamps else cursor.position + 1
                cursor.recent[cursor.position] = frame
                if len(cursor.recent) > 2 * thread_count():
                    del cursor.recent[next(iter(cursor.recent))]
            if index not in cursor.recent or cursor.recent[index].is_corrupt:
                raise InputError(f"{self.path}: is damaged at frame {index + 1}.")
            return cursor.recent[index]

    def _pixels(self, frame: av.VideoFrame) -> Array:
        # Planes convert faster, and FFmpeg's rgb48 has the wrong green.
        layout = "gbrp16le" if self._is_deep else "gbrp"
        rgb = av.video.reformatter.VideoReformatter().reformat(frame, format=layout, interpolation=EXACT_COLOUR)
        is_sideways, down, across = self._turn
        return np.ascontiguousarray(rgb.to_ndarray().swapaxes(0, int(is_sideways))[::down, ::across])

    def image(self, index: int) -> Image:
        """One frame, decoded now."""
        pixels = self._pixels(self._frame(index))
        if pixels.shape != self.shape:
            raise InputError(f"{self.path}: its size changes at frame {index + 1}. Cut it there.")
        return Image(pixels, self.encoding)
