"""In: a callgraph and its arguments. Out: a Trace."""

import inspect
import operator
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._core.graph import Proxy, ProxyTracer, Symbol, TracedGraph
from tilewright._core.kernels import Signature
from tilewright.building.kernel import Kernel
from tilewright.building.tracing.loop_check import checked_loops
from tilewright.building.tracing.scope import (
    OperatorUse,
    Scope,
    entered,
    for_models,
    map_leaves,
    restart_names,
)
from tilewright.building.variables import Variable
from tilewright.errors import MappingError, mistake


@dataclass(frozen=True)
class TraceSettings:
    # Operators are tiled as they are traced, and so for a device.
    device: str = "npu1"
    columns: int | None = None
    other_nodes: int = 0  # for which they must leave room
    expects_operators: bool = False
    keeps_operators: bool = False  # their operands and results, for `verify`
    logs_trails: bool = False  # the indices that gave each view, which only Riallto's sequence shows
    labels: list[str] | None = None  # of the arguments, if not the callgraph's own


@dataclass
class Trace:
    name: str
    args: tuple[Any, ...]
    graph: TracedGraph
    # By node index: a copy of each kernel as its first call left it, and the kernel itself.
    kernels: dict[int, Kernel]
    originals: dict[int, Kernel]
    # By node index, parameter and NumPy's name: the dtypes of the inputs. A name lacks a record's fields.
    dtypes: dict[tuple[int, int, str], np.dtype[Any]]
    # What the callgraph returned, with a view of a host buffer for each traced value.
    returned: Any
    variables: list[tuple[str, int]]
    operator_uses: list[OperatorUse]
    seconds: float = 0.0


def _pin_of(kernel: Kernel) -> tuple[int, int] | None:
    if kernel.tloc is None:
        return None
    try:
        column, row = map(operator.index, kernel.tloc)
        if max(abs(column), abs(row)) < 2**31:
            return column, row
    except (TypeError, ValueError):
        pass
    raise mistake(
        ValueError,
        MappingError,
        id="bad-pin",
        message=f"'{kernel.name}' is pinned to tile {kernel.tloc!r}, which does not exist",
        hint="set tloc to (column, row), or to None",
    )


class _Planner:
    """Works out each call that is unlike any before it. The tracer repeats the rest by itself."""

    def __init__(self, name: str, settings: TraceSettings, loop_limit: int | None = None) -> None:
        self.name = name
        self.tracer = ProxyTracer(
            name,
            self.plan,
            settings.logs_trails,
            settings.device,
            settings.columns,
            settings.other_nodes,
            settings.expects_operators,
        )
        self.labels = settings.labels
        self.scope = Scope(self.tracer, name_counts=restart_names(), loop_limit=loop_limit)
        self.scope.operator_uses = [] if settings.keeps_operators else None
        self.nodes: dict[tuple[Kernel, Any], int] = {}
        self.first_calls: dict[int, Kernel] = {}
        self.dtypes: dict[tuple[int, int, str], np.dtype[Any]] = {}

    def plan(
        self, kernel: Kernel, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[int, list[int], list[NDArray[Any]], int, bool]:
        # The data may be anything: uninitialised arrays, or zeros in place of another kernel's results.
        with kernel._callee.lock, np.errstate(all="ignore"), for_models():
            call = kernel._bind(args, kwargs)
            has_model = kernel.behavioralfx is not None
            is_declared = bool(call.callee.output_rules)
            arrays = call.modelled_results() if has_model else call.blank_results()
            call.settle([array.copy() for array in arrays] if has_model else arrays)
            key = kernel, tuple(call.signature.source.template_arguments.items())
            if key not in self.nodes:
                self.nodes[key] = self._declare(kernel, call.signature)
            for index, value in enumerate(call.values):
                if isinstance(value, np.ndarray):
                    self.dtypes[self.nodes[key], index, value.dtype.name] = value.dtype
            depends_on_scalars = (has_model and not is_declared) or callable(call.callee.cycles)
            return self.nodes[key], call.slots, arrays, call.cycles(), depends_on_scalars

    def _declare(self, kernel: Kernel, signature: Signature) -> int:
        callee = kernel._callee
        node = self.tracer.add_kernel(
            signature,
            kernel.name,
            callee.stack,
            callee.stateless,
            callee.overwrites,
            callee.size_parameters,
            callee.in_place,
        )
        self.first_calls[node] = kernel._copy_with(signature, kernel.name)
        return node

    def join_cascades(self) -> None:
        called = [
            (kernel, node)
            for (kernel, _), node in self.nodes.items()
            if self.tracer.index_of(node) is not None
        ]
        for kernel, node in called:
            for other in filter(None, (kernel._callee.cascade_from, kernel._callee.cascade_to)):
                partners = [partner for each, partner in called if each is other]
                if len(partners) != 1:
                    problem = "is called with several types" if partners else "is never called"
                    raise mistake(
                        ValueError,
                        id="cascade",
                        message=f"'{kernel.name}' is cascaded with '{other.name}', which {problem}",
                        hint="call the kernels of a cascade in its order, once each",
                    )
                if other is kernel._callee.cascade_to:
                    self.tracer.cascade(node, partners[0])


def labels_of(callgraph: Callable[..., Any], count: int) -> list[str]:
    """The callgraph's own names for its first `count` positional arguments."""
    labels: list[str] = []
    for parameter in inspect.signature(callgraph).parameters.values():
        if parameter.kind is parameter.VAR_POSITIONAL:
            labels += [f"{parameter.name}[{index}]" for index in range(count - len(labels))]
        labels.append(parameter.name)
    return (labels + [""] * count)[:count]


def trace(name: str, callgraph: Callable[..., Any], args: tuple[Any, ...], settings: TraceSettings) -> Trace:
    start = time.perf_counter()
    planner = _Planner(name, settings)
    whole = _trace_once(planner, callgraph, args)
    # Only a whole trace shows how much of the array the callgraph needs for itself.
    if whole.graph.has_operators and whole.graph.own_nodes() > 0:
        settings = replace(settings, other_nodes=whole.graph.own_nodes())
        planner = _Planner(name, settings)
        whole = _trace_once(planner, callgraph, args)
    if planner.scope.loop_lengths:
        shorter = replace(settings, logs_trails=False)
        whole.graph = checked_loops(
            whole.graph,
            max(planner.scope.loop_lengths),
            lambda limit: _trace_once(_Planner(name, shorter, limit), callgraph, args).graph,
        )
    whole.seconds = time.perf_counter() - start
    return whole


def _stand_in(tracer: ProxyTracer, argument: Any, label: str) -> Any:
    if isinstance(argument, Variable):
        return tracer.variable(label, argument.value, argument.maximum)
    return tracer.argument(argument, label) if isinstance(argument, np.ndarray) else argument


def _returned(tracer: ProxyTracer, value: Any) -> Any:
    if isinstance(value, Symbol):
        operator.index(value)  # which refuses
    return tracer.returned(value) if isinstance(value, Proxy) else value


def _trace_once(planner: _Planner, callgraph: Callable[..., Any], args: tuple[Any, ...]) -> Trace:
    tracer = planner.tracer
    labels = planner.labels or labels_of(callgraph, len(args))
    planner.scope.shapes = [argument.shape for argument in args if isinstance(argument, np.ndarray)]
    try:
        with entered(planner.scope):
            traced = [
                _stand_in(tracer, argument, label) for argument, label in zip(args, labels, strict=True)
            ]
            returned = map_leaves(partial(_returned, tracer), callgraph(*traced))
            planner.join_cascades()
            kernels, originals, indices = {}, {}, {}
            for (kernel, _), node in planner.nodes.items():
                if (index := tracer.index_of(node)) is not None:
                    kernel._check_calls(tracer.firings(node))
                    tracer.pin(node, _pin_of(kernel))  # only now: a callgraph may set it after the call
                    kernels[index], originals[index], indices[node] = planner.first_calls[node], kernel, index
        dtypes = {
            (indices[node], parameter, dtype_name): dtype
            for (node, parameter, dtype_name), dtype in planner.dtypes.items()
            if node in indices
        }
        variables = [
            (label, value.value)
            for label, value in zip(labels, args, strict=True)
            if isinstance(value, Variable)
        ]
        uses = planner.scope.operator_uses or []
        return Trace(
            planner.name, args, tracer.finish(), kernels, originals, dtypes, returned, variables, uses
        )
    finally:
        tracer.close()
