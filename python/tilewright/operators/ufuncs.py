"""NumPy's ufuncs."""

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
    operand,
    result_type,
    specimen,
    tensor,
    traced,
)

_ON_BOOLS = {"add": "logical_or", "multiply": "logical_and"}
_REDUCTIONS = {
    "add": np.sum,
    "maximum": np.max,
    "minimum": np.min,
    "logical_or": np.any,
    "logical_and": np.all,
}


def type_from(function: Any, *values: Any, **options: Any) -> np.dtype[Any]:
    """That of NumPy's own result, for such operands."""
    specimens = [specimen(value) for value in values]
    try:
        with np.errstate(all="ignore"):
            return np.asarray(function(*specimens, **options)).dtype
    except (TypeError, ValueError, OverflowError) as error:
        builtin = TypeError if isinstance(error, TypeError) else ValueError
        raise mistake(builtin, id="operator-type", message=f"NumPy refuses this too: {error}") from None


def _is_beyond(value: Any, dtype: np.dtype[Any]) -> bool:
    return (
        isinstance(value, int)
        and dtype.kind in "iu"
        and not np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
    )


def _elementwise(ufunc: np.ufunc, *inputs: Any, **options: Any) -> core.Tensor:
    name = ufunc.__name__
    dtype = type_from(ufunc, *inputs, **options)
    if name.startswith("logical_"):
        dtype = np.dtype(bool)
    elif dtype == np.bool_ or result_type(*inputs).kind == "c":
        dtype = result_type(*inputs)
        # NumPy compares with any of Python's integers. One that the type does not hold settles the matter.
        if any(_is_beyond(value, dtype) for value in inputs):
            (array,) = (tensor(value) for value in inputs if isinstance(value, Proxy))
            return core.elementwise("equal" if ufunc(*map(specimen, inputs)) else "not_equal", [array, array])
    if dtype == np.bool_:
        name = _ON_BOOLS.get(name, name)
    return core.elementwise(name, [tensor(value, dtype) for value in inputs])


def matmul(a: Any, b: Any, dtype: DTypeLike | None = None, **options: Any) -> core.Tensor:
    result = type_from(np.matmul, array_of(a), array_of(b), dtype=dtype, **options)
    # A count of true products must not wrap around.
    summed = np.dtype(np.int32) if result == np.bool_ else result
    product = core.matmul(*(core.converted(tensor(factor, result), summed.name) for factor in (a, b)))
    return core.converted(product, result.name)


def apply_ufunc(_: Proxy, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    name = ufunc.__name__
    if method == "reduce" and name in _REDUCTIONS:
        return _REDUCTIONS[name](*inputs, **{"axis": 0} | options)  # type: ignore[operator]
    if name == "divmod" and method == "__call__" and not options:
        return np.floor_divide(*inputs), np.remainder(*inputs)
    if method != "__call__" or ufunc.nout != 1 or (ufunc.signature and ufunc is not np.matmul):
        refuse_numpy(f"numpy.{name}" + ("" if method == "__call__" else f".{method}"))
    (out,) = options.pop("out", (None,))
    for option in options.keys() - {"dtype", "casting"}:
        refuse_numpy(f"numpy.{name} with {option}=")
    lowering = matmul if ufunc is np.matmul else partial(_elementwise, ufunc)
    result = traced(name, ufunc, lowering, *map(operand, inputs), **options)
    return assigned(out, result, options.get("casting", "same_kind"))
