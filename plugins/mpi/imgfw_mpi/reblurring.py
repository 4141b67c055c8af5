"""How blurred a frame is, found by blurring the sharp image until the two agree. All of it is done on small copies."""

import cv2
import numpy as np

from imgfw_mpi.aperture import Disc
from imgfw_sdk import Image
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.pyramids import filled, quickly_fitted, resized

SIDE = 640
RADII = np.r_[0, np.geomspace(0.6, 24, 17)]  # In pixels of the small copy.
BINS = 256  # Of defocus. The pixels in one share a radius.


def small_grey(image: Image, side: int) -> FloatArray:
    """An image's linear brightness, (h, w), at most `side` pixels long."""
    return np.asarray(np.nan_to_num(Image(quickly_fitted(image.pixels, side), image.encoding).linear().mean(2)))


def _misfits(sharp: Image, frames: list[Image]) -> list[list[FloatArray]]:
    """For each frame, each pixel's difference from the sharp image under each of the RADII."""
    light = small_grey(sharp, SIDE)
    blurred = [np.sqrt(np.abs(Disc(radius).blurred(light))) for radius in RADII]

    def misfits(frame: Image) -> list[FloatArray]:
        seen = np.sqrt(np.abs(resized(small_grey(frame, SIDE), light.shape)))
        # Vignetting and flare differ between the frames too, but broadly.
        return [np.abs(gap - cv2.blur(gap, (41, 41))) for gap in (each - seen for each in blurred)]

    return list(map(misfits, frames))


def _totals(misfits: list[FloatArray], defocus: FloatArray, scales: FloatArray) -> FloatArray:
    """For each of the `scales`, a frame's whole misfit if each pixel's radius is that times its `defocus`."""
    width = float(defocus.max()) / BINS or 1
    bins = np.rint(defocus.ravel() / width).astype(np.intp)
    sums = np.array([np.bincount(bins, each.ravel()) for each in misfits])
    return np.asarray(sum(np.interp(scales * index * width, RADII, each) for index, each in enumerate(sums.T)))


def blur_scale(sharp: Image, frames: list[Image], choices: list[list[FloatArray]]) -> float:
    """The radius in pixels of a unit of defocus. Each choice has a map of defocus for each frame; the best counts."""
    misfits, best = _misfits(sharp, frames), (np.inf, 0.0)
    for choice in choices:
        maps = [resized(each, misfits[0][0].shape) for each in choice]
        widest = max(float(np.percentile(each, 95)) for each in maps) + 1e-12
        scales = np.geomspace(0.5, RADII[-1], 48) / widest
        totals = np.sum([_totals(*pair, scales) for pair in zip(misfits, maps, strict=True)], 0)
        best = min(best, (float(totals.min()), float(scales[totals.argmin()])))
    return best[1] * len(sharp.pixels) / len(misfits[0][0])


def blur_radii(sharp: Image, frame: Image) -> tuple[FloatArray, FloatArray]:
    """The radius of each pixel's blur in the frame, and a confidence, at the small size."""
    (misfit,) = _misfits(sharp, [frame])
    costs = np.stack([cv2.GaussianBlur(each, (0, 0), 5) for each in misfit]) + 1e-3
    likely = np.exp(-20 * (costs / costs.min(0) - 1))
    radii = np.tensordot(RADII.astype(np.float32), likely, 1) / likely.sum(0)
    confidence = (1 - likely.mean(0)) ** 4
    return filled(radii[..., None], confidence)[..., 0], confidence
