"""The layers against onnxruntime's, on the array and in plain runs."""

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper
from operator_checks import BF16, F32, FLOATS, ROUNDING, assert_same, sample, wide

import tilewright as tw


def in_onnxruntime(operator, *inputs, **attributes):
    feeds = {f"in{i}": x if x.dtype == bool else x.astype(F32) for i, x in enumerate(inputs)}
    described = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
    ]
    graph = helper.make_graph(
        [helper.make_node(operator, feeds, ["out"], **attributes)],
        "one",
        described,
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, None)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 23)], ir_version=10)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]


def check(layer, wanted, *inputs, device="npu1"):
    for got in (tw.jit(layer, device=device)(*inputs), layer(*inputs)):
        assert (got.dtype, got.shape) == (inputs[0].dtype, wanted.shape)
        rounding = 2 * ROUNDING[BF16] if got.dtype == BF16 else 0
        np.testing.assert_allclose(
            wide(got), wanted, rounding + 2e-6, (rounding / 2 + 2e-6) * abs(wanted).max()
        )


every_float = pytest.mark.parametrize("dtype", FLOATS, ids=str)


@every_float
def test_linear(dtype):
    x, w, b = sample((37, 70), dtype), sample((45, 70), dtype, 1), sample(45, dtype, 2)
    check(tw.nn.linear, in_onnxruntime("Gemm", x, w, b, transB=1), x, w, b)


@every_float
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_softmax_of_large_and_hidden_scores(dtype, axis):
    x = (sample((3, 37, 101), F32) * 5 + 1000).astype(dtype)
    x[1, 2, 3] = -np.inf
    check(lambda x: tw.nn.softmax(x, axis), in_onnxruntime("Softmax", x, axis=axis), x)


@every_float
@pytest.mark.parametrize("axes", [1, 2])
def test_norms(dtype, axes):
    x = sample((5, 7, 96), dtype)
    w, b = sample(x.shape[-axes:], dtype, 1), sample(x.shape[-axes:], dtype, 2)
    check(
        lambda x, w, b: tw.nn.layer_norm(x, w.shape, w, b),
        in_onnxruntime("LayerNormalization", x, w, b, axis=-axes),
        x,
        w,
        b,
    )
    check(
        lambda x, w: tw.nn.rms_norm(x, w.shape, w, 1e-5),
        in_onnxruntime("RMSNormalization", x, w, axis=-axes),
        x,
        w,
    )


def test_a_norm_is_right_far_from_zero():
    x = sample((4, 384), F32) + 1000
    exact = (wide(x) - wide(x).mean(1, keepdims=True)) / np.sqrt(wide(x).var(1, keepdims=True) + 1e-5)
    np.testing.assert_allclose(tw.jit(lambda x: tw.nn.layer_norm(x, 384))(x), exact, atol=3e-4)


@every_float
@pytest.mark.parametrize(
    ("heads", "queries", "keys", "depth", "width", "masking"),
    [
        ((4, 4), 64, 64, 32, 32, "causal"),
        ((2, 2), 37, 101, 40, 24, "bool"),
        ((6, 2), 1, 50, 64, 64, "added"),
        ((1, 1), 5, 3, 3, 7, None),
        ((1, 1), 20, 70, 300, 300, None),
    ],
)
def test_attention(dtype, heads, queries, keys, depth, width, masking):
    q, k, v = (
        sample((2, heads[0], queries, depth), dtype),
        sample((2, heads[1], keys, depth), dtype, 1),
        sample((2, heads[1], keys, width), dtype, 2),
    )
    inputs = [q, k, v] + {
        "bool": [sample((queries, keys), bool)],
        "added": [sample((2, heads[0], queries, keys), dtype)],
    }.get(masking, [])
    is_causal = masking == "causal"
    wanted = in_onnxruntime("Attention", *inputs, is_causal=int(is_causal))
    check(
        lambda *given: tw.nn.scaled_dot_product_attention(*given, is_causal=is_causal, enable_gqa=True),
        wanted,
        *inputs,
        device="npu2" if queries == 37 else "npu1",
    )


def test_a_query_with_nothing_to_attend_to_gives_zeros():
    x, mask = sample((8, 16), F32), np.tri(8, k=-1, dtype=bool)
    got = tw.jit(tw.nn.scaled_dot_product_attention)(x, x, x, mask)
    assert not got[0].any()
    np.testing.assert_allclose(got[1], x[0], 1e-6)


@every_float
@pytest.mark.parametrize("is_causal", [False, True])
def test_attention_never_stores_its_scores(dtype, is_causal):
    x = sample((1024, 16), dtype)
    design = tw.jit(lambda x: tw.nn.scaled_dot_product_attention(x, x, x, is_causal=is_causal)).compile(x)
    assert design.report()["host_bytes"]["written"] < 1024 * 1024 * dtype.itemsize / 3


CONVOLUTIONS = [
    ((1, 16, 14, 14), (32, 16, 3, 3), {"padding": 1}),
    ((2, 3, 23, 31), (8, 3, 7, 7), {"stride": 2, "padding": 3}),
    ((1, 8, 17, 12), (12, 2, 3, 2), {"groups": 4, "dilation": (2, 1), "stride": (1, 3), "padding": (0, 2)}),
    ((1, 6, 9, 9), (6, 1, 3, 3), {"groups": 6, "padding": 1}),
    ((1, 64, 7, 7), (10, 64, 1, 1), {"stride": 2}),
]


def in_onnx_terms(stride=1, padding=0, dilation=1, groups=1):
    strides, pads, dilations = (np.broadcast_to(each, 2).tolist() for each in (stride, padding, dilation))
    return {"strides": strides, "pads": pads * 2, "dilations": dilations} | (
        {"group": groups} if groups > 1 else {}
    )


@every_float
@pytest.mark.parametrize(("shape", "filters", "options"), CONVOLUTIONS)
def test_conv2d(dtype, shape, filters, options):
    x, w, b = sample(shape, dtype), sample(filters, dtype, 1), sample(filters[0], dtype, 2)
    check(
        lambda x, w: tw.nn.conv2d(x, w, b, **options),
        in_onnxruntime("Conv", x, w, b, **in_onnx_terms(**options)),
        x,
        w,
    )


@pytest.mark.parametrize(("shape", "filters", "options"), CONVOLUTIONS)
def test_conv2d_of_integers_is_exact(shape, filters, options):
    x, w = sample(shape, np.uint8), sample(filters, np.int8, 1)
    got = tw.jit(lambda x: tw.nn.conv2d(x, w, dtype=np.int32, **options))(x)
    np.testing.assert_array_equal(
        got, in_onnxruntime("Conv", x, w, **in_onnx_terms(**options)).astype(np.int32), strict=True
    )


def test_same_padding_of_one_picture():
    x, w = sample((3, 10, 11), F32), sample((4, 3, 2, 4), F32, 1)
    check(
        lambda x: tw.nn.conv2d(x, w, padding="same"),
        in_onnxruntime("Conv", x[None], w, auto_pad="SAME_UPPER")[0],
        x,
    )


@every_float
@pytest.mark.parametrize("ceil_mode", [False, True])
@pytest.mark.parametrize(("size", "stride", "padding"), [(2, 2, 0), (3, 2, 1), (2, 3, 1)])
def test_pools(dtype, size, stride, padding, ceil_mode):
    x = sample((2, 5, 12, 15), dtype)
    terms = in_onnx_terms(stride, padding) | {"kernel_shape": [size, size], "ceil_mode": int(ceil_mode)}
    check(
        lambda x: tw.nn.max_pool2d(x, size, stride, padding, ceil_mode=ceil_mode),
        in_onnxruntime("MaxPool", x, **terms),
        x,
    )
    for counts in (False, True):
        wanted = in_onnxruntime("AveragePool", x, count_include_pad=int(counts), **terms)
        check(
            lambda x, counts=counts: tw.nn.avg_pool2d(x, size, stride, padding, ceil_mode, counts), wanted, x
        )


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32])
def test_max_pool_of_integers(dtype):
    assert_same(lambda x: tw.nn.max_pool2d(x, 3, 2, 1, dilation=2), sample((1, 8, 13, 13), dtype))
