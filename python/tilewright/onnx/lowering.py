"""In: the steps to run, and the folded values. Out: a callgraph of the inputs and then the outputs."""

import linecache
import types
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np

from tilewright._core.graph import Proxy
from tilewright.errors import Error
from tilewright.onnx.graph import Model, Step, Unknown, Values
from tilewright.onnx.operators import LOWERINGS, Call
from tilewright.onnx.operators.table import Lowering, cast, computed
from tilewright.onnx.padding import Masks
from tilewright.operators.tracing import tensor

_BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
_LARGEST_BFLOAT16 = (2 - 2**-7) * 2.0**127


def _at(model: Model, step: Step, action: Callable[[], Any]) -> Any:
    """Calls `action` from a frame whose file is the model and whose line is the node, as errors show it."""
    caller = lambda: action()  # noqa: E731
    code = caller.__code__.replace(co_filename=model.name, co_firstlineno=step.number)
    return types.FunctionType(code, globals(), closure=caller.__closure__)()


def _list_nodes(model: Model, steps: list[Step]) -> None:
    lines = [""] * max((step.number for step in steps), default=0)
    for step in steps:
        lines[step.number - 1] = str(step)
    linecache.cache[model.name] = 0, None, lines, model.name


def _rounded(value: Any) -> Any:
    if isinstance(value, Proxy):
        return cast(value, _BFLOAT16)
    rounded = value.astype(_BFLOAT16)
    # The lowest float32, with which masks are made, would round to an infinity.
    if max(value.max(initial=0), -value.min(initial=0)) <= _LARGEST_BFLOAT16:
        return rounded
    return np.where(
        np.isinf(rounded) & np.isfinite(value), np.nextafter(rounded, np.zeros((), _BFLOAT16)), rounded
    )


def _in_bfloat16(step: Step, lowering: Lowering, operands: list[Any]) -> list[Any]:
    """Products and tables are rounded. Anything else stays in float32 if one of its traced operands is."""
    floats = [
        position
        for position, each in enumerate(operands)
        if each is not None
        and each.dtype in (np.float32, _BFLOAT16)
        and position not in lowering.exact
        and position not in lowering.settings
    ]
    traced = {operands[position].dtype for position in floats if isinstance(operands[position], Proxy)}
    # An outer product gains nothing by rounding, and is how rotary embeddings make angles of positions.
    is_product = lowering.multiplies and not (step.op == "MatMul" and operands[0].shape[-1] == 1)
    is_table = step.op == "Gather" and not traced and operands[0].ndim > 1
    is_rounded = is_product or is_table or traced == {_BFLOAT16}
    for position in floats:
        operands[position] = (
            _rounded(operands[position]) if is_rounded else cast(operands[position], np.float32)
        )
    return operands


class Callgraph:
    """With `masks`, the last of `inputs` says which positions of the padded axis are real."""

    def __init__(
        self,
        model: Model,
        steps: list[Step],
        values: Values,
        inputs: Sequence[str],
        outputs: Sequence[str],
        masks: Masks,
        precision: str | None,
        on_step: Callable[[], object],
    ) -> None:
        self._model, self._steps, self._values = model, steps, values
        self._inputs, self._outputs = inputs, outputs
        self._masks = dict(masks)
        self._precision = precision
        self._on_step = on_step

    def __call__(self, *arguments: Any) -> None:
        _list_nodes(self._model, self._steps)
        live: dict[str, Any] = {
            name: each for name, each in self._values.items() if not isinstance(each, Unknown)
        }
        live |= dict(zip(self._inputs, arguments, strict=False))
        is_real = arguments[len(self._inputs) - 1] if self._masks else None
        for step in self._steps:
            _at(self._model, step, partial(self._run, step, live, is_real))
            self._on_step()
        makers = {name: step for step in self._steps for name in step.outputs}
        for name, out in zip(self._outputs, arguments[len(self._inputs) :], strict=True):
            store = partial(out.__setitem__, ..., live[name])
            _at(self._model, makers[name], store) if name in makers else store()

    def _run(self, step: Step, live: dict[str, Any], is_real: Any) -> None:
        lowering = LOWERINGS[step.op]
        operands = [live.get(name, self._values.get(name)) for name in step.inputs]
        if self._precision:
            operands = _in_bfloat16(step, lowering, operands)
        call = Call(step, [self._values[name].shape for name in step.outputs if name])
        for position, axes in enumerate(self._masks.get(step.number, ())):
            call.is_real = is_real
            operands[position] = call.masked(operands[position], axes, lowering.fill or 0)
        if isinstance(operands[0], np.ndarray) and not any(isinstance(each, Proxy) for each in operands):
            operands[0] = computed("copy", tensor(operands[0]))
        try:
            results = lowering.apply(call, operands)
        except Error:
            raise
        except (ValueError, IndexError) as error:  # NumPy's, for what ONNX does not check
            raise self._model.error(
                "onnx-shape", f"{step.op} cannot take its operands: {error}", step
            ) from None
        for name, result in zip(step.outputs, results, strict=False):
            if name and result.shape != self._values[name].shape:
                message = f"{step.op} gives {result.shape} of its operands, not {self._values[name].shape}"
                raise self._model.error("onnx-shape", message, step)
            if name and isinstance(self._values[name], Unknown):
                live[name] = result
