"""The state of one run of a callgraph. Each thread has its own, and an exception leaves none behind."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from tilewright._core.graph import ProxyTracer, user_line
from tilewright._core.support import Diagnostic
from tilewright.errors import warn

# More than any device has tiles for, so almost surely an accident.
_MANY_NODES_FROM_ONE_LINE = 100


@dataclass
class OperatorUse:
    """What `verify` needs of one use of an operator."""

    name: str
    reference: Callable[..., Any]
    where: tuple[str, int, str]
    kept: Any  # its arguments, keywords and result, with a host buffer for each traced value


@dataclass
class Scope:
    """`tracer` is None in a behavioural run. `states` holds what each object remembers between calls."""

    tracer: ProxyTracer | None = None
    is_plain_run: bool = False
    shapes: list[tuple[int, ...]] = field(default_factory=list)  # of the callgraph's array arguments
    states: dict[Any, dict[Any, Any]] = field(default_factory=dict)
    name_counts: Counter[str] | None = None
    nodes_by_line: Counter[tuple[str, int, str]] = field(default_factory=Counter)
    # The kernels whose files have been looked at. One run sees one version of each.
    refreshed: set[Any] = field(default_factory=set)
    # The most iterations that each run-time loop so far can have, and where this trace cuts them short.
    loop_lengths: list[int] = field(default_factory=list)
    loop_limit: int | None = None
    operator_uses: list[OperatorUse] | None = None  # if they are to be verified

    def state_of(self, owner: object) -> dict[Any, Any]:
        return self.states.setdefault(owner, {})


current_scope: ContextVar[Scope | None] = ContextVar("tilewright_scope", default=None)

# Riallto programs spell out instance names, which count from the start of the latest trace in the process.
_name_counts: Counter[str] = Counter()


@contextlib.contextmanager
def entered(scope: Scope) -> Iterator[Scope]:
    token = current_scope.set(scope)
    try:
        yield scope
    finally:
        current_scope.reset(token)


def for_models() -> contextlib.AbstractContextManager[Scope | None]:
    """A model sees ordinary arrays. It may call other kernels, and those calls are no part of a trace."""
    scope = current_scope.get()
    if scope is None:
        return contextlib.nullcontext()
    return entered(replace(scope, tracer=None, is_plain_run=False))


def restart_names() -> Counter[str]:
    global _name_counts
    _name_counts = counts = Counter[str]()
    return counts


@contextlib.contextmanager
def names_kept() -> Iterator[None]:
    """For a trace that the user did not ask for, and that must not change the names of their next kernels."""
    global _name_counts
    counts = _name_counts
    try:
        yield
    finally:
        _name_counts = counts


def next_name(entry: str) -> str:
    scope = current_scope.get()
    counts = _name_counts if scope is None or scope.name_counts is None else scope.name_counts
    counts[entry] += 1
    return f"{entry}_{counts[entry] - 1}"


def count_new_node() -> None:
    scope = current_scope.get()
    if scope is None or scope.tracer is None:
        return
    file, line, text = where = user_line()
    scope.nodes_by_line[where] += 1
    if scope.nodes_by_line[where] == _MANY_NODES_FROM_ONE_LINE:
        warning = Diagnostic(
            id="many-nodes",
            message=f"this line has made {_MANY_NODES_FROM_ONE_LINE} nodes, and each takes room",
            file=file,
            line=line,
            text=text,
            hint="create the kernel or memory-tile operation outside the loop, and call that object",
            warning=True,
        )
        warn([warning])


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """`value`, with `function` applied to whatever its tuples, lists and dicts hold."""
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [map_leaves(function, item) for item in value]
        return getattr(value, "_make", list if isinstance(value, list) else tuple)(items)
    return function(value)
