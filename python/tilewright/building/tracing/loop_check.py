"""In: a callgraph with run-time loops. Out: its graph, checked against traces with shorter loops."""

import warnings
from collections.abc import Callable

from tilewright._core.graph import TracedGraph
from tilewright.building.tracing.scope import names_kept
from tilewright.errors import GraphError

_MESSAGE = "this depends on how many iterations a tw.range had, in a way that a trace cannot follow"
_NOTE = "Python keeps counters, lists and the last index as they are after the largest count"
_HINT = "keep results in tw.scratch or an inout value, and compute indices from the variable, as in x[n - 1]"


def checked_loops(whole: TracedGraph, longest: int, retrace: Callable[[int], TracedGraph]) -> TracedGraph:
    """`retrace(limit)` traces again, and ends each run-time loop after that many iterations."""
    with names_kept(), warnings.catch_warnings(action="ignore"):
        for limit in range(1, min(longest, 3)):
            try:
                where = whole.first_difference(retrace(limit), limit)
            except Exception as error:
                message = f"the callgraph fails if its loops end after {limit}: {error!r}"
                raise GraphError.of(ValueError, id="run-time-loop", message=message, hint=_HINT) from error
            if where is not None:
                file, line, text = where
                raise GraphError.of(
                    ValueError,
                    id="run-time-loop",
                    message=_MESSAGE,
                    file=file,
                    line=line,
                    text=text,
                    notes=[_NOTE],
                    hint=_HINT,
                )
        try:
            allows_none = whole.first_difference(retrace(0), 0) is None
        except Exception:  # such as a name that only an iteration assigns
            allows_none = False
    return whole if allows_none else whole.without_empty_loops()
