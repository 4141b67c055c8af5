"""Steps that work on one image a lamp."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, TypeAlias

import numpy as np
from pydantic import Field, NonNegativeFloat

from imgfw_flicker.types import Colours, Mixer, Profiles, Unsmoothed
from imgfw_sdk import ArrayFrames, Estimator, Image, InputError, LitImages, Mask, note
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.pictures import fitted
from imgfw_sdk.types.maps import require_same_size

FEWEST_FOR_SHAPE = 3  # A normal and an albedo are three unknowns.
MIXER_SIDE = 640  # Small enough for a browser to mix at the speed of a slider.

RGB: TypeAlias = Annotated[list[NonNegativeFloat], Field(min_length=3, max_length=3)]


@dataclass(frozen=True)
class Decomposition:
    """Light n is (diffuse n · reflectance + specular n) · colour n. All are linear; grey lights give none of them.

    `balanced` is the scene under white lamps. There is no `specular` if the colours are only relative.
    """

    colours: Colours | None
    balanced: Image | None
    reflectance: Image | None
    diffuse: list[Image] | None
    specular: list[Image] | None


@dataclass(frozen=True)
class Relit:
    """`mixer` puts a slider and a colour for each lamp in the report."""

    mixer: Mixer
    image: Image


def stacked(lights: list[Image]) -> FloatArray:
    """The lights in linear light, (N, H, W, C)."""
    if not lights or len({each.pixels.shape for each in lights}) > 1:
        raise InputError("The lamps' images must be one or more, all of one size, and all grey or all in colour.")
    return np.stack([each.linear() for each in lights])


class _Decomposer(Estimator):
    _has_gloss: ClassVar[bool]

    def estimate(
        self, lights: list[Image], measured: Mask | None = None, unsmoothed: Unsmoothed | None = None
    ) -> Decomposition:
        """The parts, at full size."""
        from imgfw_flicker.decomposition.intrinsic import dichromatic, diffuse_only

        images = stacked(lights)
        if images.shape[3] == 1:
            note("The frames are grey, so there are no colours, reflectance or shading to find.")
            return Decomposition(None, None, None, None, None)
        usable = measured.values if measured else np.ones(images.shape[1:3], bool)
        require_same_size(lights=images[0], mask=usable)
        plain = unsmoothed or Unsmoothed(images)
        if self._has_gloss:
            parts = dichromatic(images, plain.values, usable, plain.is_compressed)
        else:
            parts = diffuse_only(images, plain.values, usable)
        return Decomposition(
            Colours(parts.colours, is_relative=parts.specular is None),
            Image(parts.balanced, "linear"),
            Image(parts.reflectance, "linear"),
            [Image(each, "linear") for each in parts.diffuse],
            None if parts.specular is None else [Image(each, "linear") for each in parts.specular],
        )


class DecomposeGlossy(_Decomposer):
    """Find lamp colours, reflectance, and diffuse and specular shading, under the dichromatic model."""

    _has_gloss = True


class DecomposeMatte(_Decomposer):
    """Find relative lamp colours, reflectance and shading under the diffuse-only model, for comparison."""

    _has_gloss = False


class Relight(Estimator):
    """Light the scene anew, with each lamp at a strength and a colour of your choice."""

    strengths: list[NonNegativeFloat] | None = Field(None, description="A factor for each lamp; 0 turns it off.")
    tints: list[RGB | None] | None = Field(None, description="Linear RGB for each lamp; null keeps its own colour.")

    def estimate(self, lights: list[Image], colours: Colours | None = None) -> Relit:
        """The linear image, and the report's mixer, which starts from the lamps as they were."""
        images, count = stacked(lights), len(lights)
        for name, given in (("strengths", self.strengths), ("tints", self.tints)):
            if given is not None and len(given) != count:
                raise InputError(f'There are {count} lights, so "{name}" needs {count} values, not {len(given)}.')
        own = colours.values if colours else np.ones((count, 3))
        tints = self.tints or [None] * count
        wanted = np.array([tint or colour for tint, colour in zip(tints, own, strict=True)], float)
        wanted /= np.maximum(wanted.mean(1, keepdims=True), 1e-12)
        gains = np.c_[self.strengths or np.ones(count)] * wanted / own
        relit = sum(image * gain for image, gain in zip(images, gains.astype(np.float32), strict=True))
        small = np.stack([fitted(image, MIXER_SIDE) / colour for image, colour in zip(images, own, strict=True)])
        return Relit(Mixer(small.astype(np.float32), own), Image(np.asarray(relit), "linear"))


class GatherLitImages(Estimator):
    """Make the lamps' images into a capture for photometric stereo, as if white lamps had been lit in turn.

    Steady light is left out, since it comes from no one direction. Directions and strengths stay unknown.
    """

    def estimate(self, lights: list[Image], profiles: Profiles, colours: Colours | None = None) -> LitImages:
        """One linear frame for each lamp that flickers."""
        white = stacked(lights) / (colours.values[:, None, None].astype(np.float32) if colours else 1)
        if not (flickers := profiles.flickers).all():
            note(f"Left out light {len(lights)}, which is steady.")
        if flickers.sum() < FEWEST_FOR_SHAPE:
            raise InputError(
                f"Shape needs {FEWEST_FOR_SHAPE} or more lamps that flicker; this clip has {flickers.sum()}."
            )
        frames = ArrayFrames(white[flickers], "linear")
        frames.names = tuple(f"light_{number + 1}" for number in np.flatnonzero(flickers))
        return LitImages(frames)
