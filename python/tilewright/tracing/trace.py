"""In: a callgraph and its arguments. Out: a Trace."""

import inspect
import operator
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._core.codegen import CompileOptions
from tilewright._core.graph import Proxy, Recorder, Recording
from tilewright._core.kernels import Kernel as Signature
from tilewright._core.support import Diagnostic
from tilewright.errors import MappingError, warn
from tilewright.kernel import Kernel
from tilewright.kernel_options import dtype_named
from tilewright.tracing.calls import Call
from tilewright.tracing.scope import Scope, entered, mistake, restart_names


@dataclass
class Trace:
    name: str
    args: tuple[Any, ...]
    options: CompileOptions
    recording: Recording
    # By node index: a copy of each kernel as its first call left it, and the kernel itself.
    kernels: dict[int, Kernel]
    originals: dict[int, Kernel]
    # What the callgraph returned, with a view of a host buffer for each traced value.
    returned: Any
    seconds: float


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """`value`, with `function` applied to whatever its tuples, lists and dicts hold."""
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [map_leaves(function, item) for item in value]
        return getattr(value, "_make", list if isinstance(value, list) else tuple)(items)
    return function(value)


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


def _dtype_warnings(call: Call, arrays: list[NDArray[Any]]) -> list[Diagnostic]:
    warnings = []
    for index, array in zip(call.outputs, arrays, strict=True):
        if call.is_mistyped(index, array.dtype):
            parameter = call.parameters[index]
            warning = Diagnostic(
                id="model-dtype",
                message=f"the model of '{call.kernel.name}' gives '{parameter.name}' the dtype "
                f"{array.dtype}, but its C type is {parameter.c_type}",
                notes=[f"the port is {array.nbytes:,} bytes, whatever the kernel writes"],
                hint=f"end the model's expression with .astype('{parameter.element}')",
                warning=True,
            )
            warnings.append(warning)
    return warnings


def _is_misread(given: np.dtype[Any], read_as: np.dtype[Any]) -> bool:
    """Kernels take bytes, packed words, the other sign and bfloat16's bits on purpose. The rest are slips."""
    if given.kind not in "iuf" or read_as.itemsize == 1:
        return False
    if given.itemsize == read_as.itemsize:
        return (given.kind == "f") != (read_as.kind == "f")
    return given.itemsize > read_as.itemsize


def _input_warnings(call: Call) -> list[Diagnostic]:
    return [
        Diagnostic(
            id="input-dtype",
            message=f"'{call.kernel.name}' is given {value.dtype} for '{parameter.name}', "
            f"whose C type is {parameter.c_type}",
            notes=["the kernel gets the array's bytes, with no conversion"],
            hint=f"make the array with dtype '{parameter.element}', or view it so if the bytes are meant",
            warning=True,
        )
        for parameter, value in zip(call.parameters, call.values, strict=True)
        if isinstance(value, np.ndarray)
        and parameter.element is not None
        and _is_misread(value.dtype, dtype_named(parameter.element))
    ]


class _Planner:
    """Works out each call that is unlike any before it. The recorder repeats the rest by itself."""

    def __init__(self, name: str) -> None:
        self.recorder = Recorder(name, self.plan)
        self.scope = Scope(self.recorder, name_counts=restart_names())
        self.nodes: dict[tuple[Kernel, Any], int] = {}
        self.first_calls: dict[int, Kernel] = {}

    def plan(
        self, kernel: Kernel, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[int, list[int], list[NDArray[Any]], int, bool]:
        # The data may be anything: uninitialised arrays, or zeros in place of another kernel's results.
        with kernel._lock, np.errstate(all="ignore"):
            call = Call(kernel, args, kwargs)
            has_model = kernel.behavioralfx is not None
            is_declared = bool(kernel._output_rules)
            arrays = call.declared_outputs() if is_declared and not has_model else call.modelled_outputs()
            call.settle([array.copy() for array in arrays] if not is_declared else arrays)
            key = kernel, tuple(call.signature.source.template_arguments.items())
            if key not in self.nodes:
                self.nodes[key] = self._declare(kernel, call.signature)
                warn(_input_warnings(call))
                if has_model and not is_declared:
                    warn(_dtype_warnings(call, arrays))
            depends_on_scalars = (has_model and not is_declared) or callable(kernel._cycles)
            return self.nodes[key], call.slots, arrays, call.cycles(), depends_on_scalars

    def _declare(self, kernel: Kernel, signature: Signature) -> int:
        node = self.recorder.add_kernel(
            signature,
            kernel.name,
            kernel._stack,
            kernel._stateless,
            kernel._overwrites,
            kernel._size_parameters,
        )
        self.first_calls[node] = kernel._copy_with(signature, kernel.name)
        return node


def _labels(callgraph: Callable[..., Any], count: int) -> list[str]:
    """The callgraph's own names for its first `count` positional arguments."""
    labels: list[str] = []
    for parameter in inspect.signature(callgraph).parameters.values():
        if parameter.kind is parameter.VAR_POSITIONAL:
            labels += [f"{parameter.name}[{index}]" for index in range(count - len(labels))]
        labels.append(parameter.name)
    return (labels + [""] * count)[:count]


def trace(name: str, callgraph: Callable[..., Any], args: tuple[Any, ...], options: CompileOptions) -> Trace:
    start = time.perf_counter()
    planner = _Planner(name)
    recorder = planner.recorder
    try:
        with entered(planner.scope):
            traced = [
                recorder.argument(argument, label) if isinstance(argument, np.ndarray) else argument
                for argument, label in zip(args, _labels(callgraph, len(args)), strict=True)
            ]
            returned = map_leaves(
                lambda value: recorder.returned(value) if isinstance(value, Proxy) else value,
                callgraph(*traced),
            )
        kernels, originals = {}, {}
        for (kernel, _), node in planner.nodes.items():
            if (index := recorder.index_of(node)) is not None:
                recorder.pin(node, _pin_of(kernel))  # only now: a callgraph may set it after the call
                kernels[index], originals[index] = planner.first_calls[node], kernel
        recording = recorder.finish()
        return Trace(
            name, args, options, recording, kernels, originals, returned, time.perf_counter() - start
        )
    finally:
        recorder.close()
