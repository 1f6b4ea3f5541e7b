"""In: a model's steps, and its folded values. Out: the steps that the array must run, with the layers that
exporters write in pieces put together again. A piece that something else uses is still computed."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tilewright.onnx.graph import Model, Shape, Step, Unknown, Values, needed
from tilewright.onnx.matching import ANY_MORE, Match, Matcher
from tilewright.onnx.operators.reductions import reduced_axes, softmax_axes
from tilewright.onnx.support import reads_data

# The operator, its inputs and its attributes; or None if the pieces do not quite make one.
Recognised = tuple[str, list[str], dict[str, Any]] | None
# A score this low absorbs whatever is added to it.
_HIDDEN = -1e30
# The sums of a deeper one might not fit an int32.
_DEEPEST_BYTE_PRODUCT = (2**31 - 1) // 255**2


def _norm_pattern(centred: Any) -> list[Any]:
    square = [("Pow", centred, 2.0), ("Mul", centred, centred)]
    root = ("Sqrt", ("Add", ("ReduceMean", square, ANY_MORE), "epsilon"))
    plain = [("Div", centred, root), ("Mul", centred, [("Reciprocal", root), ("Div", 1.0, root)])]
    return [("Add", ("Mul", plain, "weight"), "bias"), ("Mul", plain, "weight"), plain]


def _norm(graph: Matcher, match: Match) -> Recognised:
    x, epsilon = graph.values[match["x"]], graph.number(match["epsilon"])
    axes = _axes_of(graph, match, "ReduceMean")
    first = x.ndim - len(axes)
    factors = [graph.values[match[name]] for name in ("weight", "bias") if match[name]]
    if (
        epsilon is None
        or not axes
        or axes[0] != first
        or any(each.shape != x.shape[first:] for each in factors)
        or (match["bias"] and not match.all("Sub"))
    ):
        return None
    op = "LayerNormalization" if match.all("Sub") else "RMSNormalization"
    return op, [match["x"], match["weight"], match["bias"]], {"axis": first, "epsilon": epsilon}


def _gelu_pattern(curve: Any) -> list[Any]:
    step = ("Add", curve, 1.0)
    return [
        ("Mul", ("Mul", "x", step), 0.5),
        ("Mul", ("Mul", "x", 0.5), step),
        ("Mul", ("Mul", step, 0.5), "x"),
    ]


_ERF = ("Erf", [("Div", "x", math.sqrt(2)), ("Mul", "x", math.sqrt(0.5))])
_CUBE = [("Pow", "x", 3.0), ("Mul", ("Mul", "x", "x"), "x")]
_TANH = ("Tanh", ("Mul", ("Add", "x", ("Mul", _CUBE, 0.044715)), math.sqrt(2 / math.pi)))

_EXCESS = ("Sub", "x", ("ReduceMax", "x", ANY_MORE))
_TOTAL = ("ReduceSum", ("Exp", _EXCESS), ANY_MORE)
_SOFTMAX = [("Div", ("Exp", _EXCESS), _TOTAL), ("Sub", _EXCESS, ("Log", _TOTAL))]


def _axes_of(graph: Matcher, match: Match, *ops: str) -> tuple[int, ...]:
    """Those of all such reductions, if they agree and keep them."""
    x, steps = graph.values[match["x"]], match.all(*ops)
    axes = {reduced_axes(step, x, *map(graph.values.get, step.inputs[1:])) for step in steps}
    return axes.pop() if len(axes) == 1 and all(step.get("keepdims", 1) for step in steps) else ()


def _softmax(graph: Matcher, match: Match) -> Recognised:
    axes = _axes_of(graph, match, "ReduceMax", "ReduceSum")
    if len(axes) != 1 or (match.steps[0].opset < 13 and axes[0] != graph.values[match["x"]].ndim - 1):
        return None
    return "LogSoftmax" if match.all("Log") else "Softmax", [match["x"]], {"axis": axes[0]}


_PRODUCT = [("MatMul", ("Mul", "query", "root"), ("Mul", "keys", "other_root")), ("MatMul", "query", "keys")]
_SCALED = [("Div", _PRODUCT, "divisor"), ("Mul", _PRODUCT, "scale"), _PRODUCT]
_CHOSEN = [("Where", "keeps", _SCALED, "low"), ("Where", "hides", "low", _SCALED), _SCALED]
_WEIGHTS = ("Softmax", [("Add", _CHOSEN, "mask"), _CHOSEN])
# PyTorch mends the rows that have nothing to attend to.
_ATTENTION = (
    "MatMul",
    [("Where", ("IsNaN", "weights"), 0.0, ("Named", "weights", _WEIGHTS)), _WEIGHTS],
    "value",
)


def _attention(graph: Matcher, match: Match) -> Recognised:
    (softmax,), inner = match.all("Softmax"), match.all("MatMul")[1]
    scores = graph.values[softmax.inputs[0]]
    *factors, divisor, low = (
        graph.number(match[name]) if match[name] else 1
        for name in ("scale", "root", "other_root", "divisor", "low")
    )
    scales = [each for each in factors if each is not None]
    if (
        min(graph.values[match[name]].ndim for name in ("query", "keys", "value")) < 2
        or softmax_axes(softmax, scores) != range(scores.ndim - 1, scores.ndim)
        or graph.values[inner.outputs[0]].shape != scores.shape
        or len(scales) < len(factors)
        or any(graph.values[match[name]].ndim > 1 for name in ("root", "other_root") if match[name])
        or not divisor
        or (match["low"] and (low is None or low > _HIDDEN))
    ):
        return None
    inputs = [match[name] for name in ("query", "keys", "value", "mask")]
    inputs += [match["keeps"] or match["hides"], match["low"]]
    return "ScaledDotProduct", inputs, {"scale": math.prod(scales) / divisor, "hides": bool(match["hides"])}


def _conv_and_norm(graph: Matcher, match: Match) -> Recognised:
    norm, conv = match.steps
    inputs = [*conv.inputs, ""][:3] + list(norm.inputs[1:])
    if not all(graph.is_constant(name) for name in inputs[1:] if name):
        return None
    return "Conv", inputs, conv.attributes | {"epsilon": norm.get("epsilon", 1e-5)}


def _depth(product: Step, weight: Shape) -> int:
    return math.prod(weight[1:]) if product.op == "Conv" else weight[-1 if product.get("transB") else -2]


def _dequantised(graph: Matcher, match: Match) -> Recognised:
    product, left, right = match.steps
    (x, x_scale), (weight, scale) = (
        [graph.values[name] for name in step.inputs[:2]] for step in (left, right)
    )
    outputs = 0 if product.op == "Conv" or product.get("transB") else weight.ndim - 1
    if (
        {x.dtype.name, weight.dtype.name} - {"int8", "uint8"}
        or graph.values[product.outputs[0]].dtype != np.float32
        or x_scale.size > 1
        or weight.ndim < 2
        or (scale.size > 1 and (scale.ndim > 1 or right.get("axis", 1) % weight.ndim != outputs))
        or _depth(product, weight.shape) > _DEEPEST_BYTE_PRODUCT
        or (product.get("alpha", 1), product.get("beta", 1)) != (1, 1)
    ):
        return None
    inputs = [*[*left.inputs, ""][:3], *[*right.inputs, ""][:3], *product.inputs[2:]]
    return "DequantizedConv" if product.op == "Conv" else "DequantizedGemm", inputs, product.attributes


def _linear(graph: Matcher, match: Match) -> Recognised:
    weight, bias = graph.values[match["weight"]], graph.values[match["bias"]]
    maker = graph.makers.get(match["x"])
    if (
        weight.ndim != 2
        or bias.shape != weight.shape[1:]
        or (maker and maker.op in ("DequantizeLinear", "Softmax"))
    ):
        return None
    return "Gemm", [match["x"], match["weight"], match["bias"]], {}


_DEQUANTISED = ("DequantizeLinear", ANY_MORE)
_PATTERNS: list[tuple[Any, Callable[[Matcher, Match], Recognised]]] = [
    (_norm_pattern(("Sub", "x", ("ReduceMean", "x", ANY_MORE))), _norm),
    (_norm_pattern("x"), _norm),
    (_gelu_pattern(_ERF), lambda graph, match: ("Gelu", [match["x"]], {})),
    (_gelu_pattern(_TANH), lambda graph, match: ("Gelu", [match["x"]], {"approximate": "tanh"})),
    (("Mul", "x", ("Sigmoid", "x")), lambda graph, match: ("Silu", [match["x"]], {})),
    (_SOFTMAX, _softmax),
    (_ATTENTION, _attention),
    (("BatchNormalization", ("Conv", ANY_MORE), ANY_MORE), _conv_and_norm),
    ([(op, _DEQUANTISED, _DEQUANTISED, ANY_MORE) for op in ("Conv", "Gemm", "MatMul")], _dequantised),
    (("Add", ("MatMul", "x", "weight"), "bias"), _linear),
]


def _recognised(graph: Matcher, step: Step) -> Step:
    result = graph.values.get(step.outputs[0])
    if result is None or result.dtype.kind in "iub":
        return step
    for pattern, recognise in _PATTERNS:
        for match in graph.matches(pattern, step.outputs[0], Match()):
            # A constant of one element may still add axes.
            if (found := recognise(graph, match)) and (
                found[0] not in ("Gelu", "LayerNormalization", "RMSNormalization")
                or graph.values[match["x"]].shape == result.shape
            ):
                return replace(step, op=found[0], inputs=tuple(found[1]), attributes=found[2])
    return step


def steps_to_run(model: Model, values: Values) -> list[Step]:
    graph = Matcher(model.steps, values)
    wanted = {output.name for output in model.outputs}
    steps = []
    for step in reversed(model.steps):
        if any(name in wanted and isinstance(values[name], Unknown) for name in step.outputs):
            steps.append(_recognised(graph, step))
            wanted.update(reads_data(steps[-1]))
    return needed(steps[::-1], wanted)
