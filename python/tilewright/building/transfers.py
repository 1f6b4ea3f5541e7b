"""The operations of memory tiles (MT) and interface tiles (IT).

Each has a reusable form, `op = MTSplit(4)` and then `op(x)`, which is one buffer however often it is called,
and a one-shot form, `MTSplit(x, 4)`, which is a new buffer each time.
"""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from tilewright._core import rules
from tilewright._core.graph import Proxy
from tilewright.building.node import Node
from tilewright.building.tracing.calls import refuse_proxies
from tilewright.building.tracing.plain import as_result, write
from tilewright.building.tracing.scope import count_new_node, current_scope
from tilewright.errors import Error, mistake


def _count(value: Any, what: str) -> int:
    if not isinstance(value, numbers.Integral) or abs(int(value)) >= 2**63:
        raise mistake(
            ValueError,
            id="bad-count",
            message=f"{what} cannot be {value!r}",
            hint="pass an integer from 1 up",
        )
    return rules.positive_count(int(value), what)


def _wrong_use(name: str, reusable: str, one_shot: str) -> Error:
    return mistake(
        TypeError,
        id="call-arguments",
        message=f"{name} cannot take these arguments",
        hint=f"write {reusable} to make an operation that you call later, or {one_shot} to use it once",
    )


class _Transfer(Node):
    """A class whose constructor may call the new object and return the result, so `__new__` sets it up."""

    @classmethod
    def _create(cls) -> Any:
        transfer = object.__new__(cls)
        Node.__init__(transfer, cls.__name__, "buffer")
        return transfer

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __reduce__(self) -> tuple[Any, ...]:
        return self._create, (), vars(self)


class _MemoryOperation(_Transfer):
    ttype = "MT"
    mtmode: str
    _pieces = 1
    _depth: int | None

    @classmethod
    def _construct(cls, inputs: tuple[Any, ...], depth: int | None, pieces: int = 1) -> Any:
        count_new_node()
        operation = cls._create()
        operation._depth = None if depth is None else _count(depth, "a depth")
        operation._pieces = pieces
        return operation(*inputs) if inputs else operation

    def _traced(self, inputs: list[Any]) -> list[Proxy] | None:
        """The outputs, or None in a behavioural run."""
        scope = current_scope.get()
        if scope is None or scope.tracer is None:
            refuse_proxies(inputs)
            return None
        state = scope.state_of(self)
        if "node" not in state:
            state["node"] = scope.tracer.add_buffer(self.mtmode, self._pieces, self._depth)
        return scope.tracer.buffer(state["node"], inputs)


class MTPassThrough(_MemoryOperation):
    """Stages an array in a memory tile. `depth` pins how many it holds at once."""

    mtmode = "passthrough"

    def __new__(cls, *args: Any, depth: int | None = None) -> Any:
        if len(args) > 1 or any(isinstance(argument, int) for argument in args):
            raise _wrong_use("MTPassThrough", "MTPassThrough(depth=n)", "MTPassThrough(x)")
        return cls._construct(args, depth)

    def __call__(self, x: Any) -> Any:
        traced = self._traced([x])
        # The tile holds a copy, which a later write to the host array does not reach.
        return as_result(np.array(x)) if traced is None else traced[0]


class MTSplit(_MemoryOperation):
    """Cuts an array into `n` equal pieces along its first axis, and gives them as a list."""

    mtmode = "split"

    def __new__(cls, *args: Any, n: int | None = None, depth: int | None = None) -> Any:
        given = args if n is None else (*args, n)
        if len(given) not in (1, 2) or isinstance(given[-1], Proxy | np.ndarray):
            raise _wrong_use("MTSplit", "MTSplit(n)", "MTSplit(x, n)")
        return cls._construct(given[:-1], depth, _count(given[-1], "the number of pieces"))

    def __call__(self, x: Any) -> list[Any]:
        if traced := self._traced([x]):
            return traced
        whole = np.array(x)
        rules.check_split(whole, self._pieces)
        return [as_result(piece) for piece in np.split(whole, self._pieces)]


class MTConcat(_MemoryOperation):
    """Joins a list of arrays along their first axis."""

    mtmode = "concat"

    def __new__(cls, *args: Any, depth: int | None = None) -> Any:
        if len(args) > 1 or not all(isinstance(argument, Iterable) for argument in args):
            raise _wrong_use("MTConcat", "MTConcat()", "MTConcat([a, b])")
        return cls._construct(args, depth)

    def __call__(self, xs: Iterable[Any]) -> Any:
        legs = list(xs)
        traced = self._traced(legs)
        if traced is not None:
            return traced[0]
        return as_result(np.concatenate([np.atleast_1d(leg) for leg in legs]))


class ITRead(_Transfer):
    """Gives its argument back. Passing a host array to a kernel reads it anyway."""

    ttype = "IT"

    def __new__(cls, *args: Any) -> Any:
        reader = cls._create()
        return reader(*args) if args else reader

    def __call__(self, x: Any) -> Any:
        return x


class ITWrite(_Transfer):
    """Sends a result to the host view `bufref`, or without one, to a host buffer of the writer's own."""

    ttype = "IT"

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        writer = cls._create()
        return writer(*args, **kwargs) if args or kwargs else writer

    def __call__(self, y: Any, bufref: Any = None) -> Any:
        scope = current_scope.get()
        if scope is None or scope.tracer is None:
            refuse_proxies([y, bufref])
            if bufref is not None:
                rules.check_write_target(bufref)
                write(bufref, y)
            return y
        if bufref is None:
            state = scope.state_of(self)
            if "buffer" in state:
                scope.tracer.write(state["buffer"], y)
            else:
                state["buffer"] = scope.tracer.output(y)
            return state["buffer"]._snapshot()
        scope.tracer.write(bufref, y)
        return bufref
