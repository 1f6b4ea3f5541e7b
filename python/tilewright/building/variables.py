"""Counts and offsets that are given anew in each call of a compiled application."""

import builtins
import numbers
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tilewright._core.graph import ProxyTracer, Symbol
from tilewright.building.tracing.scope import current_scope
from tilewright.errors import mistake

_LARGEST = 2**40


@dataclass(frozen=True)
class Variable:
    """An argument of a callgraph that is an integer from 0 to `maximum`. Calls that give none get `value`."""

    value: int
    maximum: int

    def __post_init__(self) -> None:
        are_integers = all(isinstance(number, numbers.Integral) for number in (self.value, self.maximum))
        if not (are_integers and 0 <= self.value <= self.maximum <= _LARGEST):
            raise mistake(
                ValueError,
                id="variable-range",
                message=f"a variable cannot be {self.value!r} with a maximum of {self.maximum!r}",
                hint="pass integers with 0 <= value <= maximum <= 2**40",
            )

    def __index__(self) -> int:
        if current_scope.get() is not None:
            raise mistake(
                TypeError,
                id="variable-use",
                message="this variable is not an argument of the callgraph, so no call could set it",
                hint="pass it by itself, as in app.run(x, out, n)",
            )
        return int(self.value)


def range(*bounds: Any) -> Iterable[Any]:
    """As Python's `range`, but the start and the stop may be variables, or be computed from them."""
    scope = current_scope.get()
    if scope is None or scope.tracer is None or not any(isinstance(bound, Symbol) for bound in bounds):
        return builtins.range(*bounds)
    steps = builtins.range(*(0 if isinstance(bound, Symbol) else bound for bound in bounds[:2]), *bounds[2:])
    start, stop = (0, *bounds) if len(bounds) == 1 else bounds[:2]
    distance = stop - start if steps.step > 0 else start - stop
    count = (distance + abs(steps.step) - 1) // abs(steps.step)
    indices = _iterations(scope.tracer, count) if isinstance(count, Symbol) else builtins.range(count)
    return (start + index * steps.step for index in indices)


def _iterations(tracer: ProxyTracer, count: Symbol) -> Iterator[int]:
    scope = current_scope.get()
    assert scope is not None
    most = tracer.begin_loop(count)
    scope.loop_lengths.append(most)
    for index in builtins.range(most if scope.loop_limit is None else min(most, scope.loop_limit)):
        tracer.next_iteration()
        yield index
    tracer.end_loop()
