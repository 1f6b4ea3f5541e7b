"""The stock numeric kernels against NumPy. Each pair of kernel and type costs a compilation."""

import copy
import pickle

import numpy as np
import pytest
from frontend_kernels import app_of
from ml_dtypes import bfloat16

import tilewright as tw
from tilewright import lib

pytestmark = pytest.mark.filterwarnings("error::tilewright.TilewrightWarning")


def values(dtype, *shape, seed=0):
    """Integers of the whole range, or floats of many sizes."""
    rng = np.random.default_rng([seed, *shape])
    if np.issubdtype(dtype, np.integer):
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return (rng.standard_normal(shape) * 2.0 ** rng.integers(-6, 4, shape)).astype(dtype)


def run_each(cls, cases, **options):
    """The output for each tuple of operands, from one run in which the model is checked too."""
    count = len(cases[0])
    app = app_of(lambda *arrays: [cls(*arrays[i : i + count]) for i in range(0, len(arrays), count)])
    return app.verify(*(operand for case in cases for operand in case), **options)


def assert_same(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(found.astype(np.float64), expected.astype(np.float64))


def chip_sum(total, a, b):
    """total + a @ b in one step: each term is rounded to 24 bits below the largest exponent among them."""

    def unit(x):
        return np.where(x == 0, 0, np.ldexp(0.5, np.frexp(x)[1]))

    a, b, total = (x.astype(np.float64) for x in (a.T[:, :, None], b[:, None, :], total))
    step = np.maximum((unit(a) * unit(b)).max(axis=0), unit(total)) * 2.0**-23
    step[step == 0] = 1
    return ((np.rint(a * b / step).sum(axis=0) + np.rint(total / step)) * step).astype(np.float32)


MATRIX_SIZES = [(8, 16, 16), (24, 48, 32), (16, 128, 48)]


@pytest.mark.parametrize(("dtype", "device"), [(np.int8, "npu2"), (np.int16, "npu1")])
def test_integer_products_wrap_at_32_bits(dtype, device):
    cases = [(values(dtype, m, k), values(dtype, k, n, seed=1)) for m, k, n in MATRIX_SIZES]
    cases.append(
        (np.full((8, 16), np.iinfo(dtype).min, dtype), np.full((16, 16), np.iinfo(dtype).min, dtype))
    )
    for (a, b), found in zip(cases, run_each(lib.MatMul, cases, device=device), strict=True):
        assert_same(found, (a.astype(np.int64) @ b).astype(np.int32))


@pytest.mark.parametrize(("device", "terms"), [("npu1", 8), ("npu2", 1)])
def test_bfloat16_products_follow_the_chips_summation_rule(device, terms):
    cases = [
        (values(bfloat16, m, k), values(bfloat16, k, n, seed=1), values(np.float32, m, n))
        for m, k, n in MATRIX_SIZES
    ]
    for (a, b, total), found in zip(cases, run_each(lib.MatMulAdd, cases, device=device), strict=True):
        rounded_once = (a.astype(np.float64) @ b.astype(np.float64) + total).astype(np.float32)
        for k in range(0, len(b), terms):
            total = chip_sum(total, a[:, k : k + terms], b[k : k + terms])
        assert_same(found, total)
        assert (found != rounded_once).any()


@pytest.mark.parametrize(("dtype", "device"), [(np.int16, "npu2"), (np.float32, "npu1")])
def test_fir_is_a_convolution(dtype, device):
    sizes = [(2, 2), (40, 10), (70, 6), (300, 50)]
    cases = [(values(dtype, samples), values(dtype, taps, seed=1)) for samples, taps in sizes]
    for (x, taps), found in zip(cases, run_each(lib.Fir, cases, device=device), strict=True):
        exact = np.convolve(x.astype(np.float64), taps, "valid")
        if dtype == np.int16:
            assert_same(found, exact.astype(np.int64).astype(np.int32))
        else:
            assert (abs(found - exact) <= 1e-6 * np.convolve(abs(x), abs(taps), "valid")).all()


def test_a_bfloat16_fir_adds_one_tap_at_a_time_and_stays_in_its_buffers():
    x, taps = values(bfloat16, 90), values(bfloat16, 12)
    windows = np.lib.stride_tricks.sliding_window_view(x, len(taps))[:, ::-1]
    total = np.zeros((len(windows), 1), np.float32)
    for tap in range(len(taps)):
        total = chip_sum(total, windows[:, [tap]], taps[[tap], None])
    assert_same(run_each(lib.Fir, [(x, taps)], checks=True)[0], total[:, 0])


@pytest.mark.parametrize(
    ("cls", "function", "dtype", "device"),
    [
        (lib.Add, np.add, np.int16, "npu1"),
        (lib.Add, np.add, bfloat16, "npu2"),
        (lib.Multiply, np.multiply, np.uint8, "npu2"),
        (lib.Multiply, np.multiply, np.int32, "npu1"),
        (lib.Multiply, np.multiply, bfloat16, "npu1"),
    ],
)
def test_sums_and_products_wrap_and_round_as_numpys(cls, function, dtype, device):
    cases = [(values(dtype, *shape), values(dtype, *shape, seed=1)) for shape in [(4,), (8, 64), (3, 5, 28)]]
    for operands, found in zip(cases, run_each(cls, cases, device=device), strict=True):
        assert_same(found, function(*operands))


def test_relu_takes_its_type_from_each_call():
    relu = lib.Relu()
    arrays = values(np.int8, 3, 44), np.float32([-np.inf, -1.5, 0, 1e-40, 2.5, np.inf, np.nan, -np.nan])
    outputs = app_of(lambda a, b: (relu(a), relu(b))).verify(*arrays)
    for x, found in zip(arrays, outputs, strict=True):
        assert_same(found, np.where(x < 0, 0, x))


@pytest.mark.parametrize(
    ("cls", "function", "dtype", "device"),
    [
        (lib.ReduceSum, np.sum, np.int8, "npu1"),
        (lib.ReduceSum, np.sum, bfloat16, "npu2"),
        (lib.ReduceMax, np.max, np.float32, "npu1"),
        (lib.ReduceMin, np.min, np.uint16, "npu2"),
    ],
)
def test_reductions_take_rows_of_any_length(cls, function, dtype, device):
    cases = [(values(dtype, *shape),) for shape in [(4, 1), (1000,), (2, 4, 67), (5, 64)]]
    cases.append((-abs(values(dtype, 4, 9)),))  # padding with zeros would spoil a maximum
    for (x,), found in zip(cases, run_each(cls, cases, device=device), strict=True):
        exact = np.atleast_1d(function(x.astype(np.float64), axis=-1))
        is_integer = np.issubdtype(dtype, np.integer)
        assert (found.dtype, found.shape) == (np.int32 if is_integer else np.float32, exact.shape)
        np.testing.assert_allclose(found, exact, rtol=0, atol=0 if is_integer or function != np.sum else 1e-4)


@pytest.mark.parametrize("dtype", [np.float32, bfloat16])
def test_a_nan_of_either_sign_is_never_passed_over(dtype):
    x = np.tile(np.float32([1, -2, 3, 4]), (6, 10))
    x[0, 0], x[1, 39], x[2, 17], x[3, 5], x[4] = np.nan, -np.nan, -np.nan, np.inf, -np.inf
    kernels = lib.ReduceMax(), lib.ReduceMin(), lib.Relu(), lib.Softmax()
    found = app_of(lambda x: [kernel(x) for kernel in kernels]).run(x.astype(dtype))
    with np.errstate(invalid="ignore"):
        terms = np.exp(x - x.max(axis=1, keepdims=True))
    exact = x.max(axis=1), x.min(axis=1), np.maximum(x, 0), terms / terms.sum(axis=1, keepdims=True)
    for result, expected in zip(found, exact, strict=True):
        np.testing.assert_allclose(result.astype(np.float32), expected, rtol=2e-2, equal_nan=True)


@pytest.mark.parametrize(("dtype", "device", "rtol"), [(np.float32, "npu1", 1e-5), (bfloat16, "npu2", 1e-2)])
def test_softmax(dtype, device, rtol):
    extremes = np.array([[3e38, 3e38, 0, -3e38], [-np.inf, 1, 1, -np.inf], [-500, -501, -560, -800]], dtype)
    cases = [(x,) for x in (extremes, values(dtype, 2, 1), values(dtype, 6, 37), values(dtype, 1024))]
    outputs = run_each(lib.Softmax, cases, device=device)
    for (x,), found in zip(cases, outputs, strict=True):
        exact = x.astype(np.float64) - x.astype(np.float64).max(axis=-1, keepdims=True)
        exact = np.exp(exact - np.logaddexp.reduce(exact, axis=-1, keepdims=True))
        assert found.dtype == dtype
        np.testing.assert_allclose(found.astype(np.float64), exact, rtol=rtol, atol=1e-36)
    assert outputs[0][1].tolist() == [0, 0.5, 0.5, 0]


def test_a_users_kernel_can_include_them_and_keeps_its_modes():
    source = """
    #include "numeric/elementwise.cpp"
    #include "numeric/fir.cpp"
    #include "numeric/matmul.cpp"
    #include "numeric/reduce.cpp"
    #include "numeric/softmax.cpp"

    extern "C" void energy(const int16_t* x, int32_t* out) {
      aie::set_saturation(aie::saturation_mode::saturate);
      alignas(aie::vector_decl_align) int16_t squares[40];
      ::multiply(x, x, squares, 40);
      reduce_sum(squares, out, 1, 40);
      out[1] = aie::get_saturation() == aie::saturation_mode::saturate;
    }
    """
    x = values(np.int16, 40)
    assert tw.Kernel(source, outputs={"out": ((2,), np.int32)})(x).tolist() == [(x * x).sum(), 1]


def zeros(*shape, dtype=np.int8):
    return np.zeros(shape, dtype)


@pytest.mark.parametrize(
    ("cls", "operands", "builtin", "text"),
    [
        (lib.MatMul, [zeros(8, 16), zeros(32, 16)], ValueError, r"multiply \(8, 16\) by \(32, 16\)"),
        (lib.MatMul, [zeros(5, 16), zeros(16, 20)], ValueError, r"zeros to \(8, 16\) and \(16, 32\)"),
        (lib.MatMul, [zeros(8, 16), zeros(16, 16, dtype=np.int16)], TypeError, "int8 and int16"),
        (lib.MatMulAdd, [zeros(8, 16), zeros(16, 16), zeros(8, 16)], ValueError, r"is \(8, 16\) int32"),
        (lib.MatMulAdd, [zeros(8, 16), zeros(16, 16)], TypeError, r"the arrays \(a, b, c\)"),
        (lib.Fir, [zeros(4), zeros(8)], ValueError, "as many samples as taps"),
        (lib.Add, [zeros(2, 4), zeros(4)], ValueError, "does not broadcast"),
        (lib.Add, [zeros(4), 1], TypeError, "type int as 'b'"),
        (lib.Relu, [zeros(4, dtype=float)], TypeError, "(?s)float64.*float32"),
        (lib.ReduceMax, [zeros(4, 0)], ValueError, "one element"),
        (lib.Softmax, [zeros(4)], TypeError, "bfloat16, float32"),
    ],
)
@pytest.mark.parametrize("use", ["__call__", "run"])
def test_wrong_operands_are_refused_at_the_call(cls, operands, builtin, text, use):
    with pytest.raises(builtin, match=text) as caught:
        getattr(app_of(lambda *arrays: cls(*arrays)), use)(*operands)
    assert (caught.value.id, caught.value.diagnostic.file) == ("numeric-operands", __file__)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda k: pickle.loads(pickle.dumps(k))])
def test_they_are_kernels_like_any_other(clone):
    kernel = clone(lib.Relu(name="clip").specialize(np.int16))
    assert (kernel.name, kernel.template_parameters) == ("clip", [])
    assert kernel(np.int16([-3, 4])).tolist() == [0, 4]
    with pytest.raises(TypeError, match="one of: int16$"):
        kernel(zeros(4))


def test_the_estimate_counts_a_products_cycles():
    a = zeros(64, 64, dtype=np.int16)
    estimate = app_of(lambda x, y: lib.MatMul()(x, y)).compile(a, a, device="npu1").report()["estimate"]
    cycles = (estimate["seconds"] - estimate["launch_seconds"]) * estimate["clock_mhz"] * 1e6
    assert 1 < cycles / (64**3 / 64) < 6  # against the peak of 64 products a cycle
