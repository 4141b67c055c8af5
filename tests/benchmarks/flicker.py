"""The flicker plugin beside least squares with the true profiles, and scikit-learn's NMF."""

import statistics
import tempfile
import time
from pathlib import Path

import av
import numpy as np

import imgfw
from benchmarks.flicker_clips import HERTZ, OBJECTS, SAMPLE_RATE, mixture, waveform, write_h264
from benchmarks.measure import IMGFW, fresh, table
from imgfw.runtime import collected_notes
from imgfw_flicker import (
    DecomposeGlossy,
    DecomposeMatte,
    ReadClip,
    ScoreLights,
    ScoreSteadiness,
    SeparateLights,
    SimulateClip,
    SteadyClip,
    scores,
)
from imgfw_flicker.decomposition.colours import highlight_tint, relative_colours
from imgfw_flicker.figures import wave_figures
from imgfw_flicker.measuring import measured
from imgfw_flicker.rhythm import fundamental
from imgfw_flicker.simulator.lamps import exposed
from imgfw_flicker.steps.pictures import stacked
from imgfw_sdk import ArrayFrames, Clip, Image, InputError
from imgfw_sdk.arrays import quantised
from imgfw_sdk.transfer import linear_to_srgb
from real_data import ROOT

CAMERAS = {"2,500 frames a second": {}, "240, with a rolling shutter": {"rate": 240, "readout_ms": 4}}


def _quietly(step, *given):
    """The step's result, or None if it refuses."""
    with collected_notes():
        try:
            return step.estimate(*given)
        except InputError:
            return None


def _timed(work, *given):
    began = time.perf_counter()
    return work(*given), time.perf_counter() - began


def _linear(clip):
    return np.stack([clip.frames.image(index).linear() for index in range(len(clip.frames))])


def _ours(clip, mix):
    found = _quietly(SeparateLights(), clip)
    return stacked(found.lights) if found else np.zeros(0)


def _least_squares(clip, mix):
    return np.tensordot(np.linalg.pinv(mix.profiles), _linear(clip), 1)


def _nmf(clip, mix):
    """Told the number of lamps, and run to convergence. A random start does some 5 dB better here than its default."""
    from sklearn.decomposition import NMF

    frames = _linear(clip)
    model = NMF(len(mix.lights), init="random", tol=1e-6, max_iter=5000, random_state=0)
    images = model.fit_transform(frames.reshape(len(frames), -1).T)
    return (images * model.components_.mean(1)).T.reshape(-1, *frames.shape[1:])


def _psnr(lights, mix):
    """Inside the object's mask. A refusal or a wrong count of lamps scores nothing."""
    if len(lights) != len(mix.lights):
        return 0.0
    found, true = lights[:, mix.inside], mix.lights[:, mix.inside]
    return scores.psnr(found[scores.matched(found, true)], true)


def _compressed(clip, folder):
    pictures = quantised(linear_to_srgb(_linear(clip)), 8)
    frames = ReadClip(path=write_h264(Path(folder, "clip.mp4"), pictures)).read().clip.frames
    return Clip(ArrayFrames(list(frames), frames.encoding))


def lamps():
    def row(count, compress):
        mixes = [mixture(thing, count, seed) for thing in OBJECTS for seed in range(7)]
        with tempfile.TemporaryDirectory() as folder:
            clips = [_compressed(mix.clip, folder) if compress else mix.clip for mix in mixes]
        runs = [
            [_timed(method, *pair) for pair in zip(clips, mixes, strict=True)]
            for method in (_ours, _least_squares, _nmf)
        ]
        decibels = [statistics.median(map(_psnr, (lights for lights, _ in run), mixes)) for run in runs]
        ours, _, nmf = (1000 * statistics.median(seconds for _, seconds in run) for run in runs)
        return f"{count} lamps{', H.264' * compress}", *decibels, ours, round(nmf), nmf / ours

    columns = ["Clips", "Ours, dB", "True profiles, dB", "NMF, dB", "Ours, ms", "NMF, ms", "Times faster"]
    table("Lamps' images: medians", columns, (row(count, compress) for compress in (False, True) for count in (2, 3)))


def lamp_counts():
    def counts(count):
        mixes = [mixture(thing, count, seed) for thing in OBJECTS for seed in range(20)]
        with tempfile.TemporaryDirectory() as folder:
            compressed = [_compressed(mix.clip, folder) for mix in mixes[::2]]
        right = [[len(_ours(clip, None)) == count for clip in clips] for clips in ([m.clip for m in mixes], compressed)]
        return count, *(f"{sum(each)} of {len(each)}" for each in right)

    table("The number of lamps is right", ["Lamps", "16-bit frames", "H.264"], map(counts, (1, 2, 3, 4)))


def _simulated(seed, **settings):
    scene = SimulateClip(seed=seed, lamps=2 + seed % 2, **settings).read()
    return Clip(ArrayFrames(list(scene.clip.frames), "linear")), scene.truth


def _colour_trial(clip, true_lights, true_colours):
    """The error of the colours that the highlights give, believed or not, and whether they were believed."""
    found = _quietly(SeparateLights(), clip)
    if found is None or len(found.lights) != len(true_lights):
        return 90.0, False
    lights, usable = found.unsmoothed.values, found.measured.values
    colours = relative_colours(lights, usable)
    tint = highlight_tint((lights / colours[:, None, None]).astype(np.float32), usable, found.unsmoothed.is_compressed)
    return scores.colour_error((colours * tint.colour)[scores.matched(lights, true_lights)], true_colours), tint.is_sure


def lamp_colours():
    def simulated(**settings):
        return [(clip, truth.lights, truth.colours) for clip, truth in (_simulated(n, **settings) for n in range(32))]

    def compressed(**settings):
        with tempfile.TemporaryDirectory() as folder:
            return [(_compressed(clip, folder), *truth) for clip, *truth in simulated(**settings)]

    def real(thing, clipped=0.1):
        mixes = (mixture(thing, 2 + n % 2, n, True, clipped) for n in range(32))
        return [(m.clip, m.lights, m.colours) for m in mixes]

    def row(name, cases):
        errors, believed = map(np.array, zip(*(_colour_trial(*case) for case in cases), strict=True))
        bad = errors > 5
        of_believed = float(np.median(errors[believed])) if believed.any() else ""
        caught, accepted = f"{(bad & ~believed).sum()} of {bad.sum()}", f"{(~bad & believed).sum()} of {(~bad).sum()}"
        return name, float(np.median(errors)), of_believed, caught, accepted

    scenes = {
        "Glossy, six hues": simulated,
        "The same as H.264": compressed,
        "The same, 288 pixels a side": lambda: compressed(height=288),
        "Glossy, one hue": lambda: simulated(hues=1),
        "Roughness 0.3–0.5": lambda: simulated(roughness=(0.3, 0.5)),
        "Matte": lambda: simulated(roughness=None),
        **{thing: lambda thing=thing: real(thing) for thing in OBJECTS},
        "apple, with its highlight not clipped": lambda: real("apple", 0),
    }
    columns = [
        "Scene",
        "Median error, °",
        "Of those given as absolute",
        "Over 5°, given as relative",
        "Others, absolute",
    ]
    table("Lamp colours", columns, (row(name, make()) for name, make in scenes.items()))


def intrinsic_images():
    names = ("lamp_colour", "specular_relative", "reflectance_colour", "reflectance_relative", "balance", "single_gain")

    def row(model, height, count):
        figures = []
        for clip, truth in (_simulated(seed, height=height) for seed in range(count)):
            found = _quietly(SeparateLights(), clip)
            parts = _quietly(model, found.lights, found.measured, found.unsmoothed)
            figures.append(ScoreLights().evaluate(found.lights, truth, **vars(parts)))
        medians = (statistics.median(each.get(f"{name}_error", 1.0) for each in figures) for name in names)
        return type(model).__name__, height, *medians

    cases = (DecomposeGlossy(), 144, 32), (DecomposeMatte(), 144, 32), (DecomposeGlossy(), 432, 8)
    table("Intrinsic images: median errors", ["Step", "Pixels a side", *names], (row(*each) for each in cases))


def shape_from_flicker():
    def row(name, **changes):
        example, changes = ROOT / "docs/examples/shape-from-flicker.yaml", {f"scene.{k}": v for k, v in changes.items()}
        runs = (imgfw.run(example, set=changes | {"scene.seed": seed}, cache=False) for seed in range(8))
        angles = [each["score.figures"]["mean_angle"] for each in runs]
        return name, statistics.median(angles), max(angles)

    rows = row("Far off, 25° to 35° from the camera"), row("Near, 35° to 55°", distance=3, slant=[35, 55])
    table("Normals of glossy balls under four flickering lamps", ["Lamps", "Median of mean angles", "Worst"], rows)


def waveforms():
    def row(lamp):
        volts = waveform(lamp)
        direct = wave_figures(volts, fundamental(volts[:, None]) if lamp != "IKEA_Lunnom" else HERTZ / SAMPLE_RATE)
        profile = exposed(volts[: SAMPLE_RATE // HERTZ], np.arange(250) * HERTZ / 2500, 0.0001 * HERTZ)
        scene = SimulateClip(lamps=1, percent_flicker=0, frames=1).read().truth.lights[0]
        noise = np.random.default_rng(0).standard_normal((250, *scene.shape), np.float32)
        light = scene * (profile / profile.mean()).astype(np.float32)[:, None, None, None]
        found = _quietly(SeparateLights(), Clip(ArrayFrames(light + noise * np.sqrt(light / 10_000), "linear")))
        with collected_notes():
            filmed = measured(found.profiles)[0][0][:2] if found else ("no flicker", "")
        return lamp, *direct[:2], *filmed

    names = ("Soraa_Healthy", "Ecosmart_Candelabra_LED", "LSG_Goodnight", "CFL", "Sylvania_60W", "IKEA_Lunnom")
    columns = ["Lamp", "Percent flicker", "Flicker index", "Percent, from a clip", "Index, from a clip"]
    table("Measured waveforms", columns, map(row, names))


def steadying():
    def left(seed, **settings):
        scene = SimulateClip(seed=seed, frames=96, **settings).read()
        clip = Clip(ArrayFrames(list(scene.clip.frames), "linear"))
        return ScoreSteadiness().evaluate(SteadyClip().estimate(clip).video, clip, scene.steady)["flicker_left"]

    rows = (
        (name, *(left(0, lamps=count, motion=motion, **camera) for motion in (0, 1) for count in (1, 2)))
        for name, camera in CAMERAS.items()
    )
    table(
        "Flicker left after steadying", ["Camera", "One lamp", "Two", "One, with a moving ball", "Two, with it"], rows
    )


def _broken_clip(kind, **camera):
    """150 frames with a cut, a dropped frame or a repeated one in the middle, and the same without flicker."""
    scenes = [
        SimulateClip(seed=seed, height=96, frames=151, **camera).read() for seed in (0, 3 if kind == "cut" else 0)
    ]
    later = {"cut": range(20, 100), "dropped": range(71, 151), "repeated": range(69, 149)}[kind]

    def joined(first, second):
        return Clip(ArrayFrames([*first.frames[:70], *second.frames.subset(later)], "linear"))

    return joined(*(each.clip for each in scenes)), joined(*(each.steady for each in scenes))


def steadying_breaks():
    def left(kind, camera):
        clip, truth = _broken_clip(kind, **camera)
        near = (Clip(each.frames[58:82]) for each in (SteadyClip().estimate(clip).video, clip, truth))
        return ScoreSteadiness().evaluate(*near)["flicker_left"]

    kinds = "cut", "dropped", "repeated"
    rows = ((name, *(left(kind, camera) for kind in kinds)) for name, camera in CAMERAS.items())
    table("Flicker left in the 24 frames round a break", ["Camera", "A cut", "A dropped frame", "A repeated one"], rows)


def _long_pictures(scene, count):
    """The scene's frames over and over, each with fresh noise, so that no two are alike."""
    periods = [av.VideoFrame.from_ndarray(each, "rgb24").reformat(format="yuv420p").to_ndarray() for each in scene]
    random = np.random.default_rng(0)
    noise = random.integers(0, 3, 2 * periods[0].size, np.uint8)
    for index in range(count):
        planes, start = periods[index % len(periods)], random.integers(periods[0].size)
        yield av.VideoFrame.from_ndarray(
            planes + noise[start : start + planes.size].reshape(planes.shape) - 1, "yuv420p"
        )


def long_clips():
    scene = SimulateClip(height=1080, width=1920, bits=8, encoding="srgb", electrons=40_000).read()
    frames, truth = list(scene.clip.frames), scene.truth.at_mean_strength()

    def rows(count):
        with tempfile.TemporaryDirectory() as scratch:
            clip = write_h264(Path(scratch, "clip.mp4"), _long_pictures(frames, count), preset="ultrafast")
            separate, steady = (
                fresh(IMGFW, "run", f"flicker.{name}", clip, "-o", Path(scratch, name), runs=1)
                for name in ("separate", "steady")
            )
            lights = [Image.read(each) for each in sorted(Path(scratch, "separate").glob("light_*.tif"))]
            profiles = np.loadtxt(Path(scratch, "separate", "profiles.csv"), delimiter=",", skiprows=1)[:, 1:]
            true = np.tile(truth.profiles, (count // len(frames), 1))
            error = np.abs(profiles[:, scores.matched(stacked(lights), truth.lights)] - true).max()
            before, after = (
                ReadClip(path=each).read().clip.frames for each in (clip, Path(scratch, "steady/steady.mp4"))
            )
            ends = [Clip(each[-len(frames) :]) for each in (after, before)]
            left = ScoreSteadiness().evaluate(*ends, Clip(ArrayFrames([scene.steady.frames[0]] * len(frames))))
        decibels = ScoreLights().evaluate(lights, truth)["lights_psnr"]
        yield "separate", count, *separate[:2], f"{decibels:.1f} dB; profiles within {error:.3f}"
        yield "steady", len(after), *steady[:2], f"{left['flicker_left']:.3f} of the flicker left"

    columns = ["Recipe", "Frames", "Seconds", "GB", "Result"]
    table("1080p H.264 under two lamps", columns, (row for count in (400, 2000) for row in rows(count)))
