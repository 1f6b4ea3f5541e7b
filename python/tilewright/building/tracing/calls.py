"""One call of a kernel: its arguments by parameter, its specialisation, and what its outputs are."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tilewright._core import graph
from tilewright._core import kernels as core
from tilewright.building.kernel_options import dtype_named, whole_number
from tilewright.building.tracing.plain import as_result
from tilewright.building.tracing.scope import for_models
from tilewright.errors import GraphError, KernelError, mistake

if TYPE_CHECKING:
    from tilewright.building.kernel import Kernel

OUTPUT = -1


class Call:
    """Use it inside `for_models`, with the kernel's lock: it passes data through the kernel's ports."""

    def __init__(
        self,
        kernel: "Kernel",
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        signature: core.Kernel | None = None,
    ) -> None:
        """`signature` is that of a call which has been traced already."""
        self.kernel = kernel
        if signature is None:
            kernel._refresh()
            if not _has_known_scalars(kernel._signature):
                _require_readable(kernel._signature)
        try:
            self.slots = graph.bind_call(
                kernel._signature,
                kernel.name,
                list(kernel._output_rules),
                kernel._earlier_outputs,
                args,
                kwargs,
            )
        except GraphError:
            _require_readable(kernel._signature)
            raise
        self.outputs = [index for index, slot in enumerate(self.slots) if slot == OUTPUT]
        given = (*args, *kwargs.values())
        arguments = [None if slot == OUTPUT else given[slot] for slot in self.slots]
        self.signature = signature or self._specialised(arguments)
        self.parameters = self.signature.parameters
        self.values: list[Any] = [
            None if argument is None else graph.parameter_value(parameter, argument, kernel.name)
            for parameter, argument in zip(self.parameters, arguments, strict=True)
        ]
        load_ports(kernel, self.values)

    def _specialised(self, arguments: list[Any]) -> core.Kernel:
        kernel = self.kernel
        if not kernel._signature.template_parameters:
            return kernel._signature
        dtypes = [_dtype_name(argument) for argument in arguments]
        for index in self.outputs:
            rule = kernel._output_rules.get(index)
            if isinstance(rule, tuple):
                dtypes[index] = rule[1].name
            elif rule is None and kernel.behavioralfx is None:
                dtypes[index] = _dtype_name(kernel._ports_by_parameter[index].array)
        key = tuple(dtypes)
        if key not in kernel._deduced:
            signature = kernel._signature.deduce(dtypes)
            if not signature.is_complete:
                # Only now may an output that is shaped like an input stand for that input's type.
                rules = kernel._output_rules
                likes = {index: dtypes[rule] for index, rule in rules.items() if isinstance(rule, int)}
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
            kernel._deduced[key] = signature
        return kernel._deduced[key]

    def blank_outputs(self) -> list[NDArray[Any]]:
        """Zeros, shaped as `outputs=` says, or else as the arrays on the ports are."""
        if not self.kernel._output_rules:
            return [np.zeros(array.shape, array.dtype) for array in self._from_ports()]
        arrays = []
        for index, rule in self.kernel._output_rules.items():
            if isinstance(rule, int):
                like, element = self.values[rule], self.parameters[index].element
                is_same_type = element is None or element == self.parameters[rule].element
                rule = like.shape, like.dtype if is_same_type else dtype_named(str(element))
            arrays.append(np.zeros(*rule))
            graph.check_output(self.parameters[index], arrays[-1], self.kernel.name)
        return arrays

    def modelled_outputs(self) -> list[NDArray[Any]]:
        """What the model gives. As in the C++, its outputs start as zeros."""
        kernel = self.kernel
        assert kernel.behavioralfx is not None
        ports = [kernel._ports_by_parameter[index] for index in self.outputs]
        declared = self.blank_outputs() if kernel._output_rules else []
        for position, port in enumerate(ports):
            if declared:
                port.array = declared[position]
            elif port.array is not None:
                port.array = np.zeros_like(port.array)
        kernel.behavioralfx(kernel)
        if not declared:
            return self._from_ports()
        arrays = []
        for port, wanted in zip(ports, declared, strict=True):
            if port.array is None or port.array.size != wanted.size:
                raise mistake(
                    ValueError,
                    id="model-shape",
                    message=f"the model of '{kernel.name}' gives '{port.name}' "
                    f"the shape {port.shape}, and outputs= gives it {wanted.shape}",
                    hint="correct one of the two",
                )
            arrays.append(port.array.reshape(wanted.shape).astype(wanted.dtype, order="C"))
        return arrays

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
            port = self.kernel._ports_by_parameter[index]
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
            element = (
                None if is_bytes else graph.model_conversion(self.parameters[index], port.array, inputs, name)
            )
            arrays.append(port.array.astype(dtype_named(element) if element else port.array.dtype, order="C"))
        return arrays

    def compiled_outputs(self) -> list[NDArray[Any]]:
        from tilewright._core.runtime import KernelProcess

        arrays = self.blank_outputs()
        state = self.kernel.model_state
        if self.signature not in state:
            state[self.signature] = KernelProcess(self.signature, self.kernel.name)
        unused = iter(arrays)
        state[self.signature].call(
            [next(unused) if value is None else value for value in self.values], self.outputs
        )
        return arrays

    def settle(self, arrays: list[NDArray[Any]]) -> None:
        """Leave the outputs on the ports, and fix which they are."""
        for index, array in zip(self.outputs, arrays, strict=True):
            self.kernel._ports_by_parameter[index].array = array
        self.kernel._earlier_outputs = self.outputs

    def cycles(self) -> int:
        cost = self.kernel._cycles
        return (
            whole_number(cost(self.kernel), f"the cycles of '{self.kernel.name}'") if callable(cost) else cost
        )


def _has_known_scalars(signature: core.Kernel) -> bool:
    return all(parameter.is_buffer or parameter.element is not None for parameter in signature.parameters)


def _require_readable(signature: core.Kernel) -> None:
    """Raise Clang's message about a faulty parameter list, which explains more than any about the call."""
    try:
        signature.require_complete()
    except KernelError as error:
        if error.id != "template-unspecialised":
            raise error from None


def _dtype_name(argument: Any) -> str | None:
    """Python's numbers count as C++'s literals do."""
    if isinstance(argument, np.ndarray | np.generic | graph.Proxy):
        return str(argument.dtype.name)
    return {bool: "bool", int: "int32", float: "float64"}.get(type(argument))


def load_ports(kernel: "Kernel", values: list[Any]) -> None:
    """`values` has an array, a number, or None for an output, for each parameter."""
    for port, value in zip(kernel._ports_by_parameter, values, strict=True):
        port.io = "out" if value is None else "in"
        if isinstance(value, np.ndarray):
            port.array = value
        elif value is not None:
            port.value = value


def refuse_proxies(values: Any) -> None:
    if any(isinstance(value, graph.Proxy) for value in values):
        raise mistake(
            ValueError,
            id="stale-value",
            message="a traced value is used outside its trace",
            hint="use traced values only in the callgraph's own thread, and do not keep them for later",
        )


def run_behaviour(kernel: "Kernel", args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    refuse_proxies((*args, *kwargs.values()))
    with kernel._lock, for_models():
        call = Call(kernel, args, kwargs)
        arrays = call.compiled_outputs() if kernel.behavioralfx is None else call.modelled_outputs()
        call.settle([array.copy() for array in arrays])
    return as_result(arrays[0]) if len(arrays) == 1 else tuple(map(as_result, arrays))
