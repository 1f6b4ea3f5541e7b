"""The stock image kernels. docs/library.md gives their arguments and arithmetic."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tilewright._core.rules import dtype_named
from tilewright.building.kernel import Kernel
from tilewright.lib import arithmetic
from tilewright.lib.arithmetic import Bytes
from tilewright.lib.stock import StockKernel, bytes_of


def _by_channel(values: Sequence[int], x: Bytes) -> Bytes:
    return np.resize(np.array(values, np.uint8), x.shape)


def _whole_pixels(x: Bytes) -> Bytes:
    return x[: x.size // 4 * 4].reshape(-1, 4)


class Plus1(StockKernel):
    """`(x, nbytes)`: x + 1, wrapping round."""

    source = "plus1.cpp"

    @classmethod
    def behavioralfx(cls, kernel: Kernel) -> None:
        super().behavioralfx(kernel)
        # Programs edit the source to another element type, and keep this model.
        element = kernel._signature.parameters[0].element
        source, result = kernel.bufferports
        if element not in (None, "uint8"):
            x = bytes_of(source).view(dtype_named(str(element)))
            result.array = cls.shaped(x + x.dtype.type(1), source.array)

    @staticmethod
    def compute(x: Bytes) -> Bytes:
        return x + np.uint8(1)


class PlusN(StockKernel):
    """`(x, nbytes, n)`: x + n, wrapping round."""

    source = "plusn.cpp"

    @staticmethod
    def compute(x: Bytes, n: int) -> Bytes:
        return x + np.uint8(n)


class Inverse(StockKernel):
    """`(x, nbytes)`: 255 - x."""

    source = "inverse.cpp"

    @staticmethod
    def compute(x: Bytes) -> Bytes:
        return ~x


class RgbaInverse(StockKernel):
    """`(rgba, nbytes)`: 255 - x for red, green and blue. Alpha is kept."""

    source = "rgba_inverse.cpp"

    @staticmethod
    def compute(x: Bytes) -> Bytes:
        return x ^ _by_channel((255, 255, 255, 0), x)


class BitwiseAnd(StockKernel):
    """`(a, b, nbytes)`: a & b."""

    source = "bitwiseAnd.cpp"

    @staticmethod
    def compute(a: Bytes, b: Bytes) -> Bytes:
        return a & b


class BitwiseAndScalar(BitwiseAnd):
    """`BitwiseAnd` without vectors."""

    source = "scalar/bitwiseAnd_scalar.cpp"


class BitwiseOr(StockKernel):
    """`(a, b, nbytes)`: a | b."""

    source = "bitwiseOr.cpp"

    @staticmethod
    def compute(a: Bytes, b: Bytes) -> Bytes:
        return a | b


class BitwiseOrScalar(BitwiseOr):
    """`BitwiseOr` without vectors."""

    source = "scalar/bitwiseOr_scalar.cpp"


class Gray2Rgba(StockKernel):
    """`(gray, nbytes)`: the pixels (g, g, g, 255)."""

    source = "gray2rgba.cpp"

    @staticmethod
    def compute(x: Bytes) -> Bytes:
        return arithmetic.rgba(x).reshape(-1)

    @staticmethod
    def shaped(result: Bytes, like: Any) -> Any:
        return result.view(like.dtype).reshape(*like.shape, 4).squeeze()


class Gray2RgbaScalar(Gray2Rgba):
    """`Gray2Rgba` without vectors."""

    source = "scalar/gray2rgba_scalar.cpp"


class _BytePerPixel(StockKernel):
    @staticmethod
    def shaped(result: Bytes, like: Any) -> Any:
        return result


class Rgba2Gray(_BytePerPixel):
    """`(rgba, nbytes)`: 0.299 R + 0.587 G + 0.114 B."""

    source = "rgba2gray.cpp"

    @staticmethod
    def compute(x: Bytes) -> Bytes:
        return arithmetic.gray(_whole_pixels(x))


class Rgba2GrayScalar(_BytePerPixel):
    """`Rgba2Gray` without vectors, and with one more bit in its weights."""

    source = "scalar/rgba2gray_scalar.cpp"

    @staticmethod
    def compute(x: Bytes) -> Bytes:
        return arithmetic.gray_scalar(_whole_pixels(x))


class Rgba2Hue(_BytePerPixel):
    """`(rgba, nbytes)`: the hue, with 256 to the circle."""

    source = "rgba2hue.cpp"

    @staticmethod
    def compute(x: Bytes) -> Bytes:
        return arithmetic.hue(_whole_pixels(x))


class Rgba2HueScalar(_BytePerPixel):
    """`Rgba2Hue` without vectors. It divides, and so may differ by 1."""

    source = "scalar/rgba2hue_scalar.cpp"

    @staticmethod
    def compute(x: Bytes) -> Bytes:
        return arithmetic.hue_scalar(_whole_pixels(x))


class InRange(StockKernel):
    """`(x, nbytes, low, high)`: 255 where low <= x <= high, and 0 elsewhere."""

    source = "inrange.cpp"

    @staticmethod
    def compute(x: Bytes, low: int, high: int) -> Bytes:
        return arithmetic.in_range(x, low, high)


class ThresholdGrayscale(StockKernel):
    """`(x, nbytes, level, maximum, type)`: OpenCV's threshold types 0 to 4."""

    source = "threshold_grayscale.cpp"

    @staticmethod
    def compute(x: Bytes, level: int, maximum: int, kind: int) -> Bytes:
        return arithmetic.threshold(x, level, maximum, kind)


class ThresholdRgba(StockKernel):
    """`(rgba, nbytes, 4 levels, 4 maxima, type)`: `ThresholdGrayscale` on each channel."""

    source = "threshold_rgba.cpp"

    @staticmethod
    def compute(x: Bytes, *scalars: int) -> Bytes:
        return arithmetic.threshold(x, _by_channel(scalars[:4], x), _by_channel(scalars[4:8], x), scalars[8])


class RgbaRtpThres(StockKernel):
    """`(rgba, nbytes, red, green, blue)`: 255 where a channel is above its level. Alpha's level is 0."""

    source = "rgba_rtp_thresh.cpp"

    @staticmethod
    def compute(x: Bytes, red: int, green: int, blue: int) -> Bytes:
        return arithmetic.threshold(x, _by_channel((red, green, blue, 0), x), 255, 0)


class AddWeighted(StockKernel):
    """`(a, b, nbytes, alpha, beta, gamma)`: alpha a + beta b + gamma, rounded down. 16384 means 1.0."""

    source = "addWeighted.cpp"

    @staticmethod
    def compute(a: Bytes, b: Bytes, alpha: int, beta: int, gamma: int) -> Bytes:
        return arithmetic.add_weighted(a, b, alpha, beta, gamma)


class AddWeightedScalar(StockKernel):
    """`AddWeighted` without vectors, rounded to nearest."""

    source = "scalar/addWeighted_scalar.cpp"

    @staticmethod
    def compute(a: Bytes, b: Bytes, alpha: int, beta: int, gamma: int) -> Bytes:
        return arithmetic.add_weighted(a, b, alpha, beta, gamma, bias=8192)


class Median(StockKernel):
    """`(x, nbytes)`: the median of each byte and its two neighbours."""

    source = "median.cpp"

    @staticmethod
    def compute(x: Bytes) -> Bytes:
        return arithmetic.median(x)


class MedianScalar(Median):
    """`Median` without vectors."""

    source = "scalar/median_scalar.cpp"
