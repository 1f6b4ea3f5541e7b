"""In: an ONNX file, its bytes or its proto. Out: a Model, with its functions expanded."""

import graphlib
import heapq
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message
from onnx import defs, helper, inliner, shape_inference, version_converter

from tilewright.errors import GraphError
from tilewright.files import PathLike
from tilewright.onnx.graph import MOST_NODES, Array, Model, Step, needed
from tilewright.onnx.operators import LOWERINGS
from tilewright.onnx.weights import WeightReader, damaged, too_large

_OLDEST_OPSET = 11
_MOST_FILE_BYTES = (1 << 31) - 1  # protobuf's
# Shape inference reads such constants. Larger ones would only be copied again and again.
_SMALL_TENSOR = 64
_FUNCTION_DEPTH = 4
_OWN_DOMAINS = ("", "ai.onnx")
# What onnx's C++ raises for a model that breaks its rules.
ONNX_ERRORS = (
    RuntimeError,
    ValueError,
    IndexError,
    onnx.checker.ValidationError,
    shape_inference.InferenceError,
)


def read_model(source: PathLike | bytes | onnx.ModelProto) -> Model:
    path = None if isinstance(source, bytes | onnx.ModelProto) else Path(os.fsdecode(source))
    name = path.name if path else "model"
    if path and (size := path.stat().st_size) > _MOST_FILE_BYTES:
        raise too_large(name, "bytes", size, _MOST_FILE_BYTES)
    given = source if isinstance(source, bytes | onnx.ModelProto) else Path(source).read_bytes()
    try:
        proto = given if isinstance(given, onnx.ModelProto) else onnx.ModelProto.FromString(given)
    except DecodeError:
        is_pointer = isinstance(given, bytes) and given.startswith(b"version https://git-lfs")
        raise damaged(name, "it is a pointer of Git LFS" if is_pointer else "it cannot be parsed") from None
    if not proto.graph.output or not proto.opset_import:
        raise damaged(name, "it has no outputs, or names no opset")
    if not all(isinstance(text, str) for text in _names_in(proto)):
        raise damaged(name, "one of its names is not UTF-8")
    if (count := _expanded_size(name, proto)) > MOST_NODES:
        raise too_large(name, "nodes", count, MOST_NODES)
    reader = WeightReader(name, path)
    light, constants = _without_weights(name, proto, reader)
    try:
        light = _expanded(light)
    except ONNX_ERRORS as error:
        raise damaged(name, error) from None
    graph = light.graph
    constants |= {tensor.name: reader.read(tensor) for tensor in graph.initializer}
    opset = _opset_of(light)
    steps = [_step(node, opset, number, reader) for number, node in enumerate(graph.node, 1)]
    return Model(
        name,
        needed(steps, {output.name for output in graph.output}),
        constants,
        [each for each in graph.input if each.name not in constants],
        list(graph.output),
        {each.name: each.type for each in (*graph.value_info, *graph.output, *graph.input)},
    )


def _names_in(message: Message) -> Iterator[str | bytes]:
    """Protobuf gives bytes for a string that it cannot decode."""
    for field in message.DESCRIPTOR.fields:
        if field.type in (field.TYPE_STRING, field.TYPE_MESSAGE) and field.name != "doc_string":
            if not field.is_repeated and not message.HasField(field.name):
                continue
            value = getattr(message, field.name)
            for each in value if field.is_repeated else [value]:
                yield from _names_in(each) if isinstance(each, Message) else [each]


def _opset_of(proto: onnx.ModelProto) -> int:
    versions = [each.version for each in proto.opset_import if each.domain in _OWN_DOMAINS]
    return max(versions, default=_OLDEST_OPSET)


def _expanded_size(name: str, proto: onnx.ModelProto) -> int:
    bodies = {(function.domain, function.name): function.node for function in proto.functions}
    calls = {
        key: {(node.domain, node.op_type) for node in body} & bodies.keys() for key, body in bodies.items()
    }
    sizes: dict[tuple[str, str], int] = {}
    try:
        for key in graphlib.TopologicalSorter(calls).static_order():
            sizes[key] = sum(sizes.get((node.domain, node.op_type), 1) for node in bodies[key])
    except graphlib.CycleError:
        raise damaged(name, "one of its functions calls itself") from None
    return sum(sizes.get((node.domain, node.op_type), 1) for node in proto.graph.node)


def _in_order(name: str, graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """The file's order, as far as that makes each value before its uses."""
    makers = {output: index for index, node in enumerate(graph.node) for output in node.output if output}
    given = {each.name for each in graph.input} | {each.name for each in graph.initializer}
    given.add("")
    for sparse in graph.sparse_initializer:
        message = f"'{name}' stores {sparse.values.name!r} as a sparse tensor, which is not supported"
        raise GraphError.of(NotImplementedError, id="onnx-unsupported", message=message, hint="make it dense")
    used = {each for node in graph.node for each in node.input} | {each.name for each in graph.output}
    for missing in used - given - makers.keys():
        raise damaged(name, f"nothing gives the value {missing!r}")
    if len(makers.keys() - given) < sum(bool(output) for node in graph.node for output in node.output):
        raise damaged(name, "two values have the same name")
    sorter = graphlib.TopologicalSorter(
        {
            index: {makers[each] for each in node.input if each in makers}
            for index, node in enumerate(graph.node)
        }
    )
    try:
        sorter.prepare()
    except graphlib.CycleError:
        raise damaged(name, "its nodes form a cycle") from None
    ordered: list[onnx.NodeProto] = []
    ready: list[int] = []
    while sorter.is_active():
        for index in sorter.get_ready():
            heapq.heappush(ready, index)
        ordered.append(graph.node[ready[0]])
        sorter.done(heapq.heappop(ready))
    return ordered


def _without_weights(
    name: str, proto: onnx.ModelProto, reader: WeightReader
) -> tuple[onnx.ModelProto, dict[str, Array]]:
    """A copy in which large constants are inputs; and those constants. Only inferred shapes are trusted."""
    graph = proto.graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    nodes = []
    for node in _in_order(name, graph):
        if node.op_type == "Constant" and [each.name for each in node.attribute] == ["value"] and node.output:
            tensors[node.output[0]] = node.attribute[0].t
        else:
            nodes.append(node)
    for tensor in tensors.values():
        reader.claim(tensor)
    arrays = {key: reader.read(tensor) for key, tensor in tensors.items()}
    small = [
        onnx.numpy_helper.from_array(each, key) for key, each in arrays.items() if each.size <= _SMALL_TENSOR
    ]
    inputs = [each for each in graph.input if each.name not in arrays]
    inputs += [helper.make_tensor_value_info(key, each.data_type, each.dims) for key, each in tensors.items()]
    light = onnx.ModelProto(
        ir_version=onnx.IR_VERSION,
        opset_import=proto.opset_import,
        functions=proto.functions,
        graph=helper.make_graph(nodes, "model", inputs, graph.output, small),
    )
    return light, arrays


def _functions_among(nodes: Iterable[onnx.NodeProto], opset: int) -> list[tuple[str, str]]:
    others = {node.op_type for node in nodes if node.domain in _OWN_DOMAINS} - LOWERINGS.keys()
    schemas: list[Any] = [defs.get_schema(op, opset) for op in sorted(others) if defs.has(op, opset)]
    return [("", each.name) for each in schemas if each.has_function or each.has_context_dependent_function]


def _expanded(light: onnx.ModelProto) -> onnx.ModelProto:
    if light.functions:
        light = inliner.inline_local_functions(light)
    if _opset_of(light) < _OLDEST_OPSET:
        try:
            light = version_converter.convert_version(light, _OLDEST_OPSET)
        except (*ONNX_ERRORS, version_converter.ConvertError):
            return light  # whose nodes will be listed as too old
    light = shape_inference.infer_shapes(light)
    for _ in range(_FUNCTION_DEPTH):
        if not (functions := _functions_among(light.graph.node, _opset_of(light))):
            break
        try:
            inlined = inliner.inline_selected_functions(light, functions, inline_schema_functions=True)
        except ONNX_ERRORS:
            break  # they will be listed as unsupported
        light = shape_inference.infer_shapes(inlined)
    return light


def _step(node: onnx.NodeProto, opset: int, number: int, reader: WeightReader) -> Step:
    def value_of(attribute: onnx.AttributeProto) -> Any:
        if attribute.type == onnx.AttributeProto.TENSOR:
            reader.claim(attribute.t)
            return reader.read(attribute.t)
        if attribute.type == onnx.AttributeProto.STRING:
            return attribute.s.decode(errors="replace")
        return None if attribute.ref_attr_name else helper.get_attribute_value(attribute)

    op = node.op_type if node.domain in _OWN_DOMAINS else f"{node.domain}.{node.op_type}"
    attributes = {each.name: value_of(each) for each in node.attribute}
    return Step(op, tuple(node.input), tuple(node.output), attributes, opset, number, node)
