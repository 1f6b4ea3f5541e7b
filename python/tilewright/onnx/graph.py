"""A model as the importer's passes see it: steps in order, and named values."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray

from tilewright.errors import Error, GraphError

Array = NDArray[Any]
Shape = tuple[int, ...]

MOST_NODES = 200_000
MOST_TENSOR_BYTES = 1 << 31
MOST_CONSTANT_BYTES = 1 << 32


class Unknown(NamedTuple):
    """A value that only a call will give."""

    shape: Shape
    dtype: np.dtype[Any]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


Values = dict[str, Array | Unknown]


@dataclass(frozen=True)
class Step:
    """A node, or several that have been recognised as one. An input or output that is left out is ""."""

    op: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: dict[str, Any]
    opset: int
    number: int  # of the node, from 1
    node: onnx.NodeProto = field(compare=False)

    def get(self, attribute: str, default: Any = None) -> Any:
        return self.attributes.get(attribute, default)

    def wants(self, output: int) -> bool:
        return any(self.outputs[output : output + 1])

    def __str__(self) -> str:
        return f"{self.op} {(self.node.name or ''.join(self.outputs[:1]))!r}"


@dataclass
class Model:
    name: str
    steps: list[Step]
    constants: dict[str, Array]
    inputs: list[onnx.ValueInfoProto]
    outputs: list[onnx.ValueInfoProto]
    types: dict[str, onnx.TypeProto]  # where ONNX can infer them

    def error(self, id: str, message: str, step: Step | None = None, **details: Any) -> Error:
        if step is not None:
            details |= {"file": self.name, "line": step.number, "text": str(step)}
        builtin = NotImplementedError if id == "onnx-unsupported" else ValueError
        return GraphError.of(builtin, id=id, message=message, **details)


def needed(steps: list[Step], wanted: set[str]) -> list[Step]:
    """Those of `steps` that lead to the values `wanted`."""
    kept = []
    wanted = set(wanted)
    for step in reversed(steps):
        if wanted.intersection(step.outputs):
            kept.append(step)
            wanted.update(filter(None, step.inputs))
    return kept[::-1]
