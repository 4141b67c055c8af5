"""A clip as from a camera that stands still, read a few frames at a time."""

from collections.abc import Iterator

import numpy as np

from imgfw_flicker.light import block_means, linear_blocks
from imgfw_flicker.separation.shake import Tracker, unshaken
from imgfw_flicker.windows import middle, unbroken
from imgfw_sdk import Frames, InputError, in_threads, progress
from imgfw_sdk.arrays import Array, BoolArray, FloatArray, white_level
from imgfw_sdk.transfer import Encoding

FEWEST_FRAMES = 10  # Five sources, and as many again by which to know the noise.
BLOCKS = 3000  # At most so many blocks of pixels are analysed,
SMALLEST_BLOCK = 4  # and none so small that it is mostly noise.
BATCH_BYTES = 2**27  # Of frames that are held at once.
CLIPPED = 0.985  # Of the largest stored value, if a sensor has saturated there.
PLATEAU = 4  # So many values equal to the largest show saturation below the file's white, as with 12 bits in 16.
CRUSHED = 0.25  # If this share of a block's pixels touch black, its noise is cut off there, which dulls its flicker.
DIM = 0.1  # Of the bright blocks' light.
FARTHEST = 0.1  # The share of its longer side that the picture may move.


class Recording:
    """The frames `window` of `frames`, under the curve `encoding`.

    `blocks`, (T, h, w, C), are their means over squares of `side` pixels. `spoilt`, (H, W), marks pixels that clip
    or leave the picture in any of them, and `usable`, (h, w, C), the blocks with none, nor crushed blacks.
    `shake` is the camera's largest movement in pixels. `lapse` names a black frame or a flash that cut `window` short.
    """

    def __init__(self, frames: Frames, encoding: Encoding) -> None:
        height, width, channels = frames.shape
        self._frames, self.encoding, self.lapse = frames, encoding, ""
        self.side = min(max(SMALLEST_BLOCK, round((height * width / BLOCKS) ** 0.5)), min(height, width) // 8)
        self._batch = max(1, BATCH_BYTES // (height * width * channels * frames.dtype.itemsize))
        peak, trough = self._read(middle(len(frames)))
        if (kept := unbroken(self.window, self.blocks.mean((1, 2, 3)))) != self.window:
            odd = kept.start if kept.start > self.window.start else kept.stop + 1
            self.lapse = f"Frame {odd} is black or lit by a flash, which leaves frames {kept.start + 1} to {kept.stop}"
            if len(kept) < FEWEST_FRAMES:
                raise InputError(f"Too few frames: separating lamps takes {FEWEST_FRAMES}. {self.lapse}.")
            peak, trough = self._read(kept)
        warps = [each for each in self._warps.values() if each is not None]
        self.shake = max(map(self._tracker.shift, warps)) if self._tracker else 0.0
        if len(warps) < len(self._warps) or self.shake > FARTHEST * max(height, width):
            raise InputError("There is too much motion to separate the lamps: the camera moves. Use a tripod.")
        self.spoilt = self._clipped(peak) | self._outside(warps)
        crushed = block_means((trough == 0).astype(np.float32), self.side) > CRUSHED
        mean = self.blocks.mean(0)
        crushed &= mean <= DIM * np.percentile(mean, 99)  # A brighter block touches black because its lamp goes out.
        self.usable = ~crushed & (block_means(self.spoilt.astype(np.float32), self.side) == 0)

    def _read(self, window: range) -> tuple[Array, Array]:
        """Take the blocks of `window`, and give each pixel's largest and smallest value."""
        self.window = window
        self._warps: dict[int, FloatArray | None] = {}
        self._held: list[Array] | None = None
        self._tracker = self._tracker_if_shaken()
        peak = self._pixels(window[0]).copy()
        trough = peak.copy()
        blocks: list[FloatArray] = []
        for _, batch in self.batches("Reading frames"):
            for pixels in batch:
                np.fmax(peak, pixels, out=peak)
                np.fmin(trough, pixels, out=trough)
                blocks.append(linear_blocks(pixels, self.encoding, self.side))
        self.blocks = np.stack(blocks)
        return peak, trough

    def _tracker_if_shaken(self) -> Tracker | None:
        """Aligning blurs a little, so it is done only if a few frames across the window show the need."""
        first, *others = (self.window[round(part * (len(self.window) - 1))] for part in (0, 0.3, 0.65, 1))
        tracker = Tracker(self._frames[first])
        return tracker if any(tracker.has_moved(self._frames[index]) for index in others) else None

    def _clipped(self, peak: Array) -> BoolArray:
        top = float(np.nanmax(peak))
        is_full = peak.dtype.kind == "u" and top == white_level(peak)
        level = top if is_full or PLATEAU <= np.count_nonzero(peak == top) < peak.size / 4 else np.inf
        return np.asarray(np.logical_or.reduce([plane >= CLIPPED * level for plane in np.moveaxis(peak, 2, 0)]))

    def _outside(self, warps: list[FloatArray]) -> BoolArray:
        height, width, _ = self._frames.shape
        corners = np.array([(0, 0), (width - 1, 0), (width - 1, height - 1), (0, height - 1)], float)
        moves = np.array([corners @ each[:, :2].T + each[:, 2] - corners for each in (np.eye(2, 3), *warps)])
        (left, top), (right, bottom) = np.ceil([-moves.min((0, 1)), moves.max((0, 1))]).astype(int)
        outside = np.ones((height, width), bool)
        outside[top : height - bottom, left : width - right] = False
        return outside

    def _pixels(self, index: int) -> Array:
        pixels = self._frames[index]
        if self._tracker and index not in self._warps:
            self._warps[index] = self._tracker.warp(pixels)
        warp = self._warps.get(index)
        return pixels if warp is None else unshaken(pixels, warp)

    def blocks_of(self, index: int) -> FloatArray:
        """The blocks of any frame, (h, w, C)."""
        return linear_blocks(self._pixels(index), self.encoding, self.side)

    def batches(self, label: str) -> Iterator[tuple[slice, list[Array]]]:
        """The window's frames as stored, each batch with its place in the window. A small clip is read only once."""
        if len(self.window) <= self._batch:
            self._held = self._held or list(in_threads(self._pixels, self.window, label))
            yield slice(None), self._held
            return
        for start in progress(range(0, len(self.window), self._batch), label):
            part = slice(start, start + self._batch)
            yield part, list(in_threads(self._pixels, self.window[part], label))
