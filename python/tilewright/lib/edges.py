"""The demo's edge detector, and how it covers an image of any size with 720p frames."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tilewright.appbuilder import AppBuilder
from tilewright.apprunner import AppRunner
from tilewright.lib import arithmetic
from tilewright.lib.arithmetic import Bytes
from tilewright.lib.filters import Filter2d
from tilewright.lib.kernels import Gray2Rgba, Rgba2Gray, ThresholdGrayscale

FRAME = (720, 1280, 4)
LAPLACIAN = tuple(4096 * weight for weight in (0, 1, 0, 1, -4, 1, 0, 1, 0))
LEVEL = 40


class EdgeDetect(AppBuilder):
    """Grey, a 3x3 Laplacian, a threshold and back to RGBA, row by row. Edges come out one row lower."""

    def __init__(self, width: int = FRAME[1]) -> None:
        super().__init__()
        self.gray = Rgba2Gray()
        self.filter = Filter2d(linewidth=width)
        self.threshold = ThresholdGrayscale()
        self.rgba = Gray2Rgba()

    def callgraph(self, image: Any, edges: Any) -> None:
        height, width, _ = image.shape
        for row in range(height):
            gray = self.gray(image[row], 4 * width)
            slope = self.filter(gray, *LAPLACIAN)
            edges[row] = self.rgba(self.threshold(slope, width, LEVEL, 255, 0), width)


def _spans(length: int, frame: int) -> Iterator[tuple[int, int]]:
    """The start and size of the part that each frame decides: all of it but a border of one pixel."""
    return ((start, min(frame - 2, length - start)) for start in range(0, length, frame - 2))


def _cut(image: Bytes, top: int, left: int) -> Bytes:
    """The frame with its corner there. Where it overhangs the image, the border is replicated."""
    inside = image[max(top, 0) : top + FRAME[0], max(left, 0) : left + FRAME[1]]
    above, before = max(-top, 0), max(-left, 0)
    below, after = FRAME[0] - above - inside.shape[0], FRAME[1] - before - inside.shape[1]
    return np.pad(inside.view(np.uint32), ((above, below), (before, after), (0, 0)), "edge").view(np.uint8)


def count_frames(image: Bytes) -> int:
    return len(list(_spans(image.shape[0], FRAME[0]))) * len(list(_spans(image.shape[1], FRAME[1])))


def find_edges(runner: AppRunner, image: Bytes) -> Bytes:
    """The edges of an RGBA image, from a runner of a 720p `EdgeDetect`. Its border is replicated."""
    frame, result = runner.allocate(FRAME), runner.allocate(FRAME)
    edges = np.empty_like(image)
    for top, height in _spans(image.shape[0], FRAME[0]):
        for left, width in _spans(image.shape[1], FRAME[1]):
            frame[:] = _cut(image, top - 1, left - 1)
            frame.sync_to_npu()
            runner.call(frame, result)
            result.sync_from_npu()
            # One row of border, and one of the filter's delay.
            edges[top : top + height, left : left + width] = result[2 : 2 + height, 1 : 1 + width]
    return edges


def count_differences(image: Bytes, edges: Bytes) -> int:
    """How many pixels of `edges` are not what NumPy computes from whole rows of `image`."""
    band = max(1, 1_000_000 // image.shape[1])  # bounds the memory of the 32-bit sums
    wrong = 0
    for top in range(0, len(image), band):
        found = edges[top : top + band]
        gray = arithmetic.gray(image.take(np.arange(top - 1, top + len(found) + 1), axis=0, mode="clip"))
        slope = arithmetic.filter2d([gray[:-2], gray[1:-1], gray[2:]], LAPLACIAN)
        expected = arithmetic.rgba(arithmetic.threshold(slope, LEVEL, 255, 0))
        wrong += int(np.count_nonzero(found.view(np.uint32) != expected.view(np.uint32)))
    return wrong
