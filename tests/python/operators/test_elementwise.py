"""Element-wise operators against NumPy: integers exactly, and floats within the manual's bounds."""

import math

import numpy as np
import pytest
from operator_checks import (
    BF16,
    F32,
    FLOATS,
    INTEGERS,
    NARROW_INTEGERS,
    ROUNDING,
    TYPES,
    assert_same,
    assert_within,
    sample,
    wide,
)

import tilewright as tw

COMPARISONS = [np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal]
LOGIC = [np.logical_and, np.logical_or, np.logical_xor]
BITWISE = [np.bitwise_and, np.bitwise_or, np.bitwise_xor]
AWKWARD = [
    0.0,
    -0.0,
    1,
    -1,
    0.5,
    2,
    3,
    -3,
    2.5,
    -2.5,
    1e-30,
    -1e-30,
    1.2e-38,
    3.3e38,
    -3.3e38,
    88.7,
    -87.3,
    1e9,
    np.inf,
    -np.inf,
    np.nan,
]


def floats(dtype, seed=0, count=20_000):
    """Of every size, many near 1, and the awkward ones."""
    rng = np.random.default_rng(seed)
    sizes = np.concatenate([rng.uniform(-125, 127, count // 4), rng.uniform(-8, 5, count - count // 4)])
    awkward = np.repeat(AWKWARD, len(AWKWARD)) if seed % 2 else np.tile(AWKWARD, len(AWKWARD))
    return np.concatenate([awkward, 2**sizes * rng.choice([-1, 1], count)]).astype(dtype)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integer_arithmetic_is_exact(dtype):
    binary = [np.add, np.subtract, np.multiply, np.maximum, np.minimum, *BITWISE, *COMPARISONS, *LOGIC]
    unary = [np.negative, np.abs, np.sign, np.invert, np.square, np.logical_not, np.isnan]
    a, b = sample(1001, dtype), sample(1001, dtype, 1)
    assert_same(lambda a, b: [f(a, b) for f in binary] + [f(a) for f in unary], a, b)
    assert_same(
        lambda a: [a << 3, a >> 3, a >> 0, a << 40, a >> 40, a**2, 5 - a, a.clip(3, 100), a > -1000], a
    )


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_long_integers_are_divided_by_numbers(dtype):
    assert_same(
        lambda a: [divmod(a, d)[i] for d in (1, 2, 7, 1365, 2**28 - 1) for i in (0, 1)], sample(301, dtype)
    )


@pytest.mark.parametrize("dtype", NARROW_INTEGERS, ids=str)
def test_division_shifts_and_powers_are_numpys(dtype):
    a, b = sample(1001, dtype), sample(1001, dtype, 1)
    assert_same(lambda a, b: [a // b, a % b, a << b, a >> b, a ** (b & 63), *divmod(a, b)], a, b)
    divisors = [
        d
        for d in (0, 1, 2, 3, 7, 9, 64, 127, -5, 1000, 65535, 2**28 - 1)
        if np.can_cast(np.min_scalar_type(-abs(d) if dtype.kind == "i" else d), dtype)
    ]
    assert_same(lambda a: [a // d for d in divisors] + [a % d for d in divisors], a)


def test_bools():
    functions = [np.add, np.multiply, np.maximum, np.minimum, *BITWISE, *COMPARISONS, *LOGIC]
    assert_same(
        lambda a, b: [f(a, b) for f in functions] + [~a, abs(a), a + 1], sample(37, bool), sample(37, bool, 1)
    )


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_every_conversion(dtype):
    x = sample(303, dtype)
    if dtype in FLOATS:  # within every integer's range
        x = (np.abs(wide(x)) * 25).astype(dtype)
    exact = [to for to in TYPES if dtype.itemsize < 8 or to not in FLOATS]
    assert_same(lambda x: [x.astype(to) for to in exact], x)
    assert_within(
        tw.jit(lambda x: x.astype(F32))(x),
        x.astype(np.float64),
        4 * ROUNDING[F32] * np.abs(x.astype(np.float64)),
    )


def test_floats_become_integers_by_truncation():
    x = np.array([-(2.0**31), -7.9, -0.9, -0.5, 0.5, 1.5, 2.5, 8388607.5, 2.0**31 - 128], F32)
    assert_same(
        lambda x: [x.astype(np.int32), (x * 2**25).astype(np.int64), (abs(x) * 1.99).astype(np.uint32)], x
    )


def test_mixed_types_promote_as_in_numpy():
    def mixed(i8, u8, u32, f, h):
        return [
            i8 + u8,
            i8 * u32,
            u32 > i8,
            f * i8,
            h + f,
            h * 2,
            h * 2.5,
            np.clip(h, -1, 0.5),
            h.clip(min=0),
            np.clip(u8, 3, None),
            f / 3,
            np.where(u8 > 9, i8, u8),
            np.where(f > 0, h, 1),
            i8 + np.int32(1),
            np.add(i8, i8, dtype=np.int16),
        ]

    assert_same(mixed, *(sample(50, dtype) for dtype in (np.int8, np.uint8, np.uint32, F32, BF16)))


@pytest.mark.parametrize("device", ["npu1", "npu2"])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_float_arithmetic_is_correctly_rounded(dtype, device):
    def flushed(array):
        return np.where(np.abs(wide(array)) <= 2.0**-126, 0, wide(array))

    binary = [
        np.add,
        np.subtract,
        np.multiply,
        np.divide,
        np.maximum,
        np.minimum,
        np.copysign,
        np.floor_divide,
        np.remainder,
        *COMPARISONS,
    ]
    unary = [
        np.negative,
        np.abs,
        np.sign,
        np.rint,
        np.floor,
        np.ceil,
        np.trunc,
        np.isnan,
        np.isinf,
        np.isfinite,
    ]

    def all_of_them(a, b):
        return [f(a, b) for f in binary] + [f(a) for f in unary]

    a, b = floats(dtype), floats(dtype, 1)
    with np.errstate(all="ignore"):
        for f, got, want in zip(
            binary + unary, tw.jit(all_of_them, device=device)(a, b), all_of_them(a, b), strict=True
        ):
            # What is left by a tiny divisor may be too small for the cores.
            counts = ~(abs(b) < 1e-30) | (b == 0) | (f not in (np.floor_divide, np.remainder))
            np.testing.assert_array_equal(flushed(got)[counts], flushed(want)[counts], f.__name__)


def erfc(x):
    return np.vectorize(math.erfc)(x)


# The function, its value in float64, and its bound in roundings of float32, given the operand and that value.
BOUNDS = {
    "exp": (np.exp, np.exp, lambda x, y: 6 * abs(y)),
    "log": (np.log, np.log, lambda x, y: 4 * abs(y)),
    "log2": (np.log2, np.log2, lambda x, y: 6 * abs(y)),
    "log10": (np.log10, np.log10, lambda x, y: 6 * abs(y)),
    "sqrt": (np.sqrt, np.sqrt, lambda x, y: 2 * abs(y)),
    "tanh": (np.tanh, np.tanh, lambda x, y: 4 * abs(y)),
    "sin": (np.sin, np.sin, lambda x, y: 4 * np.minimum(abs(x), 1)),
    "cos": (np.cos, np.cos, lambda x, y: 4),
    "sigmoid": (tw.nn.sigmoid, lambda x: 1 / (1 + np.exp(-x)), lambda x, y: 8 * abs(y)),
    "silu": (tw.nn.silu, lambda x: x / (1 + np.exp(-x)), lambda x, y: 8 * abs(y) + 1e-28),
    "gelu": (tw.nn.gelu, lambda x: np.where(x < -99, 0, x * erfc(-x / 2**0.5) / 2), lambda x, y: 8 * abs(x)),
    "gelu by tanh": (
        lambda x: tw.nn.gelu(x, approximate="tanh"),
        lambda x: x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))),
        lambda x, y: 8 * abs(x),
    ),
    "power": (
        lambda x: x**2.75,
        lambda x: x**2.75,
        lambda x, y: (8 + 6 * abs(np.log(abs(y) + 1e-300))) * abs(y),
    ),
}


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", BOUNDS)
def test_functions_keep_their_bounds(name, dtype):
    function, exactly, bound = BOUNDS[name]
    x = floats(dtype)
    got = tw.jit(function)(x)
    with np.errstate(all="ignore"):
        exact = exactly(wide(x))
        last_rounding = ROUNDING[BF16] * abs(exact) if got.dtype == BF16 else 0
        assert_within(got, exact, np.nan_to_num(ROUNDING[F32] * bound(wide(x), exact) + last_rounding))


def test_roots_of_squares_and_other_plain_values_are_exact():
    n = np.arange(4096, dtype=F32)
    assert_same(lambda n: [np.sqrt(n * n), np.exp(n * 0), np.log(n * 0 + 1), np.cos(n * 0), np.sin(n * 0)], n)


def test_powers_and_hypot_of_awkward_values():
    x, y = floats(F32, count=2000), floats(F32, 1, count=2000)
    power, hypot = tw.jit(lambda x, y: (x**y, np.hypot(x, y)))(x, y)
    with np.errstate(all="ignore"):
        exact = wide(x) ** wide(y)
        assert_within(power, exact, np.nan_to_num(ROUNDING[F32] * BOUNDS["power"][2](x, exact)))
        exact = np.hypot(wide(x), wide(y))
        assert_within(hypot, exact, 4 * ROUNDING[F32] * exact)
