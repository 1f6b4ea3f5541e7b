"""In: the firings and operators of a simulated run. Out: a `Mismatch` at the first that is wrong."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._core.codegen import MappedGraph
from tilewright._core.runtime import FiringRecord
from tilewright._core.support import Diagnostic
from tilewright.building.kernel import Kernel
from tilewright.building.tracing.callee import Callee
from tilewright.building.tracing.calls import Call
from tilewright.building.tracing.scope import OperatorUse, Scope, entered, map_leaves
from tilewright.building.tracing.trace import Trace
from tilewright.errors import Mismatch, warn

_RELATIVE_TOLERANCES = {
    "bfloat16": 2.0**-6,
    "float16": 2.0**-9,
    "float32": 1e-5,
    "complex64": 1e-5,
    "float64": 1e-12,
}


@dataclass
class _Instance:
    kernel: Kernel
    traced: Callee  # as the first call left it, with the signature that the design has
    tile: tuple[int, int]
    original: int  # the node in the trace
    input_types: list[list[tuple[list[int], str, int]]]  # for each firing
    scope: Scope  # holds the model's state


class Verifier:
    """Gives each model the inputs that its C++ had, so one kernel's error is never blamed on the next."""

    def __init__(self, trace: Trace, mapped: MappedGraph, rtol: float | None, atol: float | None) -> None:
        self._rtol = rtol
        self._atol = atol
        graph = mapped.graph(trace.graph)
        self._dtypes = trace.dtypes
        self._instances: dict[str, _Instance] = {}
        unchecked = []
        for (name, original, kind, _, _), tile, types in zip(
            graph.nodes(), mapped.tiles(), graph.firing_types(), strict=True
        ):
            if kind != "kernel" or original not in trace.originals:
                continue
            if (
                trace.originals[original].behavioralfx is None
                or trace.originals[original]._callee.is_cascaded
            ):
                unchecked.append(name)
            else:
                scope = Scope(shapes=[arg.shape for arg in trace.args if isinstance(arg, np.ndarray)])
                self._instances[name] = _Instance(
                    trace.originals[original], trace.kernels[original]._callee, tile, original, types, scope
                )
        if unchecked:
            message = f"verify cannot check kernels that have no model: {', '.join(unchecked)}"
            warn([Diagnostic(id="no-model", message=message, hint="give each a behavioralfx", warning=True)])

    def check(self, firing: FiringRecord) -> None:
        if firing.instance not in self._instances:
            return
        instance = self._instances[firing.instance]
        ports = instance.traced.ports
        arguments: list[Any] = firing.arguments
        given = [
            firing.updated[i] if i in instance.traced.in_place else arguments[i] for i in range(len(ports))
        ]
        types = iter(instance.input_types[firing.number])
        inputs: dict[str, Any] = {}
        for index, (port, argument) in enumerate(zip(ports, given, strict=True)):
            if port.io == "in" and isinstance(argument, bytes):
                shape, dtype, _ = next(types)
                inputs[port.name] = np.ndarray(shape, self._dtypes[instance.original, index, dtype], argument)
            elif port.io == "in":
                inputs[port.name] = argument
        with instance.kernel._callee.lock, entered(instance.scope):
            call = Call(instance.kernel, instance.kernel._callee, (), inputs, instance.traced.signature)
            expected = call.modelled_results()
        for index, wanted in zip(call.results, expected, strict=True):
            self._compare(firing, instance.tile, ports[index].name, arguments[index], wanted)

    def _compare(
        self, firing: FiringRecord, tile: tuple[int, int], port: str, written: bytes, wanted: NDArray[Any]
    ) -> None:
        if len(written) != wanted.nbytes:
            raise _mismatch(
                firing, tile, f"'{port}' has {len(written):,} bytes and the model's {wanted.nbytes:,}"
            )
        actual = np.frombuffer(written, wanted.dtype).reshape(wanted.shape)
        if found := _difference(actual, wanted, self._rtol, self._atol):
            element, notes = found
            raise _mismatch(
                firing,
                tile,
                f"{port}[{', '.join(map(str, element))}] is {actual[element]} in C++ "
                f"and {wanted[element]} in the model",
                *notes,
            )


def _difference(
    actual: NDArray[Any], wanted: NDArray[Any], rtol: float | None, atol: float | None
) -> tuple[tuple[int, ...], list[str]] | None:
    """The first element that differs, and notes on the rest."""
    differs = np.asarray(actual != wanted)
    tolerance = []
    if actual.dtype.name in _RELATIVE_TOLERANCES:
        exact = _widened(wanted)
        finite = np.abs(exact[np.isfinite(exact)])
        rtol = _RELATIVE_TOLERANCES[actual.dtype.name] if rtol is None else rtol
        # Cancellation leaves an error of the size of the typical term, however small the result.
        atol = rtol * finite.sum() / max(finite.size, 1) if atol is None else atol
        differs = ~np.isclose(_widened(actual), exact, rtol, atol, equal_nan=True)
        tolerance = [f"the tolerances are rtol={rtol:.3g} and atol={atol:.3g}"]
    if not differs.any():
        return None
    element = tuple(map(int, np.unravel_index(np.argmax(differs), differs.shape)))
    return element, [f"{np.count_nonzero(differs):,} of its {differs.size:,} elements differ", *tolerance]


def _widened(value: Any) -> Any:
    if not isinstance(value, np.ndarray) or value.dtype.name not in _RELATIVE_TOLERANCES:
        return value
    return value.astype(np.complex128 if value.dtype.kind == "c" else np.float64)


def check_operators(
    uses: list[OperatorUse], values_of: Callable[[Any], Any], rtol: float | None, atol: float | None
) -> None:
    """Gives NumPy the operands that each operator had, and lets it compute floats in float64."""
    for use in uses:
        args, kwargs, actual = values_of(use.kept)
        if actual.dtype.name in _RELATIVE_TOLERANCES:
            args = map_leaves(_widened, args)
            kwargs = kwargs | ({"dtype": np.float64} if kwargs.get("dtype") else {})
        with np.errstate(all="ignore"):
            wanted = np.asarray(use.reference(*args, **kwargs)).astype(actual.dtype)
        if found := _difference(actual, wanted, rtol, atol):
            element, notes = found
            file, line, text = use.where
            raise Mismatch.of(
                ValueError,
                id="operator-mismatch",
                message=f"'{use.name}' differs from NumPy: element {list(element)} is {actual[element]} "
                f"on the array and {wanted[element]} in NumPy",
                file=file,
                line=line,
                text=text,
                notes=notes,
                hint="both had the same operands; docs/operators.md gives the bounds of error",
            )


def _mismatch(firing: FiringRecord, tile: tuple[int, int], difference: str, *notes: str) -> Mismatch:
    file, line, text = firing.where
    return Mismatch.of(
        ValueError,
        id="model-mismatch",
        message=f"'{firing.instance}' on tile {tile} differs from its model "
        f"at firing {firing.number}: {difference}",
        file=file,
        line=line,
        text=text,
        notes=notes,
        hint="both had the same inputs, so the fault is in this kernel or its model",
    )
