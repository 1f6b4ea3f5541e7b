"""The hand-off of a mapped trace, made only when something asks for it."""

from functools import cached_property

from tilewright._core.codegen import MappedGraph
from tilewright.building.tracing.trace import Trace
from tilewright.riallto.metadata import AppMetada


class LazyHandoff:
    """It keeps none of the callgraph's arrays alive."""

    def __init__(self, trace: Trace, mapped: MappedGraph) -> None:
        self.name = trace.name
        self.has_sequence = trace.graph.has_trails
        self._parts = mapped.graph(trace.graph), trace.kernels, mapped.tiles()

    @cached_property
    def metadata(self) -> AppMetada:
        return AppMetada(self.name, *self._parts)
