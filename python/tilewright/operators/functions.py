"""NumPy's other functions. Each has the parameters of NumPy's that it supports."""

import inspect
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tilewright._core import tensor as core
from tilewright._core.graph import Proxy, refuse_numpy
from tilewright.errors import mistake
from tilewright.operators.tracing import (
    array_of,
    assigned,
    axis_of,
    result_type,
    tensor,
    traced,
    tracer,
)
from tilewright.operators.ufuncs import matmul, type_from


def _axes(a: Any, axis: Any, keepdims: bool) -> core.ReducedAxes:
    given = range(a.ndim) if axis is None else axis if isinstance(axis, tuple) else [axis]
    axes = [axis_of(each, a.ndim) for each in given]
    if len(set(axes)) < len(axes):
        raise mistake(ValueError, id="operand-shape", message=f"the axes {axis} name one twice")
    return core.ReducedAxes(a.ndim, axes, bool(keepdims))


def _sum(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> core.Tensor:
    return core.sum(tensor(a), _axes(a, axis, keepdims), type_from(np.sum, a, dtype=dtype).name)


def _mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> core.Tensor:
    return core.mean(tensor(a, type_from(np.mean, a, dtype=dtype)), _axes(a, axis, keepdims))


def _var(
    a: Any, axis: Any = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
) -> core.Tensor:
    return core.variance(tensor(a, type_from(np.mean, a, dtype=dtype)), _axes(a, axis, keepdims), ddof)


def _std(
    a: Any, axis: Any = None, dtype: Any = None, *, ddof: float = 0, keepdims: bool = False
) -> core.Tensor:
    return core.elementwise("sqrt", [_var(a, axis, dtype, ddof=ddof, keepdims=keepdims)])


def _extreme(is_largest: bool, a: Any, axis: Any = None, *, keepdims: bool = False) -> core.Tensor:
    return core.extreme(tensor(a), _axes(a, axis, keepdims), is_largest)


def _truth(is_any: bool, a: Any, axis: Any = None, *, keepdims: bool = False) -> core.Tensor:
    if a.size == 0:  # there is no data to wait for
        return tensor((np.any if is_any else np.all)(np.zeros(a.shape), axis, keepdims=keepdims))
    return core.extreme(tensor(a, bool), _axes(a, axis, keepdims), is_any)


def _position(is_largest: bool, a: Any, axis: int | None = None, *, keepdims: bool = False) -> core.Tensor:
    only = None if axis is None else operator.index(axis)
    return core.position_of_extreme(tensor(a), _axes(a, only, keepdims), is_largest)


def _where(condition: Any, x: Any, y: Any, /) -> core.Tensor:
    dtype = type_from(np.where, True, x, y)
    return core.where(tensor(condition, bool), tensor(x, dtype), tensor(y, dtype))


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> core.Tensor:
    bounds = {"maximum": a_min if min is None else min, "minimum": a_max if max is None else max}
    dtype = result_type(a, *bounds.values())
    if dtype.kind not in "iu":  # NumPy has no code of its own for bfloat16
        dtype = type_from(np.clip, a, *bounds.values())
    result = tensor(a, dtype)
    for name, bound in bounds.items():
        if isinstance(bound, int) and dtype.kind in "iu":
            bound = sorted([np.iinfo(dtype).min, bound, np.iinfo(dtype).max])[1]
        if bound is not None:
            result = core.elementwise(name, [result, tensor(bound, dtype)])
    return result


def astype(x: Any, dtype: DTypeLike, /, *, copy: bool = True) -> core.Tensor:
    return tensor(x, np.dtype(dtype))


def _concatenate(arrays: Sequence[Any], /, axis: int | None = 0, *, dtype: Any = None) -> core.Tensor:
    parts = [array_of(part) if axis is not None else array_of(part).reshape(-1) for part in arrays]
    common = result_type(*parts) if dtype is None else dtype
    return core.concatenated([tensor(part, common) for part in parts], axis_of(axis or 0, parts[0].ndim))


def _stack(arrays: Sequence[Any], axis: int = 0, *, dtype: Any = None) -> core.Tensor:
    return _concatenate([_expand_dims(array_of(part), axis) for part in arrays], axis, dtype=dtype)


def _take(a: Any, indices: Any, axis: int | None = None, *, mode: str = "raise") -> core.Tensor:
    table, indices = array_of(a), array_of(indices)
    if axis is None:
        table, axis = table.reshape(-1), 0
    axis = axis_of(axis, table.ndim)
    if indices.dtype.kind not in "iu" and indices.size > 0:
        raise mistake(
            IndexError,
            id="fancy-index",
            message=f"an array of {indices.dtype} cannot be an index of a traced array",
            notes=["a mask would give a shape that depends on the data"],
            hint="use np.where, or an array of integers",
        )
    if mode not in ("raise", "clip"):
        refuse_numpy(f"numpy.take with mode={mode!r}")
    if mode == "clip":
        indices = array_of(np.clip(indices, 0, table.shape[axis] - 1))
    return tracer().taken(tensor(table), axis, indices)


def _dot(a: Any, b: Any) -> core.Tensor:
    if array_of(b).ndim > 2:
        refuse_numpy("numpy.dot of more than two axes")
    return matmul(a, b)


def _convolve(a: Any, v: Any, mode: str = "full") -> core.Tensor:
    if mode not in ("full", "same", "valid"):
        refuse_numpy(f"numpy.convolve with mode={mode!r}")
    dtype = result_type(array_of(a), array_of(v))
    summed = np.dtype(np.int32) if dtype == np.bool_ else dtype
    return core.converted(core.convolve(tensor(a, summed), tensor(v, summed), mode), dtype.name)


def _rfft_last(a: Proxy, n: int | None, norm: str | None) -> core.Tensor:
    size = a.shape[-1] if n is None else operator.index(n)
    if not 0 < size < 2**40 or norm not in (None, "backward", "ortho", "forward") or a.dtype.kind == "c":
        raise mistake(
            ValueError, id="operand-shape", message=f"{a!r} has no rfft with n={size} and norm={norm!r}"
        )
    # NumPy transforms integers in float64.
    dtype = np.float64 if a.dtype.kind in "iub" else np.float32
    return core.rfft(tensor(a, dtype), size, {"ortho": size**-0.5, "forward": 1 / size}.get(norm or "", 1.0))


def _rfft(a: Proxy, n: int | None = None, axis: int = -1, norm: str | None = None) -> Proxy:
    last = traced("rfft", partial(np.fft.rfft, axis=-1), _rfft_last, a.swapaxes(axis, -1), n=n, norm=norm)
    return last.swapaxes(axis, -1)


def _bincount(x: Any, /, *, minlength: int = 0) -> core.Tensor:
    if not 0 < operator.index(minlength) < 2**31:
        raise mistake(
            ValueError,
            id="operand-shape",
            message="without minlength, the shape of numpy.bincount depends on the data",
            hint="pass a minlength that is above every value",
        )
    return core.bincount(tensor(x), minlength)


def _round(a: Any) -> core.Tensor:
    return tensor(a) if a.dtype.kind in "iu" else core.elementwise("rint", [tensor(a)])


def _part(name: str, val: Any) -> core.Tensor:
    if val.dtype.kind == "c":
        return core.elementwise(name, [tensor(val)])
    return tensor(val if name == "real" else np.zeros(val.shape, val.dtype))


def _expand_dims(a: Any, axis: Any) -> Any:
    return a.reshape(np.expand_dims(np.broadcast_to(0, a.shape), axis).shape)


def _joined(join: Callable[..., Any], tup: Sequence[Any]) -> Any:
    parts = [array_of(part) for part in tup]
    least = 2 if join is np.vstack else 1
    parts = [part.reshape((1,) * (least - part.ndim) + part.shape) for part in parts]
    return np.concatenate(parts, 0 if join is np.vstack or parts[0].ndim == 1 else 1)


_LOWERINGS: dict[str, Callable[..., core.Tensor]] = {
    "sum": _sum,
    "mean": _mean,
    "var": _var,
    "std": _std,
    "max": partial(_extreme, True),
    "amax": partial(_extreme, True),
    "min": partial(_extreme, False),
    "amin": partial(_extreme, False),
    "any": partial(_truth, True),
    "all": partial(_truth, False),
    "argmax": partial(_position, True),
    "argmin": partial(_position, False),
    "where": _where,
    "clip": _clip,
    "astype": astype,
    "concatenate": _concatenate,
    "stack": _stack,
    "take": _take,
    "dot": _dot,
    "convolve": _convolve,
    "bincount": _bincount,
    "round": _round,
    "around": _round,
    "real": partial(_part, "real"),
    "imag": partial(_part, "imag"),
}
# These are written with views and other operators.
_COMPOSITIONS: dict[str, Callable[..., Any]] = {
    "rfft": _rfft,
    "expand_dims": _expand_dims,
    "hstack": partial(_joined, np.hstack),
    "vstack": partial(_joined, np.vstack),
}


def apply_function(
    _: Proxy, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    name = function.__name__
    ours: Callable[..., Any] | None = _COMPOSITIONS.get(name) or _LOWERINGS.get(name)
    if not function.__module__.startswith("numpy") or ours is None:
        refuse_numpy(f"numpy.{name}")
    out = kwargs.pop("out", None)
    try:
        inspect.signature(ours).bind(*args, **kwargs)
    except TypeError as error:
        refuse_numpy(f"numpy.{name}, called so ({error}),")
    if name in _COMPOSITIONS:
        return assigned(out, ours(*args, **kwargs))
    return assigned(out, traced(name, function, ours, *args, **kwargs))


def take(table: Any, indices: Any, axis: int) -> Any:
    """`np.take`, for traced indices into a constant too. NumPy would ask only the table."""
    if isinstance(indices, Proxy):
        return apply_function(indices, np.take, (table, indices, axis), {})
    return np.take(table, indices, axis)
