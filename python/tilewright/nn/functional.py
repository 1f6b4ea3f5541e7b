"""Reads each layer's arguments, and hands them to the tracer or to NumPy."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tilewright._core import tensor as core
from tilewright._core.graph import Proxy
from tilewright.nn import reference
from tilewright.nn.settings import Sides, Window, pool_window, refuse_setting, window
from tilewright.operators.functions import take
from tilewright.operators.tracing import array_of, axis_of, result_type, tensor, traced


def _layer(
    name: str, in_numpy: Callable[..., Any], on_array: Callable[..., core.Tensor], dtype: Any, *args: Any
) -> Any:
    """The arrays among `args` are converted to `dtype`, which is the result's. A mask of bools stays one."""

    def converted(argument: Any, convert: Callable[[Any, Any], Any]) -> Any:
        if not isinstance(argument, Proxy | np.ndarray):
            return argument
        return convert(
            argument, bool if argument.dtype == np.bool_ and in_numpy is reference.attention else dtype
        )

    def compute(*given: Any) -> Any:
        with np.errstate(all="ignore"):
            return np.asarray(in_numpy(*(converted(each, np.asarray) for each in given))).astype(dtype)

    def lower(*given: Any) -> core.Tensor:
        return on_array(
            *(
                core.SlidingWindow(*each) if isinstance(each, Window) else converted(each, tensor)
                for each in given
            )
        )

    if any(isinstance(argument, Proxy) for argument in args):
        return traced(name, compute, lower, *args)
    return compute(*args)


def _optional(value: Any) -> Any:
    return None if value is None else array_of(value)


def _float_type(*values: Any) -> np.dtype[Any]:
    """As NumPy does, it takes integers to float64."""
    dtype = result_type(*values)
    return np.dtype(np.float64) if dtype.kind in "iub" else dtype


def _activation(name: str, function: str, input: Any) -> Any:
    x = array_of(input)
    return _layer(
        name, getattr(reference, function), lambda x: core.elementwise(function, [x]), _float_type(x), x
    )


def _batched(layer: Callable[[Any], Any], input: Any) -> Any:
    x = array_of(input)
    return layer(x[None])[0] if x.ndim == 3 else layer(x)


def relu(input: Any) -> Any:
    x = array_of(input)
    return np.maximum(x, x.dtype.type(0))


def sigmoid(input: Any) -> Any:
    return _activation("sigmoid", "sigmoid", input)


def silu(input: Any) -> Any:
    return _activation("silu", "silu", input)


def gelu(input: Any, approximate: str = "none") -> Any:
    if approximate not in ("none", "tanh"):
        refuse_setting("approximate", approximate, 'pass "none" or "tanh"')
    return _activation("gelu", "gelu" if approximate == "none" else "gelu_by_tanh", input)


def softmax(input: Any, dim: int = -1, dtype: DTypeLike | None = None) -> Any:
    x = array_of(input)
    return _layer(
        "softmax", reference.softmax, core.softmax, dtype or _float_type(x), x, axis_of(dim, x.ndim)
    )


def linear(input: Any, weight: Any, bias: Any = None, *, dtype: DTypeLike | None = None) -> Any:
    """`input @ weight.T + bias`. `dtype=np.int32` widens integers, as in `np.matmul`."""
    arrays = array_of(input), array_of(weight), _optional(bias)
    return _layer("linear", reference.linear, core.linear, dtype or result_type(*arrays), *arrays)


def embedding(input: Any, weight: Any, padding_idx: int | None = None) -> Any:
    """The rows of `weight` at the integers of `input`. `padding_idx` matters only to training."""
    return take(array_of(weight), array_of(input), 0)


def _norm(name: str, input: Any, shape: int | Sequence[int], weight: Any, bias: Any, eps: float) -> Any:
    x, weight, bias = array_of(input), _optional(weight), _optional(bias)
    last = tuple(np.atleast_1d(shape).tolist())
    shapes = [
        x.shape[max(x.ndim - len(last), 0) :],
        *(each.shape for each in (weight, bias) if each is not None),
    ]
    if not last or any(each != last for each in shapes):
        refuse_setting(
            "normalized_shape", shape, f"it must be each of {shapes}: the input's last axes, and the weights'"
        )
    dtype = _float_type(x, weight, bias)
    return _layer(
        name,
        reference.normalised,
        core.normalised,
        dtype,
        x,
        len(last),
        name == "layer_norm",
        weight,
        bias,
        float(eps),
    )


def layer_norm(
    input: Any, normalized_shape: int | Sequence[int], weight: Any = None, bias: Any = None, eps: float = 1e-5
) -> Any:
    return _norm("layer_norm", input, normalized_shape, weight, bias, eps)


def rms_norm(
    input: Any, normalized_shape: int | Sequence[int], weight: Any = None, eps: float | None = None
) -> Any:
    """By default `eps` is that of float32, in which the norm is computed."""
    return _norm("rms_norm", input, normalized_shape, weight, None, 2.0**-23 if eps is None else eps)


def scaled_dot_product_attention(
    query: Any,
    key: Any,
    value: Any,
    attn_mask: Any = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    query, key, value, mask = array_of(query), array_of(key), array_of(value), _optional(attn_mask)
    if dropout_p != 0:
        refuse_setting("dropout_p", dropout_p, "dropout belongs to training")
    if enable_gqa and query.ndim > 2 and query.shape[-3] != key.shape[-3]:

        def grouped(array: Any) -> Any:
            heads = array.shape[-3] if array.ndim > 2 else 1
            groups = min(key.shape[-3], heads)
            return array.reshape(*array.shape[:-3], groups, heads // groups, *array.shape[-2:])

        mask = None if mask is None else grouped(mask)
        result = scaled_dot_product_attention(
            grouped(query), grouped(key), grouped(value), mask, 0, is_causal, scale
        )
        return result.reshape(*result.shape[:-4], query.shape[-3], *result.shape[-2:])
    if scale is None:
        scale = 1 / math.sqrt(max(*query.shape[-1:], 1, 1))
    arguments = query, key, value, mask, bool(is_causal), float(scale)
    return _layer(
        "attention", reference.attention, core.attention, _float_type(query, key, value), *arguments
    )


def conv2d(
    input: Any,
    weight: Any,
    bias: Any = None,
    stride: Sides = 1,
    padding: Sides | str = 0,
    dilation: Sides = 1,
    groups: int = 1,
    *,
    dtype: DTypeLike | None = None,
) -> Any:
    """`dtype=np.int32` widens integers, as in `np.matmul`."""
    weight, bias = array_of(weight), _optional(bias)
    where = window(weight.shape[2:], stride, padding, dilation)
    summed = dtype or result_type(array_of(input), weight, bias)
    return _batched(
        lambda x: _layer("conv2d", reference.conv2d, core.conv2d, summed, x, weight, bias, where, groups),
        input,
    )


def max_pool2d(
    input: Any,
    kernel_size: Sides,
    stride: Sides | None = None,
    padding: Sides = 0,
    dilation: Sides = 1,
    ceil_mode: bool = False,
) -> Any:
    where = pool_window(kernel_size, stride, padding, dilation, ceil_mode)
    return _batched(
        lambda x: _layer("max_pool2d", reference.max_pool2d, core.max_pool2d, x.dtype, x, where), input
    )


def avg_pool2d(
    input: Any,
    kernel_size: Sides,
    stride: Sides | None = None,
    padding: Sides = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Any:
    settings = (
        pool_window(kernel_size, stride, padding, 1, ceil_mode),
        bool(count_include_pad),
        divisor_override,
    )
    return _batched(
        lambda x: _layer("avg_pool2d", reference.avg_pool2d, core.avg_pool2d, _float_type(x), x, *settings),
        input,
    )
