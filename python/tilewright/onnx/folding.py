"""In: a Model, and its inputs' shapes. Out: every value's shape, and the values that need no data."""

from typing import Any

import numpy as np
import onnx
from onnx import defs, helper, numpy_helper, shape_inference

from tilewright.errors import Error
from tilewright.onnx.graph import MOST_CONSTANT_BYTES, MOST_TENSOR_BYTES, Array, Model, Step, Unknown, Values
from tilewright.onnx.operators import LOWERINGS, Call
from tilewright.onnx.reading import ONNX_ERRORS
from tilewright.onnx.support import folds, reads_data

_SMALL_TENSOR = 256


class Folder:
    def __init__(self, model: Model) -> None:
        self._model = model
        # What follows from the weights alone is the same for any inputs.
        self._fixed: Values = dict(model.constants)
        self._inferred: dict[object, list[Unknown | None]] = {}
        self._folded_bytes = 0

    def fold(self, inputs: Values) -> Values:
        values = self._fixed | {name: _settled(value) for name, value in inputs.items()}
        self._folded_bytes = 0
        for step in self._model.steps:
            if all(name in self._fixed for name in step.outputs if name):
                continue
            operands = [values[name] if name else None for name in step.inputs]
            try:
                results = self._results(step, operands, values)
            except Error:
                raise
            except (*ONNX_ERRORS, TypeError, KeyError, ArithmeticError, defs.SchemaError) as error:
                given = ", ".join(f"{each.dtype}{list(each.shape)}" for each in operands if each is not None)
                message = f"{step.op} cannot take ({given}): {str(error).strip()}"
                raise self._model.error("onnx-shape", message, step) from None
            found = {name: value for name, value in zip(step.outputs, results, strict=True) if name}
            values |= found
            if all(name in self._fixed for name in step.inputs if name):
                self._fixed |= {
                    name: value for name, value in found.items() if not isinstance(value, Unknown)
                }
        return values

    def _results(self, step: Step, operands: list[Any], values: Values) -> list[Any]:
        outlines = self._infer(step, operands)
        is_known = folds(step) and not any(isinstance(values[name], Unknown) for name in reads_data(step))
        for outline in filter(None, outlines):
            size = outline.size * outline.dtype.itemsize
            self._folded_bytes += size if is_known else 0
            if size > MOST_TENSOR_BYTES or self._folded_bytes > MOST_CONSTANT_BYTES:
                message = (
                    f"{step.op} gives {list(outline.shape)}; a tensor holds at most "
                    f"{MOST_TENSOR_BYTES:,} bytes, and all constants {MOST_CONSTANT_BYTES:,}"
                )
                raise self._model.error("onnx-limit", message, step)
        if is_known:
            return _evaluate(step, operands, outlines)
        if any(name and outline is None for name, outline in zip(step.outputs, outlines, strict=True)):
            raise ValueError("its result has no shape that is known when compiling")
        return [outline and _settled(outline) for outline in outlines]

    def _infer(self, step: Step, operands: list[Any]) -> list[Unknown | None]:
        named = {name: each for name, each in zip(step.inputs, operands, strict=True) if name}
        data = {
            name: each
            for name, each in named.items()
            if not isinstance(each, Unknown) and each.size <= _SMALL_TENSOR and each.dtype != object
        }
        # The layers of a model repeat.
        key = (
            step.op,
            tuple(map(bool, step.outputs)),
            *(attribute.SerializeToString() for attribute in step.node.attribute),
            *(
                name and (named[name].shape, named[name].dtype, name in data and data[name].tobytes())
                for name in step.inputs
            ),
        )
        if key not in self._inferred:
            types = {
                name: helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(each.dtype), each.shape)
                for name, each in named.items()
            }
            found = shape_inference.infer_node_outputs(
                defs.get_schema(step.op, step.opset),
                step.node,
                types,
                {name: numpy_helper.from_array(each, name) for name, each in data.items()},
                opset_imports=[helper.make_opsetid("", step.opset)],
            )
            outlines = [_outline(found.get(name)) for name in step.outputs]
            if step.op in LOWERINGS and (own_shape := LOWERINGS[step.op].shape) and outlines[0]:
                outlines[0] = outlines[0]._replace(shape=own_shape(step, outlines[0].shape, *operands))
            self._inferred[key] = outlines
        return self._inferred[key]


def _outline(type: onnx.TypeProto | None) -> Unknown | None:
    if type is None or not type.tensor_type.HasField("shape"):
        return None
    sides = type.tensor_type.shape.dim
    if not all(side.HasField("dim_value") for side in sides):
        return None
    if any(side.dim_value < 0 for side in sides):
        raise ValueError("its result would have a negative size")
    dtype = helper.tensor_dtype_to_np_dtype(type.tensor_type.elem_type)
    return Unknown(tuple(side.dim_value for side in sides), dtype)


def _settled(value: Array | Unknown) -> Array | Unknown:
    """An empty array has no data to wait for."""
    return np.zeros(value.shape, value.dtype) if value.size == 0 else value


def _evaluate(step: Step, operands: list[Any], outlines: list[Unknown | None]) -> list[Any]:
    lowering = LOWERINGS.get(step.op)
    arrays = [
        np.broadcast_to(np.zeros((), each.dtype), each.shape) if isinstance(each, Unknown) else each
        for each in operands
    ]
    is_native = all(each.dtype.kind in "iufb" for each in (*operands, *outlines) if each is not None)
    with np.errstate(all="ignore"):
        if lowering and lowering.folds and is_native and all(outlines):
            results = lowering.apply(Call(step, [each.shape for each in outlines if each]), arrays)
        else:
            from onnx.reference import ReferenceEvaluator  # which takes long to import

            evaluator = ReferenceEvaluator(step.node, opsets={"": step.opset})
            results = list(evaluator.run(None, dict(zip(step.inputs, arrays, strict=True))))
    results = [*results, *[None] * (len(outlines) - len(results))]
    for result, outline in zip(results, outlines, strict=True):
        if outline and np.shape(result) != outline.shape:
            raise ValueError(f"it gives {np.shape(result)}, not {outline.shape}")
    return [
        np.asarray(result, outline.dtype if outline else None) if name else None
        for name, result, outline in zip(step.outputs, results, outlines, strict=True)
    ]
