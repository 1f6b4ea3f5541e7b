"""ONNX's own node tests, and how to judge one."""

import functools
import warnings

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests
from onnx.backend.test.runner import Runner

import tilewright as tw

PROMISED = set(
    """Abs Add And ArgMax ArgMin AveragePool BatchNormalization Cast Clip Concat Constant
    ConstantOfShape Conv ConvInteger Cos DequantizeLinear Div DynamicQuantizeLinear Equal Erf Exp
    Expand Flatten Gather Gelu Gemm GlobalAveragePool GlobalMaxPool Greater HardSigmoid HardSwish
    Identity LayerNormalization LeakyRelu Less Log LogSoftmax MatMul MatMulInteger Max MaxPool Min
    Mul Neg Not Or Pad Pow QLinearConv QLinearMatMul QuantizeLinear Range Reciprocal ReduceMax
    ReduceMean ReduceMin ReduceSum Relu Reshape RMSNormalization Shape Sigmoid Sin Slice Softmax
    Split Sqrt Squeeze Sub Tanh Transpose Trilu Unsqueeze Where""".split()  # noqa: SIM905
)
TYPES = {
    getattr(onnx.TensorProto, name)
    for name in ("BOOL", "INT8", "UINT8", "INT16", "UINT16", "INT32", "UINT32", "INT64", "FLOAT", "BFLOAT16")
}


@functools.cache
def cases():
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return load_model_tests(kind="node")


def model_of(case):
    return case.model or onnx.load(f"{case.model_dir}/model.onnx")


def is_promised(case):
    graph = model_of(case).graph
    return all(node.op_type in PROMISED for node in graph.node) and all(
        each.type.tensor_type.elem_type in TYPES for each in (*graph.input, *graph.output)
    )


def refusal_of(case, device="CPU"):
    """None if it passes. A wrong result is an AssertionError."""
    for inputs, outputs in case.data_sets:
        try:
            results = tw.onnx.backend.run_model(model_of(case), inputs, device)
        except tw.InternalError:
            raise
        except tw.Error as error:
            return error
        arrays = [
            onnx.numpy_helper.to_array(each) if isinstance(each, onnx.TensorProto) else np.asarray(each)
            for each in outputs
        ]
        Runner.assert_similar_outputs(arrays, results, case.rtol, case.atol)
    return None
