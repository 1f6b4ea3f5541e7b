"""The graphs of the video applications. Each takes an RGBA frame and the array for its result."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from tilewright.appbuilder import AppBuilder
from tilewright.building.kernel import Kernel
from tilewright.building.transfers import MTConcat, MTPassThrough, MTSplit
from tilewright.lib import arithmetic, kernels
from tilewright.lib.arithmetic import Bytes
from tilewright.lib.stock import bytes_of, source_path
from tilewright.lib.video.sources import HD, Size

LAPLACIAN = (0, 1, 0, 1, -4, 1, 0, 1, 0)
UNIT_WEIGHT = 4096


class _Model:
    """A model from a function of the inputs' bytes and the scalars."""

    def __init__(self, compute: Callable[..., Bytes]) -> None:
        self.compute = compute

    def __call__(self, kernel: Kernel) -> None:
        *inputs, output = kernel.bufferports
        output.array = self.compute(*map(bytes_of, inputs), *(port.value for port in kernel.rtpports))


def _threshold_line(x: Bytes, *scalars: int) -> Bytes:
    return kernels.ThresholdRgba.compute(x, *scalars[:4], 255, 255, 255, 255, scalars[4])


def _filter_line(top: Bytes, middle: Bytes, bottom: Bytes, *weights: int) -> Bytes:
    dropped = next((bits for bits in range(8, 12) if all(-128 <= w >> bits < 128 for w in weights)), 12)
    taps = [min(max(weight >> dropped, -128), 127) for weight in weights]
    return arithmetic.correlate([top, middle, bottom], taps, 12 - dropped)


def _binary(x: Bytes, level: int) -> Bytes:
    return arithmetic.threshold(x, level, 255, 0)


def _overlay(edges: Bytes, original: Bytes, alpha: int, beta: int, gamma: int) -> Bytes:
    return arithmetic.add_weighted(arithmetic.rgba(edges).ravel(), original, alpha, beta, gamma)


def _select_hues(hues: Bytes, lower: int, upper: int) -> Bytes:
    return arithmetic.in_range(hues, lower + 1, upper)


def _keep_selected(mask1: Bytes, mask2: Bytes, original: Bytes) -> Bytes:
    return arithmetic.rgba(mask1 | mask2).ravel() & original


def _denoise(x: Bytes) -> Bytes:
    return arithmetic.median(kernels.Rgba2Gray.compute(x))


def _column(*nodes: Kernel) -> None:
    """Pins `nodes` to the first column, from the bottom up."""
    for row, node in enumerate(nodes, start=2):
        node.tloc = (0, row)


class VideoGraph(AppBuilder):
    stem: ClassVar[str]
    gray_output: ClassVar[bool] = False

    def __init__(self, size: Size = HD) -> None:
        self.width, self.height = size
        super().__init__(f"{self.stem}_{self.height}p")

    def blank_frames(self) -> tuple[Bytes, Bytes]:
        """Arguments for the callgraph."""
        gray, rgba = (self.height, self.width), (self.height, self.width, 4)
        return np.zeros(rgba, np.uint8), np.zeros(gray if self.gray_output else rgba, np.uint8)

    def _kernel(
        self,
        file: str,
        entry: str,
        compute: Callable[..., Bytes],
        name: str | None = None,
        pixels: int | None = None,
    ) -> Kernel:
        """A kernel for `pixels` at a time."""
        pixels = pixels or self.width
        return Kernel(
            source_path("video") / file,
            _Model(compute),
            entry,
            defines={"WIDTH": pixels},
            name=name or entry,
            stateless=True,
            overwrites=True,
        )

    def _threshold(self, index: int, pixels: int) -> Kernel:
        entry = "threshold4ChLine"
        return self._kernel("threshold_line.cpp", entry, _threshold_line, f"{entry}_{index}", pixels)


class ColorThreshold(VideoGraph):
    """A threshold for each colour, on one tile."""

    stem = "color_threshold_v1"

    def callgraph(self, image: Any, result: Any) -> None:
        pixels = 640
        threshold = self._threshold(0, pixels)
        _column(threshold)
        before, after = MTPassThrough(), MTPassThrough()
        pieces, results = image.reshape(-1, 4 * pixels), result.reshape(-1, 4 * pixels)
        for i in range(len(pieces)):
            results[i] = after(threshold(before(pieces[i]), 200, 200, 200, 0, 0))


class ScaledColorThreshold(VideoGraph):
    """The same on four tiles, each with a horizontal quarter of the picture and settings of its own."""

    stem = "color_threshold_v2"
    settings = ((127, 41, 205, 0, 0), (14, 183, 92, 0, 1), (98, 70, 142, 0, 2), (201, 32, 115, 0, 3))

    def callgraph(self, image: Any, result: Any) -> None:
        thresholds = [self._threshold(index, self.width // 2) for index in range(4)]
        _column(*thresholds)
        split, concat = MTSplit(4), MTConcat()
        quarters, results = image.reshape(4, -1, 2 * self.width), result.reshape(4, -1, 2 * self.width)
        for i in range(quarters.shape[1]):
            jobs = zip(thresholds, split(quarters[:, i]), self.settings, strict=True)
            results[:, i] = concat([kernel(piece, *scalars) for kernel, piece, scalars in jobs]).reshape(
                4, -1
            )


class EdgeDetect(VideoGraph):
    """Grey, a 3x3 filter and a threshold, laid over the input."""

    stem = "edge_detect"

    def callgraph(self, image: Any, result: Any) -> None:
        file = "edge_detect.cpp"
        to_gray = kernels.Rgba2Gray()
        correlate = self._kernel(file, "filter2dline", _filter_line)
        threshold = self._kernel(file, "threshold", _binary)
        overlay = self._kernel(file, "addWeightedLine", _overlay, "addWeightedLine_0")
        _column(to_gray, correlate, threshold, overlay)
        stage = MTPassThrough()
        weights = [UNIT_WEIGHT * weight for weight in LAPLACIAN]

        # The filter needs the row below, so reading stays one row ahead.
        ahead = stage(image[0])
        top = middle = bottom = to_gray(ahead, 4 * self.width)
        for row in range(self.height):
            original = ahead
            if row + 1 < self.height:
                ahead = stage(image[row + 1])
                bottom = to_gray(ahead, 4 * self.width)
            edges = threshold(correlate(top, middle, bottom, *weights), 40)
            result[row] = overlay(edges, original, 16384, 0, 0).reshape(-1, 4)
            top, middle = middle, bottom


class ColorDetect(VideoGraph):
    """Keeps the pixels whose hue lies in either of two ranges."""

    stem = "color_detect"

    def callgraph(self, image: Any, result: Any) -> None:
        file = "color_detect.cpp"
        to_hue = kernels.Rgba2Hue()
        first, second = (self._kernel(file, f"threshold{n}", _select_hues) for n in (1, 2))
        keep = self._kernel(file, "keep_selected", _keep_selected)
        _column(to_hue, first, second, keep)
        stage = MTPassThrough()
        for row in range(self.height):
            original = stage(image[row])
            hues = to_hue(original, 4 * self.width)
            result[row] = keep(first(hues, 150, 190), second(hues, 230, 255), original).reshape(-1, 4)


class DenoiseTaskParallel(VideoGraph):
    """Marks the pixels that a median would darken by more than 10, with one step on each tile."""

    stem = "denoise_task_parallel"
    gray_output = True

    def callgraph(self, image: Any, result: Any) -> None:
        to_gray, median = kernels.Rgba2Gray(), kernels.Median()
        subtract, threshold = kernels.AddWeighted(), kernels.ThresholdGrayscale()
        _column(to_gray, median, subtract, threshold)
        width = self.width
        for row in range(self.height):
            gray = to_gray(image[row], 4 * width)
            noise = subtract(gray, median(gray, width), width, 16384, -16384, 0)
            result[row] = threshold(noise, width, 10, 255, 0)


class DenoiseDataParallel(VideoGraph):
    """The median of the grey levels, with one of four rows on each tile."""

    stem = "denoise_data_parallel"
    gray_output = True

    def callgraph(self, image: Any, result: Any) -> None:
        workers = [self._kernel("denoise.cpp", "denoise", _denoise, f"denoise_{n}") for n in range(4)]
        _column(*workers)
        split, concat = MTSplit(4), MTConcat()
        for row in range(0, self.height, 4):
            jobs = zip(workers, split(image[row : row + 4]), strict=True)
            result[row : row + 4] = concat([worker(piece) for worker, piece in jobs]).reshape(4, -1)
