"""Gives traced arrays the operators and the methods that NumPy's have."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from tilewright._core.graph import Proxy
from tilewright.errors import mistake
from tilewright.operators import functions
from tilewright.operators.tracing import traced
from tilewright.operators.ufuncs import apply_ufunc

# NumPy's mixin has these too, but errors would then name a line of its file.
_ARITHMETIC: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "matmul": np.matmul,
    "truediv": np.divide,
    "floordiv": np.floor_divide,
    "mod": np.remainder,
    "divmod": np.divmod,
    "pow": np.power,
    "lshift": np.left_shift,
    "rshift": np.right_shift,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
_OTHER_OPERATORS: dict[str, np.ufunc] = {
    "neg": np.negative,
    "pos": np.positive,
    "abs": np.absolute,
    "invert": np.invert,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
_METHODS = ("sum", "mean", "var", "std", "max", "min", "any", "all", "argmax", "argmin")
_METHODS_WITH_OPERANDS = ("clip", "take", "dot", "round", "conj")


def _method(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: function(self, *args, **kwargs)


def _astype(self: Proxy, dtype: DTypeLike, *, copy: bool = True) -> Proxy:
    if not copy and dtype == self.dtype:
        return self
    return traced("astype", lambda x, dtype: x.astype(dtype), functions.astype, self, dtype)


def _take_by(self: Proxy, index: Any) -> Any:
    """`self[index]`, where an item of `index` is an array."""
    items = list(index) if isinstance(index, tuple) else [index]
    advanced = [
        at for at, item in enumerate(items) if not (item is None or item is ... or isinstance(item, slice))
    ]
    arrays = [at for at in advanced if np.ndim(items[at]) > 0]
    arrays = arrays or [at for at in advanced if isinstance(items[at], Proxy)]
    # Where integers and the array are apart, NumPy moves the array's axes to the front.
    if len(arrays) > 1 or advanced[-1] - advanced[0] >= len(advanced):
        raise mistake(
            IndexError,
            id="fancy-index",
            message="a traced array takes one array of indices at a time, and integers only beside it",
            hint="index in steps, as in `x[rows][:, columns]`",
        )
    (at,) = arrays
    indices, items[at] = items[at], slice(None)
    view: Any = self[tuple(items)]
    if not any(item is ... for item in items[:at]):
        return np.take(view, indices, advanced[0])
    return np.take(view, indices, advanced[-1] - len(items))


def install() -> None:
    members: dict[str, Any] = {
        f"__{name}__": _method(ufunc) for name, ufunc in (_ARITHMETIC | _OTHER_OPERATORS).items()
    }
    for name, ufunc in _ARITHMETIC.items():
        members[f"__r{name}__"] = lambda self, other, ufunc=ufunc: ufunc(other, self)
        members[f"__i{name}__"] = lambda self, other, ufunc=ufunc: ufunc(self, other, out=self)
    members |= {name: _method(getattr(np, name)) for name in _METHODS + _METHODS_WITH_OPERANDS}
    members |= {"real": property(np.real), "imag": property(np.imag), "astype": _astype}
    members |= {"__array_ufunc__": apply_ufunc, "_apply": functions.apply_function, "_take_by": _take_by}
    for name, member in members.items():
        setattr(Proxy, name, member)
