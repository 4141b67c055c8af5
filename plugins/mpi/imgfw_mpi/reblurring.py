"""How blurred a frame is, found by blurring the sharp image until the two agree. All of it is done on small copies."""

import cv2
import numpy as np

from imgfw_mpi.aperture import disc_blurred
from imgfw_sdk import Image
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.pyramids import filled, quickly_fitted, resized

SIDE = 640
RADII = np.r_[0, np.geomspace(0.6, 24, 17)]  # In pixels of the small copy.


def small_grey(image: Image, side: int) -> FloatArray:
    """An image's linear brightness, (h, w), at most `side` pixels long."""
    return np.asarray(np.nan_to_num(Image(quickly_fitted(image.pixels, side), image.encoding).linear().mean(2)))


def _misfits(sharp: Image, frames: list[Image]) -> list[FloatArray]:
    """For each frame, each pixel's difference from the sharp image under each of the RADII, (R, h, w)."""
    light = small_grey(sharp, SIDE)
    blurred = np.sqrt(np.abs([disc_blurred(light[None], radius)[0] for radius in RADII]))
    gaps = (blurred - np.sqrt(np.abs(resized(small_grey(each, SIDE), light.shape))) for each in frames)
    # Vignetting and flare differ between the frames too, but broadly.
    return [np.abs([gap - cv2.blur(gap, (41, 41)) for gap in each]) for each in gaps]


def blur_scale(sharp: Image, frames: list[Image], choices: list[list[FloatArray]]) -> float:
    """The radius in pixels of a unit of defocus. Each choice has a map of defocus for each frame; the best counts."""
    misfits, best = _misfits(sharp, frames), (np.inf, 0.0)
    for choice in choices:
        maps = [resized(each, misfits[0].shape[1:])[::3, ::3] for each in choice]
        widest = max(float(np.percentile(each, 95)) for each in maps) + 1e-12
        for scale in np.geomspace(0.5, RADII[-1], 48) / widest:
            total = 0.0
            for misfit, defocus in zip(misfits, maps, strict=True):
                index = np.interp(scale * defocus, RADII, np.arange(len(RADII)))[None]
                below = np.minimum(index.astype(int), len(RADII) - 2)
                low, high = (np.take_along_axis(misfit[:, ::3, ::3], below + up, 0) for up in (0, 1))
                total += float(np.mean(low + (index - below) * (high - low)))
            best = min(best, (total, float(scale)))
    return best[1] * len(sharp.pixels) / len(misfits[0][0])


def blur_radii(sharp: Image, frame: Image) -> tuple[FloatArray, FloatArray]:
    """The radius of each pixel's blur in the frame, and a confidence, at the small size."""
    (misfit,) = _misfits(sharp, [frame])
    costs = np.stack([cv2.GaussianBlur(each, (0, 0), 5) for each in misfit]) + 1e-3
    likely = np.exp(-20 * (costs / costs.min(0) - 1))
    radii = np.tensordot(RADII.astype(np.float32), likely, 1) / likely.sum(0)
    confidence = (1 - likely.mean(0)) ** 4
    return filled(radii[..., None], confidence)[..., 0], confidence
