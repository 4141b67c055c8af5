"""The real dual-pixel scenes, how they are scored, and the DIS flow baseline."""

import itertools
from typing import NamedTuple

import cv2
import numpy as np

from imgfw_autofocus import ReadPair
from imgfw_sdk import DualPixelPair, Image
from real_data import DATA

CANON, PIXEL = DATA / "dualpixel/canon_r6", DATA / "dualpixel/pixel4"


class Scene(NamedTuple):
    pair: DualPixelPair
    truth: np.ndarray  # NaN where there is none.
    covered: tuple[slice, slice]


def _canon(file):
    stored = cv2.resize(Image.read(file).pixels[..., 0], (768, 512), interpolation=cv2.INTER_NEAREST)
    if stored.dtype == np.uint8:
        metres, is_valid = stored * (10 / 255), (stored > 0) & (stored < 255)
    else:
        metres, is_valid = stored / 1000, cv2.erode(np.uint8(stored > 400), np.ones((5, 5))) > 0
    return Scene(ReadPair(path=file.parent).read().pair, 1 / np.where(is_valid, metres, np.nan), np.s_[:, :])


def _pixel(file):
    stored, pair = Image.read(file).pixels[..., 0], ReadPair(path=PIXEL / f"{file.name[:3]}_left.png").read().pair
    return Scene(pair, np.where(stored > 0, stored / 255, np.nan), np.s_[252:1260, 336:1680])


def scenes_of(camera):
    folder, pattern, read = (CANON, "**/d.png", _canon) if camera == "canon" else (PIXEL, "gt_*/*.png", _pixel)
    if not folder.exists():
        raise FileNotFoundError(folder)
    return [read(each) for each in sorted(folder.glob(pattern))]


def patch_error(scenes, estimate):
    """The mean error of the medians of patches that are half valid, after one affine fit for all the scenes."""
    rows = []
    for pair, truth, covered in scenes:
        found, is_valid = estimate(pair)[covered], cv2.erode(np.uint8(np.isfinite(truth)), np.ones((5, 5))) > 0
        for top, left in itertools.product(*(range(0, side - 127, 96) for side in truth.shape)):
            patch = np.s_[top : top + 128, left : left + 128]
            if (inside := is_valid[patch]).mean() >= 0.5:
                rows.append((np.median(found[patch][inside]), np.median(truth[patch][inside])))
    found, truth = np.array(rows).T
    return float(np.abs(np.polyval(np.polyfit(found, truth, 1), found) - truth).mean())


def as_bytes(pair):
    """The views with their gains matched, as DIS flow takes them."""
    left, right = (pair.frames.image(index).linear().mean(2) for index in range(2))
    right = right * cv2.GaussianBlur(left, (0, 0), 32) / cv2.GaussianBlur(right, (0, 0), 32)
    return [np.uint8(255 * (each / left.max()).clip(0, 1) ** (1 / 2.2)) for each in (left, right)]


def dis_flow(left, right):
    return cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(left, right, None)[..., 0]
