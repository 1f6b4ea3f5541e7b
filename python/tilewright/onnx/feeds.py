"""A model's inputs and outputs, as a caller sees them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper

from tilewright.errors import Error, mistake
from tilewright.onnx.graph import Array
from tilewright.onnx.support import type_name


@dataclass(frozen=True)
class NodeArg:
    """As in onnxruntime. A side of `shape` is a number, the name of a dimension, or None."""

    name: str
    type: str
    shape: list[int | str | None]

    @classmethod
    def of(cls, declared: onnx.ValueInfoProto) -> "NodeArg":
        sides = [
            side.dim_value if side.HasField("dim_value") and side.dim_value >= 0 else side.dim_param or None
            for side in declared.type.tensor_type.shape.dim
        ]
        return cls(declared.name, type_name(declared.type), sides)


def dtype_of(declared: onnx.ValueInfoProto) -> np.dtype[Any]:
    return helper.tensor_dtype_to_np_dtype(declared.type.tensor_type.elem_type)


def refuse_feed(message: str, hint: str = "") -> Error:
    return mistake(ValueError, id="onnx-input", message=message, hint=hint)


def checked(inputs: list[onnx.ValueInfoProto], feeds: Mapping[str, Any]) -> dict[str, Array]:
    """The feeds in the model's order. Lists and Python's numbers take the input's type, as in onnxruntime."""
    names = [each.name for each in inputs]
    if not hasattr(feeds, "keys") or set(feeds.keys()) != set(names):
        given = list(feeds.keys()) if hasattr(feeds, "keys") else type(feeds).__name__
        raise refuse_feed(
            f"the model's inputs are {names}, and it was given {given}", "pass a dict of them all"
        )
    arrays = {}
    for declared in inputs:
        name, dtype, shape = declared.name, dtype_of(declared), NodeArg.of(declared).shape
        try:
            array = np.asarray(feeds[name])
            if isinstance(feeds[name], list | tuple | int | float) and (
                array.size == 0
                or np.can_cast(array.dtype, np.int64 if dtype.kind == "u" else dtype, "same_kind")
            ):
                array = np.array(feeds[name], dtype)
        except (ValueError, OverflowError) as error:
            raise refuse_feed(f"{name!r} is no array of {dtype}: {error}") from None
        if array.dtype.newbyteorder("=") != dtype:
            raise refuse_feed(f"{name!r} must be {dtype}, and is {array.dtype}", f"write .astype(np.{dtype})")
        if declared.type.tensor_type.HasField("shape") and (
            array.ndim != len(shape)
            or any(
                isinstance(side, int) and side != size for side, size in zip(shape, array.shape, strict=True)
            )
        ):
            raise refuse_feed(f"{name!r} must have the shape {shape}, and has {list(array.shape)}")
        arrays[name] = np.asarray(array, dtype, order="C")
    return arrays
