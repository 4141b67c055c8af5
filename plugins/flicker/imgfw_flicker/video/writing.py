"""Writing frames as a video, with the timing and the sound of the video that they came from."""

import heapq
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import VideoReformatter

from imgfw_flicker.video.reading import EXACT_COLOUR, VideoFrames, open_video
from imgfw_sdk import Frames, in_threads, thread_count
from imgfw_sdk.arrays import quantised
from imgfw_sdk.transfer import linear_to_srgb

PLAYBACK_RATE = 30  # For frames that come from no video.
HEVC_SIDE, HEVC_FRAMES = 64, 3  # With less, x265 corrupts its memory or its time stamps.
RGB, BT709, UNSPECIFIED, BT601, SRGB_CURVE, LIMITED_RANGE = 0, 1, 2, 6, 13, 1  # As ITU-T H.273 and FFmpeg number them.
# x264's superfast preset does not look ahead, and so spends bits on still parts in every frame anew.
# Looking ahead makes files two or three times as small, in no more time.
ENCODER_OPTIONS = {
    "libx264": {"preset": "superfast", "x264-params": "mbtree=1:rc-lookahead=10"},
    "libx265": {"preset": "superfast", "x265-params": "log-level=error"},
}


def _pictures(frames: Frames, source: VideoFrames | None, stream: av.VideoStream) -> Iterator["av.Packet[Any]"]:
    """The encoded frames."""
    context = stream.codec_context

    def converted(index: int) -> av.VideoFrame:
        image = frames.image(index)
        pixels = image.pixels if source or image.encoding == "srgb" else quantised(linear_to_srgb(image.linear()), 8)
        if pixels.shape != (context.height, context.width, 3):
            pixels = np.broadcast_to(pixels, (*pixels.shape[:2], 3))
            pixels = np.pad(pixels, ((0, len(pixels) % 2), (0, pixels.shape[1] % 2), (0, 0)), "edge")
        pixels = quantised(pixels, 16) if pixels.dtype.kind == "f" else np.ascontiguousarray(pixels)
        frame = VideoReformatter().reformat(
            av.VideoFrame.from_numpy_buffer(cast(Any, pixels), "rgb24" if pixels.itemsize == 1 else "rgb48le"),
            format=context.pix_fmt,
            dst_colorspace=BT601 if context.colorspace == UNSPECIFIED else context.colorspace,  # As it was read.
            dst_color_range=LIMITED_RANGE,
            interpolation=EXACT_COLOUR,
        )
        frame.pts = source.stamps[index] if source and source.stamps else index
        frame.time_base = context.time_base
        return frame

    for frame in in_threads(converted, range(len(frames)), "Writing the video"):
        yield from stream.encode(frame)
    yield from stream.encode()


def _sound(original: InputContainer, track: int, output: OutputContainer) -> Iterator["av.Packet[Any]"]:
    """A sound track's packets for `output`: as they are, or as AAC if its format has no place for them."""
    stream = original.streams.audio[track]
    codec, channels = stream.codec_context.name, stream.codec_context.channels
    is_copied = codec in output.supported_codecs and not codec.startswith("pcm")
    if is_copied:
        copy = output.add_stream_from_template(stream)
    else:
        copy = output.add_stream("aac", 48_000, layout="mono" if channels == 1 else "stereo")

    def packets() -> Iterator["av.Packet[Any]"]:
        for packet in original.demux(stream):
            if not is_copied:
                yield from (each for frame in packet.decode() for each in copy.encode(frame))
            elif packet.dts is not None:
                packet.stream = copy
                yield packet
        yield from () if is_copied else copy.encode()

    return packets()


def _picture_stream(
    output: OutputContainer, frames: Frames, source: VideoFrames | None, quality: int
) -> av.VideoStream:
    height, width, _ = frames.shape
    is_deep = source is not None and source.dtype != np.uint8
    codec = "libx265" if is_deep and min(height, width) >= HEVC_SIDE and len(frames) >= HEVC_FRAMES else "libx264"
    rate = source.playback_rate if source else Fraction(PLAYBACK_RATE)
    stream = cast(av.VideoStream, output.add_stream(codec, rate, {"crf": str(quality)} | ENCODER_OPTIONS[codec]))
    context = stream.codec_context
    context.width, context.height = width + width % 2, height + height % 2  # Players need halved colour.
    context.pix_fmt, context.thread_count = "yuv420p10le" if is_deep else "yuv420p", thread_count()
    matrix, context.color_primaries, context.color_trc = source.colour_tags if source else (BT709, BT709, SRGB_CURVE)
    # Players guess a matrix that is not named from the picture's size, and must guess as they did for the source.
    context.colorspace, context.color_range = BT709 if matrix == RGB else matrix, LIMITED_RANGE
    context.time_base = source.time_base if source and source.stamps else 1 / rate
    if source:
        context.sample_aspect_ratio = source.pixel_aspect
    return stream


def write_video(path: Path, frames: Frames, source: VideoFrames | None, quality: int) -> None:
    """Write `frames` as H.264 of the constant rate factor `quality`; or HEVC, if `source` has over 8 bits."""
    with av.open(str(path), "w") as output, ExitStack() as stack:
        tracks = [_pictures(frames, source, _picture_stream(output, frames, source, quality))]
        if source:
            for track in source.sound_tracks:
                tracks.append(_sound(stack.enter_context(open_video(source.path)), track, output))
        for packet in heapq.merge(*tracks, key=lambda each: (each.dts or 0) * each.time_base):
            output.mux(packet)
