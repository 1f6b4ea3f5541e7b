"""Layers that exporters write in pieces run as one operator, and give what onnxruntime gives."""

import math

import numpy as np
import pytest
from model_checks import Writer, agree, noise, operators_of
from onnx import helper

import tilewright as tw

X = {"x": noise(2, 24, 32)}
LOWEST = float(np.finfo(np.float32).min)


def layer_norm(w, x, axes=(-1,)):
    centred = w.Sub(x, w.ReduceMean(x, axes=axes))
    root = w.Sqrt(w.Add(w.ReduceMean(w.Pow(centred, 2.0), axes=axes), 1e-5))
    return w.Add(noise(32), w.Mul(w.Div(centred, root), noise(32, seed=1)))


def rms_norm(w, x):
    return w.Mul(noise(32), w.Mul(x, w.Div(1.0, w.Sqrt(w.Add(w.ReduceMean(w.Mul(x, x), axes=[2]), 1e-6)))))


def gelu(w, x, half=0.5):
    return w.Mul(w.Mul(x, w.Add(w.Erf(w.Div(x, math.sqrt(2))), 1.0)), half)


def gelu_by_tanh(w, x):
    curve = w.Tanh(w.Mul(w.Add(x, w.Mul(w.Pow(x, 3.0), 0.044715)), math.sqrt(2 / math.pi)))
    return w.Mul(w.Mul(x, 0.5), w.Add(curve, 1.0))


def attention(w, x, low=None, axis=-1):
    scores = w.Div(w.MatMul(x, w.Transpose(w.Relu(x), perm=[0, 2, 1])), 5.0)
    scores = scores if low is None else w.Where(np.tri(24, dtype=bool), scores, low)
    return w.MatMul(w.Softmax(w.Add(noise(24), scores), axis=axis), w.Neg(x))


def guarded_attention(w, x):
    """As PyTorch writes it. The first row attends to nothing."""
    scores = w.MatMul(w.Mul(x, 0.4), w.Mul(w.Transpose(x, perm=[0, 2, 1]), 0.4))
    weights = w.Softmax(w.Add(scores, np.where(np.tri(24, k=-1), 0, -np.inf).astype(np.float32)), axis=-1)
    return w.MatMul(w.Where(w.IsNaN(weights), 0.0, weights), x)


def conv_and_norm(w, x):
    y = w.Conv(x, noise(8, 24, 3), noise(8), pads=[2, 0], strides=[2])
    return w.BatchNormalization(
        y, noise(8, seed=1), noise(8, seed=2), noise(8, seed=3), abs(noise(8)), epsilon=0.1
    )


@pytest.mark.parametrize(
    ("write", "operator", "pieces"),
    [
        (layer_norm, "layer_norm", "sqrt"),
        (rms_norm, "rms_norm", "sqrt"),
        (gelu, "gelu", "erf"),
        (gelu_by_tanh, "gelu", "tanh"),
        (lambda w, x: w.Mul(w.Sigmoid(x), x), "silu", "sigmoid"),
        (attention, "attention", "softmax"),
        (lambda w, x: attention(w, x, LOWEST), "attention", "softmax"),
        (guarded_attention, "attention", "softmax"),
        (conv_and_norm, "conv2d", "multiply"),
        # These only look alike.
        (lambda w, x: layer_norm(w, x, [1]), "sqrt", "layer_norm"),
        (lambda w, x: gelu(w, x, 0.501), "erf", "gelu"),
        (lambda w, x: attention(w, x, -3.0), "softmax", "attention"),
        (lambda w, x: attention(w, x, axis=1), "softmax", "attention"),
    ],
)
def test_pieces(write, operator, pieces):
    w = Writer()
    model = w.model(write(w, w.input("x", [2, 24, 32])))
    found = operators_of(agree(model, X), X)
    assert operator in found and pieces not in found
    agree(model, X, tolerance=0.04, precision="bfloat16", device="npu2")


def test_a_piece_that_is_an_output_too_is_still_computed():
    w = Writer()
    y = layer_norm(w, w.input("x", [2, 24, 32]))
    agree(w.model(y, w.nodes[1].output[0]), X)


@pytest.mark.parametrize("activations", [np.uint8, np.int8])
@pytest.mark.parametrize(("weights", "zero"), [(np.int8, 0), (np.uint8, 128), (np.uint8, 3)])
@pytest.mark.parametrize("op", ["Conv", "MatMul", "Gemm"])
def test_dequantised_operands_are_multiplied_as_bytes(op, weights, zero, activations):
    shape, weight_shape, axis, attributes = {
        "Conv": ((1, 16, 9, 9), (8, 16, 3, 3), 0, {"pads": [1, 1, 1, 1]}),
        "MatMul": ((2, 16, 64), (64, 8), 1, {}),
        "Gemm": ((16, 64), (8, 64), 0, {"transB": 1}),
    }[op]
    w = Writer()
    x = w.DequantizeLinear(w.QuantizeLinear(w.input("x", shape), 0.02, activations(7)), 0.02, activations(7))
    stored = np.random.default_rng(0).integers(0, 256, weight_shape).astype(weights)
    weight = w.DequantizeLinear(stored, abs(noise(8)), np.full(8, zero, weights), axis=axis)
    model = w.model(getattr(w, op)(x, weight, *([] if op == "MatMul" else [noise(8)]), **attributes))
    feeds = {"x": noise(*shape)}
    session = agree(model, feeds)
    for node in model.graph.node:
        node.input[:] = [f"{name}_" if name == x else name for name in node.input]
    model.graph.node.insert(2, helper.make_node("Abs", [x], [f"{x}_"]))
    as_floats = tw.onnx.InferenceSession(model).compile(feeds).report()["host_bytes"]["read"]
    assert session.compile(feeds).report()["host_bytes"]["read"] < as_floats


def test_bfloat16_keeps_the_lowest_float_finite():
    w = Writer()
    x = w.MatMul(w.input("x", [8, 8]), np.eye(8, dtype=np.float32))
    model = w.model(w.Mul(w.Sub(x, x), LOWEST))
    assert not tw.onnx.InferenceSession(model, precision="bfloat16").run(None, {"x": noise(8, 8)})[0].any()
