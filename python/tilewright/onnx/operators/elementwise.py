"""Operators that work on each element by itself."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import helper

from tilewright import nn
from tilewright._core import tensor as core
from tilewright.errors import mistake
from tilewright.onnx.operators.table import Call, Kind, cast, computed, like, lowers
from tilewright.operators.tracing import tensor

_UFUNCS: dict[str, np.ufunc] = {
    "Abs": np.absolute,
    "Add Sum": np.add,
    "And": np.logical_and,
    "BitwiseAnd": np.bitwise_and,
    "BitwiseNot": np.invert,
    "BitwiseOr": np.bitwise_or,
    "BitwiseXor": np.bitwise_xor,
    "Ceil": np.ceil,
    "Cos": np.cos,
    "Equal": np.equal,
    "Exp": np.exp,
    "Floor": np.floor,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "IsNaN": np.isnan,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Log": np.log,
    "Max": np.maximum,
    "Min": np.minimum,
    "Mul": np.multiply,
    "Neg": np.negative,
    "Not": np.logical_not,
    "Or": np.logical_or,
    "Reciprocal": np.reciprocal,
    "Round": np.rint,
    "Sign": np.sign,
    "Sin": np.sin,
    "Sqrt": np.sqrt,
    "Sub": np.subtract,
    "Tanh": np.tanh,
    "Xor": np.logical_xor,
}


def _by_ufunc(ufunc: np.ufunc) -> Callable[..., Any]:
    return lambda call, *operands: ufunc(*operands) if ufunc.nin == 1 else functools.reduce(ufunc, operands)


for _ops, _ufunc in _UFUNCS.items():
    lowers(_ops, Kind.LANES, folds=True)(_by_ufunc(_ufunc))
lowers("Relu", Kind.LANES, folds=True)(lambda call, x: nn.relu(x))
lowers("Sigmoid", Kind.LANES, folds=True)(lambda call, x: nn.sigmoid(x))
lowers("Silu", Kind.LANES)(lambda call, x: nn.silu(x))
lowers("Gelu", Kind.LANES, folds=True)(lambda call, x: nn.gelu(x, call.get("approximate", "none")))
lowers("Erf", Kind.LANES)(lambda call, x: computed("erf", core.elementwise("erf", [tensor(x)])))
lowers("Where", Kind.LANES, folds=True)(lambda call, condition, x, y: np.where(condition, x, y))


def _is_training(step: Any) -> str | None:
    return "it is for training" if any(step.inputs[2:]) or step.wants(1) else None


lowers("Identity", Kind.MOVES, folds=True)(lambda call, x: x)
lowers("Dropout", Kind.LANES, folds=True, exact=(1,), obstacle=_is_training)(lambda call, x, ratio=None: x)


@lowers("Div", Kind.LANES, folds=True)
def _divide(call: Call, a: Any, b: Any) -> Any:
    """Integers are rounded towards zero."""
    if a.dtype.kind not in "iu":
        return np.divide(a, b)
    is_number = isinstance(b, np.ndarray) and b.size == 1
    is_negated = is_number and np.iinfo(b.dtype).min < b.item() < 0
    if is_number and (b.ndim or is_negated):
        # The array divides an int64 only by a plain number above zero.
        sign = like(b, -1 if is_negated else 1)
        return (_divide(call, a, np.asarray(b.reshape(()) * sign)) * sign).reshape(call.shapes[0])
    quotient = a // b
    return quotient if a.dtype.kind == "u" else quotient + cast((quotient * b != a) & ((a ^ b) < 0), a.dtype)


@lowers("Pow", Kind.LANES, folds=True, exact=(1,))
def _power(call: Call, x: Any, y: Any) -> Any:
    if x.dtype.kind in "iu" and y.dtype.kind in "iu":
        return np.power(x, cast(y, x.dtype))
    if isinstance(x, np.ndarray) and isinstance(y, np.ndarray):
        return np.power(x.astype(np.float64), y)
    if x.dtype.kind not in "iu":
        return cast(np.power(cast(x, np.float32), cast(y, np.float32)), x.dtype)
    if not isinstance(y, np.ndarray) or not np.isin(y, range(64)).all():
        raise mistake(
            NotImplementedError,
            id="onnx-unsupported",
            message="a float power of an integer is exact only if it is a constant and a whole number",
            hint="cast the base to float, or the exponent to an integer",
        )
    return np.power(x, y.astype(x.dtype))


@lowers("Mean", Kind.LANES, folds=True)
def _mean(call: Call, *terms: Any) -> Any:
    return functools.reduce(np.add, terms) / like(terms[0], len(terms))


@lowers("Clip", Kind.LANES, folds=True)
def _clip(call: Call, x: Any, least: Any = None, most: Any = None) -> Any:
    x = x if least is None else np.maximum(x, least)
    return x if most is None else np.minimum(x, most)


@lowers("LeakyRelu PRelu", Kind.LANES, folds=True)
def _leaky_relu(call: Call, x: Any, slope: Any = None) -> Any:
    return np.where(x < like(x, 0), x * (like(x, call.get("alpha", 0.01)) if slope is None else slope), x)


@lowers("Elu", Kind.LANES, folds=True)
def _elu(call: Call, x: Any) -> Any:
    return np.where(x < like(x, 0), (np.exp(x) - like(x, 1)) * like(x, call.get("alpha", 1)), x)


def _ramp(x: Any, alpha: float, beta: float) -> Any:
    return np.minimum(np.maximum(x * like(x, alpha) + like(x, beta), like(x, 0)), like(x, 1))


lowers("HardSigmoid", Kind.LANES, folds=True)(
    lambda call, x: _ramp(x, call.get("alpha", 0.2), call.get("beta", 0.5))
)
lowers("HardSwish", Kind.LANES, folds=True)(lambda call, x: x * _ramp(x, 1 / 6, 0.5))


def log_of_one_plus(x: Any) -> Any:
    """The quotient makes up for the rounding of the sum."""
    whole = x + 1
    return np.where(whole == 1, x, np.log(whole) * (x / (whole - 1)))


@lowers("Softplus", Kind.LANES, folds=True)
def _softplus(call: Call, x: Any) -> Any:
    """ONNX's own expansion overflows."""
    return cast(nn.relu(x) + log_of_one_plus(np.exp(-abs(cast(x, np.float32)))), x.dtype)


@lowers("Cast CastLike", Kind.LANES, folds=True, exact=(0, 1))
def _cast(call: Call, x: Any, other: Any = None) -> Any:
    return cast(x, helper.tensor_dtype_to_np_dtype(call.get("to")) if other is None else other.dtype)
