"""What all operators share: the trace that they join, and their operands as tensors."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tilewright._core import tensor as core
from tilewright._core.graph import Proxy, ProxyTracer, Symbol, user_line
from tilewright.building.tracing.calls import refuse_stale
from tilewright.building.tracing.scope import OperatorUse, current_scope, map_leaves
from tilewright.errors import mistake


def tracer() -> ProxyTracer:
    scope = current_scope.get()
    if scope is None or scope.tracer is None:
        refuse_stale()
    return scope.tracer


def traced(
    name: str, reference: Callable[..., Any], lowering: Callable[..., core.Tensor], *args: Any, **kwargs: Any
) -> Proxy:
    """One use of an operator. `reference` computes the same of real arrays, for `verify`."""
    owner, scope = tracer(), current_scope.get()
    result = owner.computed(lowering(*args, **kwargs), name)
    if scope is not None and scope.operator_uses is not None and not owner.is_in_loop():
        kept = map_leaves(
            lambda value: owner.stored_output(value) if isinstance(value, Proxy) else value,
            (args, kwargs, result),
        )
        scope.operator_uses.append(OperatorUse(name, reference, user_line(), kept))
    return result


def operand(value: Any) -> Any:
    """A proxy, an array or a number."""
    if isinstance(value, Symbol):
        operator.index(value)  # which refuses
    return value if isinstance(value, Proxy | int | float | complex | np.generic) else np.asarray(value)


def array_of(value: Any) -> Any:
    return value if isinstance(value, Proxy) else np.asarray(operand(value))


def specimen(value: Any) -> Any:
    """What NumPy gives the same type to as to `value`, with one element."""
    value = None if value is None else operand(value)
    return np.ones(1, value.dtype) if isinstance(value, Proxy | np.ndarray) else value


def result_type(*values: Any) -> np.dtype[Any]:
    return np.result_type(*(specimen(value) for value in values if value is not None))


def _widens_for_free(value: Any, dtype: DTypeLike | None) -> bool:
    """Such a constant stays narrow, for the sake of memory and of the multiplier."""
    if not isinstance(value, np.ndarray) or value.ndim == 0 or dtype is None or not value.dtype.isnative:
        return False
    are_integers = value.dtype.kind in "iub" and np.dtype(dtype).kind in "iu"
    return (are_integers or value.dtype.name == "bfloat16") and np.can_cast(value.dtype, dtype)


def tensor(value: Any, dtype: DTypeLike | None = None) -> core.Tensor:
    value = operand(value)
    if not isinstance(value, Proxy) and not _widens_for_free(value, dtype):
        with np.errstate(all="ignore"):
            value = np.asarray(value, dtype)
    read = tracer().tensor(value)
    return read if dtype is None else core.converted(read, np.dtype(dtype).name)


def axis_of(axis: Any, rank: int) -> int:
    if not -rank <= operator.index(axis) < rank:
        raise mistake(ValueError, id="operand-shape", message=f"an array of {rank} axes has no axis {axis}")
    return operator.index(axis) % rank


def assigned(out: Any, result: Proxy, casting: Any = "same_kind") -> Any:
    """NumPy's `out=`."""
    if out is None:
        return result
    if not isinstance(out, Proxy):
        np.asarray(result)  # which refuses
    if not np.can_cast(result.dtype, out.dtype, casting):
        raise mistake(
            TypeError,
            id="operator-type",
            message=f"NumPy does not put a result of {result.dtype} into an array of {out.dtype}",
            hint="assign it, as in `out[...] = ...`, to convert it",
        )
    out[...] = result
    return out
