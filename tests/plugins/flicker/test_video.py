import pickle
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

import imgfw
from imgfw_flicker import ReadClip, ScoreLights, ScoreSteadiness, SeparateLights, SimulateClip, SteadyClip
from imgfw_flicker.types import Video
from imgfw_sdk import ArrayFrames, Clip, InputError

PHONE = {"rate": 240, "readout_ms": 4, "bits": 8, "encoding": "srgb", "frames": 60}


def write(
    path,
    pictures,
    codec="libx264",
    layout="yuv420p",
    sound=None,
    stamps=None,
    turn=0,
    curve=2,
    mirror=False,
    aspect=1,
    **options,
):
    """A video at 30 frames a second, with a tone of 440 Hz if a `sound` codec is given."""
    with av.open(str(path), "w", options={"movflags": "faststart"} if str(path).endswith("mp4") else {}) as file:
        stream = file.add_stream(codec, 30, {"crf": "12", "preset": "veryfast"} | options if "x26" in codec else {})
        context = stream.codec_context
        context.height, context.width, context.pix_fmt = *pictures[0].shape[:2], layout
        context.color_trc, context.sample_aspect_ratio = curve, Fraction(aspect)
        if turn or mirror:
            stream.set_display_rotation(turn, hflip=mirror)
        track = sound and file.add_stream(sound, 48_000, layout="mono")
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24" if picture.itemsize == 1 else "rgb48le")
            frame.pts, frame.time_base = stamps[index] if stamps else index, Fraction(1, 30)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
        if track:
            samples = np.sin(2 * np.pi * 440 / 48_000 * np.arange(1600 * len(pictures)), dtype=np.float32)
            tone = av.AudioFrame.from_ndarray(samples[None] / 2, "fltp", "mono")
            tone.sample_rate, tone.pts = 48_000, 0
            file.mux(track.encode(tone) + track.encode())
    return Path(path)


def heard(path):
    with av.open(str(path)) as file:
        return np.concatenate([each.to_ndarray()[0] for each in file.decode(audio=0)])


def ramp(count):
    return [np.full((32, 48, 3), 2 * index + 10, np.uint8) for index in range(count)]


@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("a.mkv", "libx264", "yuv444p"),
        ("a.avi", "libx264", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj420p"),
        ("a.h264", "libx264", "yuv420p"),
        ("a.mts", "libx264", "yuv420p"),
        ("é 100%d.MOV", "prores_ks", "yuv422p10le"),
    ],
)
def test_frames_come_in_any_order_and_after_pickling(name, codec, layout):
    path = write("x" + Path(name).suffix, ramp(100), codec, layout, g="10").rename(name)
    frames = pickle.loads(pickle.dumps(ReadClip(path=path).read().clip.frames))
    assert len(frames) == 100
    for index in (99, 0, 1, 85, 3, 40, 39, 41, 2):
        assert frames[index].mean() / (257 if frames.dtype == np.uint16 else 1) == pytest.approx(
            2 * index + 10, abs=1.1
        )


def test_an_upright_phones_video_is_read_upright():
    picture = np.zeros((32, 48, 3), np.uint8)
    picture[:8] = 200
    frame = ReadClip(path=write("a.mp4", [picture] * 2, turn=-90)).read().clip.frames[0]
    assert frame.shape == (48, 32, 3)
    assert frame[:, -6:].mean() > 190  # A quarter turn clockwise takes the top to the right.


@pytest.mark.parametrize("turn", [0, 90, 180, -90])
@pytest.mark.parametrize("mirror", [False, True])
def test_a_video_is_turned_and_mirrored_as_players_show_it(turn, mirror):
    picture = np.zeros((32, 48, 3), np.uint8)
    picture[:16, :16] = 200
    frame = ReadClip(path=write("a.mp4", [picture] * 2, turn=turn, mirror=mirror)).read().clip.frames[0]
    assert frame == pytest.approx(np.rot90(picture, turn // 90)[:, :: -1 if mirror else 1].astype(int), abs=10)


@pytest.mark.parametrize("layout", ["yuv420p10le", "yuv422p10le", "yuv444p12le", "yuv420p16le", "gbrp16le"])
@pytest.mark.parametrize(("width", "count"), [(47, 4), (64, 2), (64, 4)])
def test_deep_video_keeps_its_colours_in_and_out(layout, width, count):
    picture = np.full((64, width, 3), (200 * 257, 100 * 257, 50 * 257), np.uint16)
    frames = ReadClip(path=write("a.mkv", [picture] * count, "ffv1", layout)).read().clip.frames
    Video(frames, source=frames).save("b.mp4")
    for each in (frames, ReadClip(path=Path("b.mp4")).read().clip.frames):
        assert each[1].mean((0, 1)) / 257 == pytest.approx((200, 100, 50), abs=1.5)


@pytest.mark.parametrize(("turn", "aspect"), [(0, Fraction(4, 3)), (90, Fraction(3, 4))])
def test_pixels_that_are_not_square_keep_their_shape(turn, aspect):
    frames = ReadClip(path=write("a.mp4", ramp(2), turn=turn, aspect="4/3")).read().clip.frames
    Video(frames, source=frames).save("b.mp4")
    with av.open("b.mp4") as file:
        assert file.streams.video[0].sample_aspect_ratio == aspect


def test_a_missing_video_is_not_called_damaged():
    with pytest.raises(InputError, match="does not exist"):
        ReadClip(path=Path("a.mp4")).read()


@pytest.mark.parametrize(("name", "kept"), [("a.mp4", 0), ("a.mp4", 0.01), ("a.mp4", 0.7), ("a.mkv", 0.7)])
def test_a_broken_video_is_named(simulated, name, kept):
    path = write(name, list(simulated(**PHONE)[0].frames))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"{name}: .*truncated or damaged"):
        ReadClip(path=path).read()


def test_a_compressed_clip_separates_and_its_playback_rate_is_pointed_out(simulated):
    clip, truth = simulated(height=144, bits=8, encoding="srgb")
    result = imgfw.run("flicker.separate", write("a.mp4", list(clip.frames)))
    assert ScoreLights().evaluate(result["lamps.lights"], truth)["lights_psnr"] > 35
    assert "contradicts the stated rate of 30" in result.steps["flicker"].notes[0]


@pytest.mark.parametrize("quality", [10, 18, 23])
def test_compression_adds_no_lamps(simulated, quality):
    Video(simulated(bits=8, encoding="srgb")[0].frames).save("a.mp4", quality=quality)
    assert len(SeparateLights().estimate(ReadClip(path=Path("a.mp4")).read().clip).lights) == 2


def test_one_lamp_in_a_quickly_compressed_clip_is_one(simulated):
    path = write("a.mp4", list(simulated(bits=8, encoding="srgb", lamps=1)[0].frames), crf="23", preset="ultrafast")
    assert len(SeparateLights().estimate(ReadClip(path=path).read().clip).lights) == 1


def test_highlights_too_small_for_video_give_only_relative_colours(simulated):
    path = write("a.mp4", list(simulated(bits=8, encoding="srgb")[0].frames), crf="18")
    assert imgfw.run("flicker.separate", path)["parts.colours"].is_relative


def test_hdr_video_is_steadied_at_its_depth_but_not_separated(simulated):
    pictures = [each * np.uint16(257) for each in simulated(**PHONE)[0].frames[:24]]
    path = write("a.mp4", pictures, layout="yuv420p10le", curve=18)
    with pytest.raises(InputError, match="HDR"):
        SeparateLights().estimate(ReadClip(path=path).read().clip)
    imgfw.run("flicker.steady", path, "out")
    steady = ReadClip(path=Path("out/steady.mp4")).read().clip
    assert steady.is_high_range
    assert steady.frames.dtype == np.uint16


@pytest.mark.parametrize(
    ("settings", "most"),
    [
        ({"lamps": 3}, 0.1),
        ({"lamps": 1, "motion": 1}, 0.1),
        ({"rate": 240, "readout_ms": 4, "motion": 1}, 0.1),
        ({"rate": 240, "readout_ms": 4, "mains_hz": 60}, 0.05),
        ({"rate": 29.5, "readout_ms": 25, "mains_hz": 60, "lamps": 1}, 0.1),
    ],
    ids=str,
)
def test_steadying_takes_the_flicker_out(simulated, settings, most):
    clip, steady = simulated(frames=80, **settings)[0], SimulateClip(height=96, frames=80, **settings).read().steady
    figures = ScoreSteadiness().evaluate(SteadyClip().estimate(clip).video, clip, steady)
    assert figures["flicker_left"] < most
    assert figures["steady_psnr"] > 36


@pytest.mark.parametrize(("index", "level"), [(0, 0), (30, 0), ([20, 35], 0), (30, 255), (59, 255)])
def test_a_black_frame_or_a_flash_stays_and_the_rest_is_steadied(simulated, index, level):
    frames, rest = np.array(simulated(**PHONE)[0].frames), np.delete(np.arange(60), index)
    frames[index] = level
    clip, truth = ArrayFrames(frames), SimulateClip(height=96, **PHONE).read().steady.frames
    steady = SteadyClip().estimate(Clip(clip)).video.frames
    assert np.array(steady)[index].mean() == pytest.approx(level, abs=25)  # It takes a gain too.
    assert (
        ScoreSteadiness().evaluate(*(Clip(each.subset(rest)) for each in (steady, clip, truth)))["flicker_left"] < 0.15
    )


def test_both_sides_of_a_cut_are_steadied(simulated):
    settings = [PHONE | {"seed": seed, "percent_flicker": 15} for seed in (0, 3)]
    clips = [np.array(simulated(**each)[0].frames[:30]) for each in settings]
    truths = [np.array(SimulateClip(height=96, **each).read().steady.frames[:30]) for each in settings]
    clip, truth = (ArrayFrames(np.r_[first, second // 2]) for first, second in (clips, truths))
    steady = SteadyClip().estimate(Clip(clip)).video.frames
    for side in (slice(22, 30), slice(30, 38)):
        assert ScoreSteadiness().evaluate(*(Clip(each[side]) for each in (steady, clip, truth)))["flicker_left"] < 0.2


@pytest.mark.parametrize("order", [np.r_[:28, 29:60], np.r_[:29, 28:60]], ids=["dropped", "repeated"])
def test_a_slip_of_one_frame_leaves_no_flicker_round_it(simulated, order):
    clip, truth = simulated(**PHONE)[0].frames.subset(order), SimulateClip(height=96, **PHONE).read().steady.frames
    near = (Clip(each[22:36]) for each in (SteadyClip().estimate(Clip(clip)).video.frames, clip, truth))
    assert ScoreSteadiness().evaluate(*near)["flicker_left"] < 0.1


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_frames_of_floats_are_steadied_without_clipping(simulated, kind):
    frames = (np.array(simulated(frames=80, lamps=3)[0].frames) / 10_000).astype(kind)
    steady = np.array(SteadyClip().estimate(Clip(ArrayFrames(frames, "linear"))).video.frames)
    assert steady.dtype == kind
    assert steady.mean((1, 2, 3)) == pytest.approx(np.full(80, frames.mean()), rel=0.02)


def test_a_panning_camera_is_steadied(simulated):
    def panned(frames):
        return Clip(ArrayFrames([each[:, 2 * index : 2 * index + 96] for index, each in enumerate(frames)], "srgb"))

    settings = PHONE | {"width": 220, "lamps": 1}
    clip, truth = (
        panned(simulated(**settings)[0].frames),
        panned(SimulateClip(height=96, **settings).read().steady.frames),
    )
    assert ScoreSteadiness().evaluate(SteadyClip().estimate(clip).video, clip, truth)["flicker_left"] < 0.1


@pytest.mark.parametrize(
    ("settings", "cause"), [({"percent_flicker": 0, "motion": 0.3}, "No flicker"), ({"frames": 6}, "Too few")]
)
def test_a_clip_with_nothing_to_steady_is_refused(simulated, settings, cause):
    with pytest.raises(InputError, match=cause):
        SteadyClip().estimate(simulated(**settings)[0])


@pytest.mark.parametrize(("name", "sound"), [("a.mp4", "aac"), ("a.mov", "pcm_s16le")])
def test_the_steady_video_keeps_its_sound_timing_and_colours(simulated, name, sound):
    stamps = [index + max(0, index - 30) for index in range(60)]  # It slows down half way.
    path = write(name, list(simulated(**PHONE)[0].frames), sound=sound, stamps=stamps)
    for _ in range(2):  # The second run has the steadied clip from the cache.
        imgfw.run("flicker.steady", path, "out")
    before, after = (ReadClip(path=each).read().clip for each in (path, Path("out/steady.mp4")))
    truth = SimulateClip(height=96, **PHONE).read().steady
    figures = ScoreSteadiness().evaluate(after, before, truth)
    assert figures["flicker_left"] < 0.2
    assert np.mean(after.frames, (0, 1, 2)) == pytest.approx(np.mean(truth.frames[0], (0, 1)), abs=1.5)
    assert [30 * each * after.frames.time_base for each in after.frames.stamps] == stamps
    tone = heard("out/steady.mp4")
    assert len(tone) == pytest.approx(96_000, abs=2048)
    assert np.abs(np.fft.rfft(tone[:48_000])).argmax() == 440
    assert sound != "aac" or np.array_equal(tone, heard(path))


def test_a_video_that_names_no_colour_matrix_keeps_its_codes_and_names_none():
    frames = ReadClip(path=write("a.mp4", np.full((3, 32, 32, 3), (200, 60, 30), np.uint8))).read().clip.frames
    Video(frames, source=frames).save("b.mp4")
    with av.open("a.mp4") as source, av.open("b.mp4") as copy:
        before, after = next(source.decode()), next(copy.decode())
    assert after.colorspace == before.colorspace == 2  # "Unspecified" in ITU-T H.273.
    assert after.to_ndarray() == pytest.approx(before.to_ndarray().astype(int), abs=1)


def test_a_still_scene_takes_little_more_room_than_x264s_default_gives_it(simulated):
    frames = simulated(height=192, percent_flicker=0, electrons=4000, **PHONE)[0].frames
    Video(frames).save("a.mp4")
    assert Path("a.mp4").stat().st_size < 1.3 * write("b.mp4", list(frames), crf="18", preset="medium").stat().st_size


def test_linear_grey_frames_of_an_odd_size_make_an_ordinary_video():
    Video(ArrayFrames(np.full((3, 33, 47, 1), 0.2159, np.float32), "linear")).save("a.mp4")
    frame = ReadClip(path=Path("a.mp4")).read().clip.frames[2]
    assert frame.shape == (34, 48, 3)
    assert frame == pytest.approx(128, abs=1)  # The sRGB code of that light.
