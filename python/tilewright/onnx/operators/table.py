"""What the passes need to know of each operator."""

import enum
import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from tilewright._core import tensor as core
from tilewright._core.graph import Proxy
from tilewright.onnx.graph import Shape, Step
from tilewright.operators.tracing import tensor, tracer

Function = TypeVar("Function", bound=Callable[..., Any])


class Kind(enum.Enum):
    """How the elements of a result follow from those of the operands."""

    LANES = enum.auto()  # each from those at the same position
    MOVES = enum.auto()  # each is a copy of one
    SUMS = enum.auto()  # from all along the axes that `Lowering.along` names


@dataclass
class Call:
    step: Step
    shapes: Sequence[Shape]  # of the results
    # Where an axis that it works along has been padded: whether each position is real.
    is_real: Any = None

    def get(self, attribute: str, default: Any = None) -> Any:
        return self.step.get(attribute, default)

    def masked(self, value: Any, axes: Sequence[int], fill: float) -> Any:
        """`value`, with `fill` in the padding of those of `axes` that have any."""
        for axis in axes:
            is_real = self.is_real.reshape(-1, *[1] * (value.ndim - 1 - axis % value.ndim))
            value = np.where(is_real, value, filler(value, fill))
        return value


@dataclass(frozen=True)
class Lowering:
    function: Callable[..., Any]
    kind: Kind
    settings: Container[int] = ()  # the inputs that must be known when compiling
    folds: bool = False  # it works on plain arrays too
    multiplies: bool = False  # so its operands take the session's precision
    exact: Container[int] = ()  # the inputs that never do
    # From the step and its operands: the axes of each that it works along.
    along: Callable[..., Sequence[Sequence[int]]] = lambda step, *operands: ()
    fill: float | None = None  # that changes no result, as padding along those
    obstacle: Callable[[Step], str | None] = lambda step: None
    shape: Callable[..., Shape] | None = None  # mends that which ONNX infers

    def apply(self, call: Call, operands: Sequence[Any]) -> Sequence[Any]:
        given = list(operands)
        while given and given[-1] is None:
            given.pop()
        results = self.function(call, *given)
        return results if isinstance(results, list | tuple) else [results]


LOWERINGS: dict[str, Lowering] = {}


def lowers(ops: str, kind: Kind, **facts: Any) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        LOWERINGS.update(dict.fromkeys(ops.split(), Lowering(function, kind, **facts)))
        return function

    return register


def like(value: Any, number: Any) -> Any:
    return np.asarray(number, value.dtype)


def filler(value: Any, fill: float) -> Any:
    """An infinity stands for the limit of a type that has none."""
    if value.dtype.kind in "iu" and np.isinf(fill):
        return like(value, np.iinfo(value.dtype).max if fill > 0 else np.iinfo(value.dtype).min)
    return like(value, fill > 0 if value.dtype.kind == "b" else fill)


def cast(value: Any, dtype: Any) -> Any:
    return value if value.dtype == dtype else value.astype(dtype)


def reshaped(value: Any, shape: Sequence[int]) -> Any:
    """A traced view that NumPy would copy cannot be transposed, so it is made a result of its own first."""
    if isinstance(value, Proxy) and value.shape != tuple(shape):
        steps = (math.prod(value.shape[axis + 1 :]) * value.dtype.itemsize for axis in range(value.ndim))
        if any(
            size > 1 and own != step
            for size, own, step in zip(value.shape, value.strides, steps, strict=True)
        ):
            value = computed("copy", tensor(value))
    return value.reshape(shape)


def computed(name: str, result: core.Tensor) -> Any:
    return tracer().computed(result, name)
