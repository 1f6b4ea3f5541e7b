"""Quantised operators. Their products are of integers, and exact."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper

from tilewright._core import tensor as core
from tilewright._core.graph import Proxy
from tilewright.onnx.graph import Step
from tilewright.onnx.operators.layers import depth_axes, transposed_factors
from tilewright.onnx.operators.table import Call, Kind, cast, computed, lowers
from tilewright.onnx.operators.windows import all_but_batches, convolved, sides_of
from tilewright.operators.tracing import tensor

_ALL = range(9)


def _along(parameter: Any, axis: int, rank: int) -> Any:
    """A scale or a zero point, to be broadcast: one number, or one for each position along `axis`."""
    if parameter is None or parameter.ndim > 1:
        return parameter
    return (
        parameter.reshape(())
        if parameter.size == 1
        else parameter.reshape(-1, *[1] * (rank - 1 - axis % rank))
    )


def _spread(call: Call, parameter: Any, x: Any) -> Any:
    axis, block = call.get("axis", 1), call.get("block_size")
    if block and parameter is not None:
        return np.take(parameter, np.arange(x.shape[axis]) // block, axis)
    return _along(parameter, axis, x.ndim)


def _quantised(x: Any, scale: Any, zero: Any) -> Any:
    if not any(isinstance(each, Proxy) for each in (x, scale, zero)):
        limits = np.iinfo(zero.dtype)
        steps = np.rint(cast(x, np.float32) / cast(scale, np.float32)) + zero.astype(np.float64)
        return np.fmin(np.fmax(steps, limits.min), limits.max).astype(zero.dtype)
    return computed(
        "quantise", core.quantised(tensor(x, np.float32), tensor(scale, np.float32), tensor(zero))
    )


def _is_zero(zero: Any) -> bool:
    return zero is None or (isinstance(zero, np.ndarray) and not zero.any())


def _centred(x: Any, zero: Any) -> Any:
    """`x - zero`, in bytes where they are known to hold it."""
    if _is_zero(zero):
        return x
    wide = np.int16 if x.dtype.itemsize == 1 else np.int32
    difference = cast(x, wide) - cast(zero, wide)
    is_narrow = isinstance(difference, np.ndarray) and (difference == difference.astype(np.int8)).all()
    return difference.astype(np.int8) if is_narrow else difference


def _blocks(step: Step, x: Any, *others: Any) -> list[list[int]]:
    return [[step.get("axis", 1)] if step.get("block_size") else []]


def _other_precision(step: Step) -> str | None:
    return None if step.get("precision", 0) in (0, TensorProto.FLOAT) else "it divides in float32 only"


@lowers("QuantizeLinear", Kind.SUMS, exact=_ALL, folds=True, along=_blocks, obstacle=_other_precision)
def _quantise(call: Call, x: Any, scale: Any, zero: Any = None) -> Any:
    if zero is None:
        dtype = helper.tensor_dtype_to_np_dtype(call.get("output_dtype") or TensorProto.UINT8)
        return _quantised(x, _spread(call, scale, x), np.zeros((), dtype))
    return _quantised(x, _spread(call, scale, x), _spread(call, zero, x))


@lowers("DequantizeLinear", Kind.SUMS, exact=_ALL, folds=True, along=_blocks)
def _dequantise(call: Call, x: Any, scale: Any, zero: Any = None) -> Any:
    steps = cast(_centred(x, _spread(call, zero, x)), np.float32)
    dtype = helper.tensor_dtype_to_np_dtype(wanted) if (wanted := call.get("output_dtype")) else scale.dtype
    return cast(steps * cast(_spread(call, scale, x), np.float32), dtype)


@lowers(
    "DynamicQuantizeLinear", Kind.SUMS, exact=_ALL, folds=True, along=lambda step, x: [range(x.ndim)], fill=0
)
def _quantise_dynamically(call: Call, x: Any) -> Any:
    nought = np.float32(0)
    least, most = np.minimum(cast(x.min(), np.float32), nought), np.maximum(cast(x.max(), np.float32), nought)
    scale = np.where(most == least, np.float32(1), (most - least) / np.float32(255))
    zero = _quantised(-least, scale, np.zeros((), np.uint8))
    return _quantised(x, scale, zero), scale, zero


def _product(a: Any, a_zero: Any, b: Any, b_zero: Any) -> Any:
    """The left factor stays in bytes: its zero point is taken out of the sums afterwards."""
    b = _centred(b, _along(b_zero, -1, b.ndim))
    if min(a.ndim, b.ndim) == 1:
        return np.matmul(_centred(a, _along(a_zero, -2, a.ndim)), b, dtype=np.int32)
    sums = np.matmul(a, b, dtype=np.int32)
    if _is_zero(a_zero):
        return sums
    return sums - cast(_along(a_zero, -2, a.ndim), np.int32) * b.sum(-2, np.int32, keepdims=True)


def _convolution(call: Call, x: Any, x_zero: Any, weight: Any, weight_zero: Any) -> Any:
    weight = _centred(weight, _along(weight_zero, 0, weight.ndim))
    sides, groups = sides_of(call.step, weight.shape[2:], x.shape, call.shapes[0]), call.get("group", 1)
    if _is_zero(x_zero) or not isinstance(x_zero, np.ndarray):
        return convolved(_centred(x, _along(x_zero, 0, 1)), weight, None, sides, groups, np.int32)
    # Padding stands for a real zero, and so holds the zero point.
    x = np.pad(
        x, [(0, 0), (0, 0), *((side.before, side.after) for side in sides)], constant_values=x_zero.item()
    )
    offset = weight.sum(tuple(range(1, weight.ndim)), np.int32) * np.int32(-x_zero.item())
    return convolved(
        x, weight, offset, [side._replace(before=0, after=0) for side in sides], groups, np.int32
    )


def _quantised_depth(step: Step, a: Any, a_scale: Any, a_zero: Any, b: Any, *others: Any) -> list[list[int]]:
    left, right = depth_axes(step, a, b)
    return [left, [], [], right]


lowers("MatMulInteger", Kind.SUMS, along=depth_axes)(
    lambda call, a, b, a_zero=None, b_zero=None: _product(a, a_zero, b, b_zero)
)
lowers("ConvInteger", Kind.SUMS, along=all_but_batches)(
    lambda call, x, weight, x_zero=None, weight_zero=None: _convolution(call, x, x_zero, weight, weight_zero)
)


def _scaled(sums: Any, first: Any, second: Any, over: Any = None) -> Any:
    gain = cast(first, np.float32) * cast(second, np.float32)
    return sums.astype(np.float32) * (gain if over is None else gain / cast(over, np.float32))


@lowers("QLinearMatMul", Kind.SUMS, exact=_ALL, along=_quantised_depth)
def _linear_product(call: Call, *operands: Any) -> Any:
    a, a_scale, a_zero, b, b_scale, b_zero, scale, zero = operands
    scales = _along(a_scale, -2, a.ndim), _along(b_scale, -1, b.ndim), _along(scale, -2, a.ndim)
    return _quantised(
        _scaled(_product(a, a_zero, b, b_zero), *scales), np.float32(1), _along(zero, -2, a.ndim)
    )


@lowers("QLinearConv", Kind.SUMS, exact=_ALL, along=all_but_batches)
def _linear_convolution(call: Call, *operands: Any) -> Any:
    x, x_scale, x_zero, weight, weight_scale, weight_zero, scale, zero, *bias = operands
    sums = _convolution(call, x, x_zero, weight, weight_zero)
    sums = sums + _along(bias[0], 1, x.ndim) if bias else sums
    scales = (_along(each, 1, x.ndim) for each in (x_scale, weight_scale, scale))
    return _quantised(_scaled(sums, *scales), np.float32(1), _along(zero, 1, x.ndim))


# Recognised steps: a float product or convolution of two operands that have just been dequantised.


@lowers("DequantizedGemm", Kind.SUMS, exact=_ALL, along=_quantised_depth)
def _dequantised_product(
    call: Call, a: Any, a_scale: Any, a_zero: Any, b: Any, b_scale: Any, b_zero: Any = None, bias: Any = None
) -> Any:
    a, b = transposed_factors(call, a, b)
    sums = _product(a, a_zero, b, b_zero)
    y = _scaled(sums, a_scale.reshape(()), _along(b_scale, -1, b.ndim))
    return y if bias is None else y + bias


@lowers("DequantizedConv", Kind.SUMS, exact=_ALL, along=all_but_batches)
def _dequantised_convolution(
    call: Call, x: Any, x_scale: Any, x_zero: Any, weight: Any, scale: Any, zero: Any = None, bias: Any = None
) -> Any:
    y = _scaled(_convolution(call, x, x_zero, weight, zero), x_scale.reshape(()), _along(scale, 1, x.ndim))
    return y if bias is None else y + _along(bias, 1, x.ndim)
