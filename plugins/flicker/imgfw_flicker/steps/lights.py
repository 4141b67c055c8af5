"""Steps that work on a clip's flicker."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from imgfw_flicker.types import FlickerTable, Footage, Profiles, Unsmoothed, Video
from imgfw_sdk import Clip, ComputedFrames, Estimator, Figures, Image, InputError, Mask, note


@dataclass(frozen=True)
class Separation:
    """`lights` are linear, and add up to the mean frame. `measured` is false where pixels clip or move."""

    lights: list[Image]
    profiles: Profiles
    measured: Mask
    unsmoothed: Unsmoothed


@dataclass(frozen=True)
class Flicker:
    """The same figures as a table to save and by name."""

    table: FlickerTable
    figures: Figures


@dataclass(frozen=True)
class Steadied:
    """`frames` is the same clip, and is there only if it did not come from a video."""

    video: Video
    frames: Video | None


class SeparateLights(Estimator):
    """Separate a clip into one image and one profile a lamp, with nothing known of the lamps.

    Lamps come from the brightest down; steady light, if there is any, comes last.
    """

    count: int | None = Field(None, ge=1, le=5, description="Lamps, with steady light as one; if not set, it is found.")

    def estimate(self, clip: Clip) -> Separation:
        """One to five lights, at full size."""
        from imgfw_flicker.separation.blind import separated

        is_curve_known = isinstance(clip, Footage) and clip.is_curve_known
        if isinstance(clip, Footage) and clip.is_high_range and not is_curve_known:
            raise InputError(
                "This is HDR video (HLG or PQ), in which lamps do not add up. Record with HDR off, or export linear "
                "frames. flicker.steady takes it as it is."
            )
        found = separated(clip.frames, not is_curve_known, self.count)
        lights = [Image(np.ascontiguousarray(np.moveaxis(each, 0, 2)), "linear") for each in found.lights]
        unsmoothed = Unsmoothed(np.ascontiguousarray(np.moveaxis(found.unsmoothed, 1, 3)), found.is_compressed)
        return Separation(lights, Profiles(found.profiles, clip.rate), Mask(found.measured), unsmoothed)


class MeasureFlicker(Estimator):
    """Give each lamp's percent flicker, flicker index and class under IEEE 1789, and find the mains.

    Percent flicker is 100 (max − min) / (max + min). The flicker index is the share of the light that is above its
    mean. A long exposure lowers both.
    """

    def estimate(self, profiles: Profiles) -> Flicker:
        """The figures."""
        from imgfw_flicker.measuring import measured

        lamps, mains = measured(profiles)
        figures: Figures = {"lights": len(lamps)} | ({"mains_hz": mains} if mains else {})
        classes = []
        for number, lamp in enumerate(lamps, 1):
            figures[f"percent_flicker_{number}"] = lamp.percent_flicker
            figures[f"flicker_index_{number}"] = lamp.flicker_index
            if lamp.ieee_1789:
                classes.append(f"light {number} {lamp.ieee_1789 if lamp.percent_flicker else 'is steady'}")
        if mains and classes:
            note(f"Under IEEE 1789, at {2 * mains} Hz: {'; '.join(classes)}.")
        return Flicker(FlickerTable(tuple(lamps)), figures)


class SteadyClip(Estimator):
    """Take the flicker out of a clip. The subject and the camera may move, and the shutter may roll."""

    def estimate(self, clip: Clip) -> Steadied:
        """The clip, whose frames are made as they are saved."""
        from imgfw_flicker.steadying.stretches import Steadier
        from imgfw_flicker.video.reading import VideoFrames

        video = Video(ComputedFrames(Steadier(clip.frames).frame, len(clip.frames)), clip.rate, clip.frames)
        return Steadied(video, None if isinstance(clip.frames, VideoFrames) else video)
