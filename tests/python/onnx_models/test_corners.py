"""Corners of operators that ONNX's node tests leave out, on fed inputs and on constants."""

import numpy as np
import onnx
import pytest
from model_checks import Writer, agree, noise, peer
from node_cases import cases, model_of
from onnx.backend.test.runner import Runner

import tilewright as tw

SIX = np.arange(1, 7, dtype=np.float32).reshape(1, 1, 6)
LARGE = np.array([2**30, 2**30 + 2, 2**30 + 4, 0], np.int32)
SAME = {"auto_pad": "SAME_LOWER", "strides": [2, 2], "kernel_shape": [2, 2]}
# The opset, the operator, its operands and its attributes.
CORNERS = [
    (11, "Softmax", [noise(2, 2, 3)], {}),
    (12, "LogSoftmax", [noise(2, 2, 3)], {"axis": 1}),
    (13, "QuantizeLinear", [np.float32([1e10, np.inf, -1e10, 2.5]), 1.0, np.int8(3)], {}),
    (13, "ReduceMean", [LARGE], {}),
    (13, "ReduceMean", [noise(2, 0)], {"axes": [1]}),
    (13, "ReduceL2", [noise(3, 5)], {"axes": [1]}),
    (11, "Elu", [noise(9)], {"alpha": 0.5}),
    (17, "MaxPool", [noise(1, 2, 5, 5)], SAME),
    (
        19,
        "AveragePool",
        [SIX],
        {"auto_pad": "SAME_LOWER", "kernel_shape": [1], "strides": [2], "ceil_mode": 1},
    ),
    (17, "Conv", [noise(1, 2, 5, 5), noise(4, 1, 2, 2), noise(4)], {"group": 2, **SAME}),
    (17, "Conv", [SIX, noise(1, 1, 1)], {"auto_pad": "SAME_UPPER", "strides": [3]}),
    (17, "Pow", [np.int32([4097, 30001, -3]), 2.0], {}),
    (17, "Div", [np.int64([50, -50, 7 << 40]), np.int64([7])], {}),
    (17, "Div", [np.int64([50, -50, 7 << 40]), np.int64(-7)], {}),
    (17, "Div", [np.int32([50, -(2**31)]), np.int32([[-(2**31)]])], {}),
    (21, "GroupNormalization", [noise(2, 4, 3), noise(4), noise(4, seed=1)], {"num_groups": 2}),
]


@pytest.mark.parametrize("is_fed", [False, True])
@pytest.mark.parametrize(("opset", "op", "operands", "attributes"), CORNERS)
def test_a_node_agrees_with_onnxruntime(opset, op, operands, attributes, is_fed):
    writer, (x, *others) = Writer(opset), operands
    first = writer.input("x", x.shape, x.dtype) if is_fed else x
    agree(writer.model(getattr(writer, op)(first, *others, **attributes)), {"x": x} if is_fed else {})


@pytest.mark.parametrize("part", range(2))
def test_constants_fold_to_what_onnxs_node_tests_expect(part):
    folded, wrong = 0, []
    for case in cases()[part::2]:
        model, (inputs, outputs) = onnx.ModelProto(), case.data_sets[0]
        if not all(isinstance(each, np.ndarray | np.generic) for each in (*inputs, *outputs)):
            continue
        if outputs[0].dtype == np.float16:  # what is expected was not rounded at each node
            continue
        model.CopyFrom(model_of(case))
        for declared, value in zip(model.graph.input, inputs, strict=True):
            model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), declared.name))
        try:
            results = tw.onnx.InferenceSession(model).run(None, {})
        except tw.GraphError:
            continue
        try:
            Runner.assert_similar_outputs(outputs, results, case.rtol, max(case.atol, 1e-7))
        except AssertionError:
            wrong.append(case.name)
        folded += 1
    assert folded > 400 and not wrong, wrong


@pytest.mark.parametrize(
    ("op", "operands", "attributes"),
    [
        ("CumSum", [np.int64(5)], {}),
        ("CumSum", [np.int64([0, 1])], {}),
        ("GatherElements", [np.int64([[[9]]])], {}),
        ("AveragePool", [], {"auto_pad": "SAME_UPPER", "kernel_shape": [1], "strides": [3]}),
    ],
)
def test_a_node_without_one_meaning_is_named(op, operands, attributes):
    writer = Writer()
    model = writer.model(getattr(writer, op)(writer.input("x", SIX.shape), *operands, **attributes))
    with pytest.raises(tw.GraphError, match=op):
        tw.onnx.InferenceSession(model).run(None, {"x": SIX})


def test_an_inexact_power_of_an_integer_is_refused():
    writer = Writer()
    model = writer.model(writer.Pow(writer.input("x", [1], np.int32), 0.5))
    with pytest.raises(NotImplementedError, match="whole number"):
        tw.onnx.InferenceSession(model).run(None, {"x": np.int32([999_999])})


def test_bfloat16_leaves_positions_alone():
    writer = Writer()
    positions = writer.input("x", [1, 3], np.int64)
    angles = writer.MatMul(np.float32([[1], [0.1]]), writer.Cast(positions, to=onnx.TensorProto.FLOAT))
    ids = writer.Cast(writer.Gather(np.arange(50_000, 53_000, dtype=np.float32), positions), to=7)
    agree(writer.model(writer.Cos(angles), ids), {"x": np.int64([[301, 1001, 2003]])}, precision="bfloat16")


def test_a_group_norm_keeps_the_variance_beside_a_large_mean():
    writer, x = Writer(21), noise(1, 2, 16) + 1000
    y = writer.GroupNormalization(
        writer.input("x", x.shape), np.float32([1, 1]), np.float32([0, 0]), num_groups=1
    )
    (ours,) = tw.onnx.InferenceSession(writer.model(y)).run(None, {"x": x})
    np.testing.assert_allclose(ours, (x - x.mean(dtype=float)) / x.std(dtype=float), atol=1e-3)


def test_a_deep_dequantised_product_does_not_wrap():
    writer, x = Writer(), np.full((1, 34_000), 255, np.uint8)
    factors = (writer.DequantizeLinear(each, 0.01) for each in (writer.input("x", x.shape, np.uint8), x.T))
    model = writer.model(writer.MatMul(*factors))
    (ours,) = tw.onnx.InferenceSession(model).run(None, {"x": x})
    np.testing.assert_allclose(ours, peer(model).run(None, {"x": x})[0], rtol=1e-3)


def test_an_input_may_be_an_output():
    writer = Writer()
    (ours,) = tw.onnx.InferenceSession(writer.model(writer.input("x", SIX.shape))).run(None, {"x": SIX})
    np.testing.assert_array_equal(ours, SIX)
