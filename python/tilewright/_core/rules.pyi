from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._core.kernels import Parameter, Signature

_ShapeAndDtype = tuple[list[int], np.dtype[Any]]

def bind_call(
    signature: Signature,
    name: str,
    declared_outputs: Sequence[int],
    earlier_outputs: Sequence[int],
    in_place: Sequence[int],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    /,
) -> list[int]:
    """For each parameter, its argument's index in `(*args, *kwargs.values())`, or -1 for an output."""

def parameter_value(parameter: Parameter, argument: object, owner: str, /) -> Any:
    """What a model gets: an array of its own, or the number as the C type holds it."""

def check_buffer(parameter: Parameter, array: NDArray[Any], owner: str, is_output: bool, /) -> None: ...
def model_dtype(
    output: Parameter, result: NDArray[Any], inputs: Sequence[tuple[Parameter, NDArray[Any]]], owner: str, /
) -> np.dtype[Any]:
    """The dtype that a model's result must be converted to."""

def output_rules(
    signature: Signature, outputs: Sequence[tuple[str, str | _ShapeAndDtype]], /
) -> dict[int, int | _ShapeAndDtype]:
    """By the output's parameter: that of the input which it is shaped like, or its own type."""

def in_place_parameters(
    signature: Signature, names: Sequence[str], outputs: Sequence[int], /
) -> list[int]: ...
def type_like(output: Parameter, input: Parameter, array: NDArray[Any], /) -> _ShapeAndDtype: ...
def whole_count(value: float, what: str, /) -> int: ...
def positive_count(value: int, what: str, /) -> int: ...
def check_write(value: NDArray[Any], destination: NDArray[Any], /) -> None: ...
def check_write_target(target: object, /) -> None: ...
def check_split(whole: NDArray[Any], pieces: int, /) -> None: ...
def dtype_named(name: str, /) -> np.dtype[Any]: ...

class NumericCall:
    sizes: list[int]

class NumericOperator:
    source: str
    entry: str
    def __init__(self, name: str, /) -> None: ...
    def plan(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], specialized: str | None, /
    ) -> NumericCall: ...
