"""Operators that work along whole axes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tilewright import nn
from tilewright.errors import mistake
from tilewright.onnx.graph import Step
from tilewright.onnx.operators.elementwise import log_of_one_plus
from tilewright.onnx.operators.table import Call, Kind, cast, filler, like, lowers, reshaped

_LONGEST_RUNNING_SUM = 4096


def reduced_axes(step: Step, x: Any, axes: Any = None) -> tuple[int, ...]:
    if step.op.startswith("Global"):
        return tuple(range(2, x.ndim))
    given = step.get("axes", []) if axes is None else axes.reshape(-1).tolist()
    if not given and not step.get("noop_with_empty_axes"):
        return tuple(range(x.ndim))
    return tuple(sorted({axis % x.ndim for axis in given}))


def _reduction(ops: str, fill: float, reduce: Callable[[Call, Any, tuple[int, ...]], Any]) -> None:
    def lower(call: Call, x: Any, axes: Any = None) -> Any:
        along = reduced_axes(call.step, x, axes)
        if x.size == 0:
            return np.full(call.shapes[0], filler(x, fill))
        return reshaped(reduce(call, x, along), call.shapes[0]) if along or ops == "ReduceL2" else x

    along = lambda step, *operands: [reduced_axes(step, *operands)]  # noqa: E731
    lowers(ops, Kind.SUMS, settings=(1,), folds=True, along=along, fill=fill)(lower)


def _wide(x: Any) -> Any:
    return cast(x, np.float64 if isinstance(x, np.ndarray) else np.float32)


def _mean(call: Call, x: Any, axes: tuple[int, ...]) -> Any:
    count = math.prod(x.shape[axis] for axis in axes)
    if x.dtype.kind in "iu":
        total = x.sum(axes, keepdims=True)
        return cast(np.sign(total) * (abs(total) // count), x.dtype)
    if call.is_real is None:
        return x.mean(axes, keepdims=True)
    real = call.is_real.astype(np.float32).sum() * np.float32(count // call.is_real.size)
    return cast(cast(x, np.float32).sum(axes, keepdims=True) / real, x.dtype)


_reduction("ReduceSum", 0, lambda call, x, axes: x.sum(axes, x.dtype, keepdims=True))
_reduction(
    "ReduceL2", 0, lambda call, x, axes: cast(np.sqrt(np.square(_wide(x)).sum(axes, keepdims=True)), x.dtype)
)
_reduction("ReduceMean GlobalAveragePool", 0, _mean)
_reduction("ReduceMax GlobalMaxPool", -np.inf, lambda call, x, axes: x.max(axes, keepdims=True))
_reduction("ReduceMin", np.inf, lambda call, x, axes: x.min(axes, keepdims=True))


@lowers("ArgMax ArgMin", Kind.SUMS, folds=True, along=lambda step, x: [[step.get("axis", 0)]])
def _position(call: Call, x: Any) -> Any:
    axis, find = call.get("axis", 0), np.argmax if call.step.op == "ArgMax" else np.argmin
    if call.get("select_last_index"):
        return (x.shape[axis] - 1 - find(np.flip(x, axis), axis)).reshape(call.shapes[0])
    return find(x, axis).reshape(call.shapes[0])


@lowers("CumSum", Kind.SUMS, settings=(1,), along=lambda step, x, axis: [[axis.item()]], fill=0)
def _running_sum(call: Call, x: Any, axis: Any) -> Any:
    """Each total is a sum of its own, so the work grows with the square of the axis."""
    rows = np.moveaxis(x, axis.item(), -1)
    if rows.shape[-1] > _LONGEST_RUNNING_SUM:
        message = f"CumSum takes an axis of at most {_LONGEST_RUNNING_SUM:,}, and not {rows.shape[-1]:,}"
        raise mistake(ValueError, id="onnx-limit", message=message)

    counts = np.tri(rows.shape[-1], k=-call.get("exclusive", 0), dtype=bool)
    terms = np.where(counts.T if call.get("reverse") else counts, rows[..., None, :], like(x, 0))
    return np.moveaxis(terms.sum(-1, x.dtype), -1, axis.item())


def softmax_axes(step: Step, x: Any) -> range:
    """Before opset 13, it takes all the axes from `axis` on as one."""
    axis = step.get("axis", 1 if step.opset < 13 else -1) % x.ndim
    return range(axis, x.ndim if step.opset < 13 else axis + 1)


@lowers(
    "Softmax LogSoftmax", Kind.SUMS, folds=True, along=lambda step, x: [softmax_axes(step, x)], fill=-np.inf
)
def _softmax(call: Call, x: Any) -> Any:
    axes = softmax_axes(call.step, x)
    if x.size == 0:
        return x
    if call.step.op == "Softmax":
        rows = reshaped(x, (*x.shape[: axes.start], -1, *x.shape[axes.stop :]))
        return nn.softmax(rows, axes.start).reshape(x.shape)
    excess = _wide(x) - _wide(x).max(tuple(axes), keepdims=True)
    # The largest is left out of the sum, which would otherwise round away all that is small beside it.
    is_largest = excess == 0
    rest = np.where(is_largest, np.float32(0), np.exp(excess)).sum(tuple(axes), keepdims=True)
    rest = rest + (is_largest.sum(tuple(axes), np.int32, keepdims=True) - 1).astype(np.float32)
    return cast(excess - log_of_one_plus(rest), x.dtype)


@lowers("InstanceNormalization", Kind.SUMS, folds=True, along=lambda step, x, *others: [range(1, x.ndim)])
def _instance_norm(call: Call, x: Any, weight: Any, bias: Any) -> Any:
    plain = nn.layer_norm(x, x.shape[2:], eps=call.get("epsilon", 1e-5))
    return plain * weight.reshape(-1, *[1] * (x.ndim - 2)) + bias.reshape(-1, *[1] * (x.ndim - 2))


@lowers("GroupNormalization", Kind.SUMS, folds=True, along=lambda step, x, *others: [range(1, x.ndim)])
def _group_norm(call: Call, x: Any, weight: Any, bias: Any) -> Any:
    """ONNX's own expansion loses the variance beside a large mean. Before opset 21, weights are per group."""
    groups = reshaped(x, (len(x), call.get("num_groups"), -1))
    plain = nn.layer_norm(groups, groups.shape[2:], eps=call.get("epsilon", 1e-5))
    rows = reshaped(plain, (len(x), weight.size, -1))
    return reshaped(rows * weight.reshape(-1, 1) + bias.reshape(-1, 1), x.shape)


def _trailing(step: Step, x: Any, *others: Any) -> list[range]:
    return [range(step.get("axis", -1) % x.ndim, x.ndim)]


@lowers("LayerNormalization RMSNormalization", Kind.SUMS, folds=True, along=_trailing)
def _normalise(call: Call, x: Any, weight: Any = None, bias: Any = None) -> Any:
    axes = tuple(_trailing(call.step, x)[0])
    shape, epsilon = x.shape[axes[0] :], call.get("epsilon", 1e-5)
    fits = all(each is None or (each.shape, each.dtype) == (shape, x.dtype) for each in (weight, bias))
    if call.step.op == "RMSNormalization":
        y = nn.rms_norm(x, shape, weight if fits else None, epsilon)
    else:
        y = nn.layer_norm(x, shape, weight if fits else None, bias if fits else None, epsilon)
    if not fits:
        y = cast(y, weight.dtype) * weight if bias is None else y * weight + bias
    if not (call.step.wants(1) or call.step.wants(2)):
        return y
    wide = cast(x, np.float32)
    return y, wide.mean(axes, keepdims=True), 1 / np.sqrt(wide.var(axes, keepdims=True) + like(wide, epsilon))
