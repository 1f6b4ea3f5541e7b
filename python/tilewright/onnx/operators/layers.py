"""Products of matrices, attention and batch norm."""

from typing import Any

import numpy as np

from tilewright import nn
from tilewright._core import tensor as core
from tilewright.onnx.graph import Step
from tilewright.onnx.operators.table import Call, Kind, cast, computed, like, lowers
from tilewright.operators.tracing import tensor


def depth_axes(step: Step, a: Any, b: Any, *others: Any) -> list[list[int]]:
    return [[-2 if step.get("transA") else -1], [-1 if step.get("transB") else max(b.ndim - 2, 0)]]


lowers("MatMul", Kind.SUMS, folds=True, multiplies=True, along=depth_axes, fill=0)(
    lambda call, a, b: np.matmul(a, b)
)


def transposed_factors(call: Call, a: Any, b: Any) -> tuple[Any, Any]:
    return a.swapaxes(-1, -2) if call.get("transA") else a, b.swapaxes(-1, -2) if call.get("transB") else b


@lowers("Gemm", Kind.SUMS, folds=True, multiplies=True, along=depth_axes, fill=0)
def _gemm(call: Call, a: Any, b: Any, c: Any = None) -> Any:
    a, b = transposed_factors(call, a, b)
    alpha, beta = call.get("alpha", 1), call.get("beta", 1)
    if c is not None and beta != 1:
        c = c * like(c, beta) if beta else None
    if alpha == 1 and b.ndim == 2:
        return nn.linear(a, b.T, c)
    product = np.matmul(a, b) * like(a, alpha)
    return product if c is None else product + c


@lowers(
    "ScaledDotProduct",
    Kind.SUMS,
    multiplies=True,
    exact=(3, 5),
    along=lambda step, *operands: [[], [-1], [-2]],
    fill=0,
)
def _attention(
    call: Call, query: Any, keys: Any, value: Any, mask: Any = None, test: Any = None, low: Any = None
) -> Any:
    """softmax(scale * query @ keys + mask) @ value. Where `test` equals `hides`, the scores are `low`."""
    mask = None if mask is None else cast(mask, np.float32)
    if test is not None:
        choices = np.float32(low.item()), np.float32(0)
        hidden = np.where(test, *(choices if call.get("hides") else choices[::-1]))
        mask = hidden if mask is None else mask + hidden
    if call.is_real is not None:
        mask = np.where(call.is_real, np.float32(0) if mask is None else mask, np.float32(-np.inf))
    operands = (
        tensor(query),
        tensor(keys.swapaxes(-1, -2)),
        tensor(value),
        None if mask is None else tensor(mask),
    )
    return computed("attention", core.attention(*operands, False, call.get("scale")))


def norm_factors(call: Call, scale: Any, bias: Any, mean: Any, variance: Any) -> tuple[Any, Any]:
    """What a batch norm multiplies by, and then adds."""
    scale, bias, mean, variance = (cast(each, np.float32) for each in (scale, bias, mean, variance))
    gain = scale / np.sqrt(variance + np.float32(call.get("epsilon", 1e-5)))
    return gain, bias - mean * gain


@lowers(
    "BatchNormalization",
    Kind.LANES,
    folds=True,
    exact=range(1, 5),
    obstacle=lambda step: (
        "it is for training" if step.get("training_mode") or any(step.outputs[1:]) else None
    ),
)
def _batch_norm(call: Call, x: Any, *statistics: Any) -> Any:
    gain, offset = (each.reshape(-1, *[1] * (x.ndim - 2)) for each in norm_factors(call, *statistics))
    return cast(cast(x, np.float32) * gain + offset, x.dtype)
