"""Convolutions and pools, of any rank, in terms of the tensor layer's two-dimensional ones."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from tilewright._core import tensor as core
from tilewright.errors import mistake
from tilewright.onnx.graph import Shape, Step
from tilewright.onnx.operators.layers import norm_factors
from tilewright.onnx.operators.table import Call, Kind, cast, computed, lowers, reshaped
from tilewright.operators.tracing import tensor


class Side(NamedTuple):
    """A window along one axis. `after` is the padding that the last window needs; the model's may differ."""

    size: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0
    declared_after: int = 0


def sides_of(step: Step, sizes: Shape, x: Shape, result: Shape) -> list[Side]:
    rank, sides = len(sizes), []
    pads, style = step.get("pads", [0] * 2 * rank), step.get("auto_pad", "NOTSET")
    for axis, size in enumerate(sizes):
        stride, dilation = (step.get(name, [1] * rank)[axis] for name in ("strides", "dilations"))
        total = (result[2 + axis] - 1) * stride + (size - 1) * dilation + 1 - x[2 + axis]
        before, after = (0, 0) if style == "VALID" else (pads[axis], pads[rank + axis])
        if style.startswith("SAME"):
            before = (max(total, 0) + (style == "SAME_LOWER")) // 2
            after = max(total, 0) - before
        sides.append(Side(size, stride, dilation, before, max(total - before, 0), after))
    return sides


def _window(down: Side, across: Side) -> core.SlidingWindow:
    size, stride, dilation, before, after, _ = zip(down, across, strict=True)
    return core.SlidingWindow(size, stride, dilation, before, after, False)


def convolved(x: Any, weight: Any, bias: Any, sides: list[Side], groups: int, dtype: Any) -> Any:
    if len(sides) == 1:
        return convolved(x[:, :, None], weight[:, :, None], bias, [Side(), *sides], groups, dtype)[:, :, 0]
    if len(sides) == 2:
        operands = (None if each is None else tensor(each, dtype) for each in (x, weight, bias))
        return computed("conv2d", core.conv2d(*operands, _window(*sides), groups))  # type: ignore[call-arg,arg-type]
    # The windows of the first axis become batches, and their elements channels.
    size, stride, dilation, before, after, _ = sides[0]
    x = np.pad(x, [(0, 0), (0, 0), (before, after)] + [(0, 0)] * (len(sides) - 1))
    slabs = np.lib.stride_tricks.sliding_window_view(x, (size - 1) * dilation + 1, 2)[
        :, :, ::stride, ..., ::dilation
    ]
    slabs = np.moveaxis(slabs, (2, -1), (1, 3))
    flat = reshaped(slabs, (-1, x.shape[1] * size, *x.shape[3:]))
    y = convolved(
        flat, reshaped(weight, (len(weight), -1, *weight.shape[3:])), bias, sides[1:], groups, dtype
    )
    return reshaped(y, (*slabs.shape[:2], *y.shape[1:])).swapaxes(1, 2)


def all_but_batches(step: Step, x: Any, *others: Any) -> list[range]:
    return [range(1, x.ndim), *(range(0 if each is None else each.ndim) for each in others)]


@lowers("Conv", Kind.SUMS, multiplies=True, exact=range(1, 7), along=all_but_batches)
def _conv(call: Call, x: Any, weight: Any, bias: Any = None, *statistics: Any) -> Any:
    """As a recognised step, it has the constants of the batch norm that follows it."""
    if statistics:
        gain, offset = norm_factors(call, *statistics)
        weight = cast(weight, np.float32) * gain.reshape(-1, *[1] * (weight.ndim - 1))
        bias = offset if bias is None else cast(bias, np.float32) * gain + offset
    sides = sides_of(call.step, weight.shape[2:], x.shape, call.shapes[0])
    return convolved(x, weight, bias, sides, call.get("group", 1), x.dtype)


def _same_shape(step: Step, x: Any) -> Shape:
    strides = step.get("strides", [1] * (x.ndim - 2))
    shape = (*x.shape[:2], *(-(-size // stride) for size, stride in zip(x.shape[2:], strides, strict=True)))
    sides = sides_of(step, step.get("kernel_shape"), x.shape, shape)
    for side, size, count in zip(sides, x.shape[2:], shape[2:], strict=True):
        unread = size - (count - 1) * side.stride - (side.size - 1) * side.dilation - 1
        if unread > 1 + (step.get("auto_pad") == "SAME_LOWER"):
            raise ValueError("ONNX and onnxruntime differ on where windows start that are this far apart")
    return shape


def _pooled_shape(step: Step, inferred: Shape, x: Any) -> Shape:
    """No window starts in the padding at the end. Before opset 22, ONNX's inference counts one that would."""
    if step.get("auto_pad", "").startswith("SAME"):
        return _same_shape(step, x)
    if not step.get("ceil_mode"):
        return inferred
    sides = sides_of(step, step.get("kernel_shape"), x.shape, inferred)
    counts = zip(inferred[2:], x.shape[2:], sides, strict=True)
    return (
        *inferred[:2],
        *(min(count, -(-(size + side.before) // side.stride)) for count, size, side in counts),
    )


def _pool(name: str, x: Any, sides: list[Side], divisor: float | None = None) -> Any:
    """The largest of each window, or its sum over `divisor`."""
    if len(sides) == 1:
        return _pool(name, x[:, :, None], [Side(), *sides], divisor)[:, :, 0]
    if len(sides) == 2 and divisor is None:
        return computed(name, core.max_pool2d(tensor(x), _window(*sides)))
    if len(sides) == 2:
        return computed(name, core.avg_pool2d(tensor(x), _window(*sides), True, divisor))
    inner = _pool(name, reshaped(x, (len(x), -1, *x.shape[3:])), sides[1:], divisor)
    lines = reshaped(inner, (*x.shape[:3], -1))
    return _pool(name, lines, [sides[0], Side()], divisor and 1).reshape(*x.shape[:2], -1, *inner.shape[2:])


@lowers(
    "MaxPool",
    Kind.SUMS,
    along=all_but_batches,
    shape=_pooled_shape,
    obstacle=lambda step: "the positions of the largest elements are not computed" if step.wants(1) else None,
)
def _max_pool(call: Call, x: Any) -> Any:
    return _pool("max_pool2d", x, sides_of(call.step, call.get("kernel_shape"), x.shape, call.shapes[0]))


@lowers("AveragePool", Kind.SUMS, along=all_but_batches, shape=_pooled_shape)
def _average_pool(call: Call, x: Any) -> Any:
    sides = sides_of(call.step, call.get("kernel_shape"), x.shape, call.shapes[0])
    if call.get("count_include_pad") and any(
        side.dilation > 1 and side.after > side.declared_after for side in sides
    ):
        raise mistake(
            NotImplementedError,
            id="onnx-unsupported",
            message="ONNX and onnxruntime differ on the mean of a dilated window that passes the padding",
            hint="set count_include_pad or ceil_mode to 0",
        )
    counts = []
    for side, size, windows in zip(sides, x.shape[2:], call.shapes[0][2:], strict=True):
        places = (
            np.arange(windows)[:, None] * side.stride + np.arange(side.size) * side.dilation - side.before
        )
        first, end = (
            (-side.before, size + side.declared_after) if call.get("count_include_pad") else (0, size)
        )
        counts.append(((places >= first) & (places < end)).sum(1))
    if all((each == each[0]).all() for each in counts):
        return _pool("avg_pool2d", x, sides, math.prod(int(each[0]) for each in counts))
    covered = functools.reduce(np.multiply.outer, counts).astype(np.float32)
    return cast(_pool("avg_pool2d", cast(x, np.float32), sides, 1) / covered, x.dtype)
