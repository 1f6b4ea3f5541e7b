"""One call of a kernel: its arguments by parameter, its specialisation, and what its outputs are."""

from collections import deque
from collections.abc import Callable
from typing import Any, NoReturn, Protocol

import numpy as np
from numpy.typing import NDArray

from tilewright._core import kernels as core
from tilewright._core import rules
from tilewright._core.graph import Proxy, Symbol
from tilewright.building.kernel_options import whole_number
from tilewright.building.tracing.callee import Callee
from tilewright.errors import GraphError, KernelError, mistake

OUTPUT = -1
_CASCADE = object()  # in a kernel's state: what waits for it on the cascade


class Modelled(Protocol):
    """A kernel, as its model gets it."""

    name: str
    behavioralfx: Callable[[Any], object] | None

    @property
    def model_state(self) -> dict[Any, Any]: ...


class Call:
    """Use it inside `for_models`, with the callee's lock: a model takes its data from the kernel's ports."""

    def __init__(
        self,
        kernel: Modelled,
        callee: Callee,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        signature: core.Signature | None = None,
    ) -> None:
        """`signature` is that of a call which has been traced already."""
        self.kernel, self.callee = kernel, callee
        if signature is None and not _has_known_scalars(callee.signature):
            _require_readable(callee.signature)
        try:
            self.slots = rules.bind_call(
                callee.signature,
                kernel.name,
                list(callee.output_rules),
                callee.earlier_outputs,
                callee.in_place,
                args,
                kwargs,
            )
        except GraphError:
            _require_readable(callee.signature)
            raise
        self.outputs = [index for index, slot in enumerate(self.slots) if slot == OUTPUT]
        self.results = sorted(self.outputs + callee.in_place)
        given = (*args, *kwargs.values())
        arguments = [None if slot == OUTPUT else given[slot] for slot in self.slots]
        self.signature = signature or self._specialised(arguments)
        self.parameters = self.signature.parameters
        self.values: list[Any] = [
            None if argument is None else rules.parameter_value(parameter, argument, kernel.name)
            for parameter, argument in zip(self.parameters, arguments, strict=True)
        ]
        for port, value in zip(callee.ports, self.values, strict=True):
            port.io = "out" if value is None else "in"
            if isinstance(value, np.ndarray):
                port.array = value
            elif value is not None:
                port.value = value

    def _specialised(self, arguments: list[Any]) -> core.Signature:
        kernel, callee = self.kernel, self.callee
        if not callee.signature.template_parameters:
            return callee.signature
        dtypes = [_dtype_name(argument) for argument in arguments]
        for index in self.outputs:
            rule = callee.output_rules.get(index)
            if isinstance(rule, tuple):
                dtypes[index] = rule[1].name
            elif rule is None and kernel.behavioralfx is None:
                dtypes[index] = _dtype_name(callee.ports[index].array)
        key = tuple(dtypes)
        if key not in callee.deduced:
            signature = callee.signature.deduce(dtypes)
            if not signature.is_complete:
                # Only now may an output that is shaped like an input stand for that input's type.
                declared = callee.output_rules
                likes = {index: dtypes[rule] for index, rule in declared.items() if isinstance(rule, int)}
                signature = signature.deduce([likes.get(index) for index in range(len(dtypes))])
            try:
                signature.require_complete()
            except KernelError as error:
                error.diagnostic = mistake(
                    TypeError,
                    id=error.id,
                    message=error.diagnostic.message,
                    notes=error.diagnostic.notes,
                    hint=error.diagnostic.hint,
                ).diagnostic
                raise
            callee.deduced[key] = signature
        return callee.deduced[key]

    def blank_results(self) -> list[NDArray[Any]]:
        """What each result holds before the firing."""
        return self._with_updated(
            self._blank_outputs(), [self.values[index] for index in self.callee.in_place]
        )

    def _with_updated(self, outputs: list[NDArray[Any]], updated: list[NDArray[Any]]) -> list[NDArray[Any]]:
        arrays = dict(zip(self.outputs + self.callee.in_place, outputs + updated, strict=True))
        return [arrays[index] for index in self.results]

    def _blank_outputs(self) -> list[NDArray[Any]]:
        """Zeros, shaped as `outputs=` says, or else as the arrays on the ports are."""
        if not self.callee.output_rules:
            return [np.zeros(array.shape, array.dtype) for array in self._from_ports()]
        arrays = []
        for index, rule in self.callee.output_rules.items():
            parameter = self.parameters[index]
            if isinstance(rule, int):
                rule = rules.type_like(parameter, self.parameters[rule], self.values[rule])
            arrays.append(np.zeros(*rule))
            rules.check_buffer(parameter, arrays[-1], self.kernel.name, True)
        return arrays

    def modelled_results(self) -> list[NDArray[Any]]:
        """What the model gives. As in the C++, its outputs start as zeros."""
        kernel, callee = self.kernel, self.callee
        assert kernel.behavioralfx is not None
        ports = [callee.ports[index] for index in self.outputs]
        declared = self._blank_outputs() if callee.output_rules else []
        for position, port in enumerate(ports):
            if declared:
                port.array = declared[position]
            elif port.array is not None:
                port.array = np.zeros_like(port.array)
        kernel.behavioralfx(kernel)
        updated = [self._taken_like(callee.ports[index], self.values[index]) for index in callee.in_place]
        outputs = list(map(self._taken_like, ports, declared)) if declared else self._from_ports()
        return self._with_updated(outputs, updated)

    def _taken_like(self, port: Any, wanted: NDArray[Any]) -> NDArray[Any]:
        if port.array is None or port.array.size != wanted.size:
            source = "its argument" if port.name in self.callee.inout else "outputs="
            raise mistake(
                ValueError,
                id="model-shape",
                message=f"the model of '{self.kernel.name}' gives '{port.name}' "
                f"the shape {port.shape}, and {source} gives it {wanted.shape}",
                hint="correct one of the two",
            )
        array: NDArray[Any] = port.array.reshape(wanted.shape).astype(wanted.dtype, order="C")
        return array

    def _from_ports(self) -> list[NDArray[Any]]:
        """Copies of the outputs' arrays, converted where NumPy has promoted them."""
        name = self.kernel.name
        inputs = [
            (parameter, value)
            for parameter, value in zip(self.parameters, self.values, strict=True)
            if isinstance(value, np.ndarray)
        ]
        arrays = []
        for index in self.outputs:
            port = self.callee.ports[index]
            if port.array is None:
                raise mistake(
                    RuntimeError,
                    id="output-shape",
                    message=f"cannot determine shape for port '{port.name}' of '{name}'",
                    notes=["a pointer that a call gives no array is an output"],
                    hint=f'give the kernel outputs={{"{port.name}": ...}}, as an argument or an attribute; '
                    f"or assign `{port.name}.array`, in a behavioralfx or before the call",
                )
            # With no model, nothing has promoted the array, so a preset of bytes keeps its size.
            is_bytes = self.kernel.behavioralfx is None and port.array.dtype == np.uint8
            parameter = self.parameters[index]
            dtype = np.uint8 if is_bytes else rules.model_dtype(parameter, port.array, inputs, name)
            arrays.append(port.array.astype(dtype, order="C"))
        return arrays

    def compiled_results(self) -> list[NDArray[Any]]:
        from tilewright._core.runtime import KernelProcess

        arrays = self.blank_results()
        state = self.kernel.model_state
        if self.signature not in state:
            state[self.signature] = KernelProcess(self.signature, self.kernel.name)
        results = dict(zip(self.results, arrays, strict=True))
        values = [results.get(index, value) for index, value in enumerate(self.values)]
        receiver = self.callee.cascade_to
        sent = state[self.signature].call(values, self.results, self._received(), receiver is not None)
        if receiver is not None:
            receiver.model_state.setdefault(_CASCADE, deque()).append(sent)
        return arrays

    def _received(self) -> bytes | None:
        """What the matching call of the kernel before this one has put on the cascade."""
        if self.callee.cascade_from is None:
            return None
        waiting: deque[bytes] | None = self.kernel.model_state.get(_CASCADE)
        if not waiting:
            raise mistake(
                ValueError,
                id="cascade",
                message=f"'{self.kernel.name}' is called before '{self.callee.cascade_from.name}'",
                hint="call the kernels of a cascade in its order, once each",
            )
        return waiting.popleft()

    def run(self) -> list[NDArray[Any]]:
        """The results, from the model, or without one from the C++."""
        is_compiled = self.kernel.behavioralfx is None or self.callee.is_cascaded
        if is_compiled and self.kernel.behavioralfx is not None and not self.callee.output_rules:
            before = [value.copy() if isinstance(value, np.ndarray) else value for value in self.values]
            self.settle(self.modelled_results())  # for their shapes
            self.values = before
        arrays = self.compiled_results() if is_compiled else self.modelled_results()
        self.settle([array.copy() for array in arrays])
        return arrays

    def settle(self, arrays: list[NDArray[Any]]) -> None:
        """Leave the results on the ports, and fix which are outputs."""
        for index, array in zip(self.results, arrays, strict=True):
            self.callee.ports[index].array = array
        self.callee.earlier_outputs = self.outputs

    def cycles(self) -> int:
        cost = self.callee.cycles
        return (
            whole_number(cost(self.kernel), f"the cycles of '{self.kernel.name}'") if callable(cost) else cost
        )


def _has_known_scalars(signature: core.Signature) -> bool:
    return all(parameter.is_buffer or parameter.element is not None for parameter in signature.parameters)


def _require_readable(signature: core.Signature) -> None:
    """Raise Clang's message about a faulty parameter list, which explains more than any about the call."""
    try:
        signature.require_complete()
    except KernelError as error:
        if error.id != "template-unspecialised":
            raise error from None


def _dtype_name(argument: Any) -> str | None:
    """Python's numbers count as C++'s literals do."""
    if isinstance(argument, np.ndarray | np.generic | Proxy):
        return str(argument.dtype.name)
    return {bool: "bool", int: "int32", Symbol: "int32", float: "float64"}.get(type(argument))


def refuse_stale() -> NoReturn:
    raise mistake(
        ValueError,
        id="stale-value",
        message="a traced value is used outside its trace",
        hint="use traced values only in the callgraph's own thread, and do not keep them for later",
    )


def refuse_proxies(values: Any) -> None:
    if any(isinstance(value, Proxy | Symbol) for value in values):
        refuse_stale()
