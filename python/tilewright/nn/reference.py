"""The layers in NumPy, for plain runs and for `verify`. Floats are computed in float64."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright.nn.settings import Window

Array = NDArray[Any]


def _wide(x: Any) -> Array:
    array = np.asarray(x)
    return array.astype(np.int64 if array.dtype.kind in "iub" else np.float64)


def sigmoid(x: Array) -> Any:
    return 1 / (1 + np.exp(-_wide(x)))


def silu(x: Array) -> Any:
    return _wide(x) * sigmoid(x)


def gelu(x: Array) -> Any:
    tail = np.vectorize(math.erfc, otypes=[np.float64])(np.abs(_wide(x)) / math.sqrt(2)) / 2
    return np.maximum(_wide(x), 0) - np.where(tail == 0, 0, np.abs(_wide(x)) * tail)


def gelu_by_tanh(x: Array) -> Any:
    return _wide(x) * sigmoid(2 * math.sqrt(2 / math.pi) * (_wide(x) + 0.044715 * _wide(x) ** 3))


def linear(x: Array, weight: Array, bias: Array | None) -> Any:
    return _wide(x) @ _wide(weight).T + (0 if bias is None else _wide(bias))


def softmax(x: Array, axis: int) -> Any:
    weights = np.exp(_wide(x) - _wide(x).max(axis, keepdims=True, initial=-np.inf))
    return weights / weights.sum(axis, keepdims=True)


def normalised(x: Array, axes: int, centres: bool, weight: Any, bias: Any, epsilon: float) -> Any:
    last = tuple(range(-axes, 0))
    deviation = _wide(x) - (_wide(x).mean(last, keepdims=True) if centres else 0)
    result = deviation / np.sqrt((deviation**2).mean(last, keepdims=True) + epsilon)
    return result * (1 if weight is None else _wide(weight)) + (0 if bias is None else _wide(bias))


def attention(query: Array, key: Array, value: Array, mask: Any, is_causal: bool, scale: float) -> Any:
    scores = _wide(query) @ _wide(key).swapaxes(-1, -2) * scale
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == np.bool_ else scores + _wide(mask)
    if is_causal:
        scores = np.where(np.tri(*scores.shape[-2:], dtype=np.bool_), scores, -np.inf)
    is_empty = np.isneginf(scores).all(-1, keepdims=True)
    return np.where(is_empty, 0, softmax(scores, -1)) @ _wide(value)


def _windows(x: Array, window: Window, fill: float, beyond: float) -> Array:
    """(batches, channels, rows, columns, window's rows, window's columns). `beyond` follows the padding."""
    x = np.pad(x, [(0, 0), (0, 0), *zip(window.before, window.after, strict=True)], constant_values=fill)
    for side in (0, 1):
        stride, dilation, length = window.stride[side], window.dilation[side], x.shape[2 + side]
        reach = (window.size[side] - 1) * dilation + 1
        starts = np.arange(0, length - reach + (stride if window.rounds_up else 1), stride)
        if window.rounds_up:
            starts = starts[starts < length - window.after[side]]
        extra = [(0, stride if axis == 2 + side else 0) for axis in range(x.ndim)]
        x = np.pad(x, extra, constant_values=beyond)
        x = np.take(x, starts[:, None] + np.arange(0, reach, dilation), 2 + side)
        x = np.moveaxis(x, 3 + side, -1)
    return x


def conv2d(x: Array, weight: Array, bias: Array | None, window: Window, groups: int) -> Any:
    patches = _windows(_wide(x), window, 0, 0)
    patches = patches.reshape(len(x), groups, weight.shape[1], *patches.shape[2:])
    filters = _wide(weight).reshape(groups, len(weight) // groups, *weight.shape[1:])
    sums = np.einsum("ngchwij,gocij->ngohw", patches, filters, optimize=True)
    return sums.reshape(len(x), len(weight), *sums.shape[3:]) + (
        0 if bias is None else _wide(bias)[:, None, None]
    )


def max_pool2d(x: Array, window: Window) -> Any:
    return _windows(_wide(x).astype(np.float64), window, -np.inf, -np.inf).max((-1, -2))


def avg_pool2d(x: Array, window: Window, counts_padding: bool, divisor: float | None) -> Any:
    counts = _windows(np.ones((1, 1, *x.shape[2:])), window, counts_padding, 0).sum((-1, -2))
    return _windows(_wide(x), window, 0, 0).sum((-1, -2)) / (divisor or counts)
