"""Reductions, products and transforms against NumPy."""

import numpy as np
import pytest
from operator_checks import (
    BF16,
    F32,
    FLOATS,
    INTEGERS,
    ROUNDING,
    TYPES,
    assert_same,
    assert_within,
    sample,
    wide,
)

import tilewright as tw

U = ROUNDING[F32]


@pytest.mark.parametrize("dtype", [np.dtype(bool), *INTEGERS], ids=str)
def test_integer_sums_are_exact(dtype):
    assert_same(
        lambda x: [x.sum(), x.sum(0), x.sum(-1, keepdims=True), x.sum(dtype=np.int16)],
        sample((257, 131), dtype),
    )


def test_a_sum_larger_than_every_memory():
    assert_same(
        lambda x: [x.sum(), x.max(), x.argmax()],
        np.full(3_000_017, 2**31 - 1, np.int32) - sample(3_000_017, np.uint8),
    )


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_extremes_and_their_first_positions(dtype):
    x = sample((5, 67, 9), dtype)
    if dtype in FLOATS:
        x[0, 3, 4], x[0, 9, 4], x[1, 1], x[2, 2], x[3] = np.nan, np.nan, -np.inf, np.inf, 0
        x[3, 0] = -0.0
    functions = [np.max, np.min, np.argmax, np.argmin, np.any, np.all]
    assert_same(lambda x: [f(x, axis) for f in functions for axis in (None, 1, -1)], x)


def test_empty_axes():
    x = np.zeros((3, 0), F32)
    assert_same(
        lambda x: [
            x.sum(1),
            x.sum(0),
            x.max(0),
            x @ x.T,
            x + 1,
            x.all(1),
            np.concatenate([x, x.sum(1)[:, None]], 1),
        ],
        x,
    )
    with pytest.raises(ValueError, match="size 0 has no extreme"):
        tw.jit(lambda x: x.max(1))(x)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(
    ("shape", "axis"), [((100_003,), None), ((301, 127), 0), ((301, 127), 1), ((7, 50, 11), (0, 2))]
)
def test_floats_are_summed_in_float32(dtype, shape, axis):
    x = (sample(shape, F32) + 30).astype(dtype)
    results = tw.jit(lambda x: [x.sum(axis), x.mean(axis), x.var(axis), x.std(axis, ddof=1)])(x)
    exact = wide(x)
    for got, want in zip(
        results, [exact.sum(axis), exact.mean(axis), exact.var(axis), exact.std(axis, ddof=1)], strict=True
    ):
        assert got.dtype == dtype
        assert_within(np.asarray(got), np.asarray(want), (16 * U + 2 * ROUNDING[dtype]) * want)


SHAPES = [
    ((64, 64), (64, 64)),
    ((67, 101), (101, 37)),
    ((1, 384), (384, 100)),
    ((131,), (131, 9)),
    ((40, 9), (9,)),
    ((33,), (33,)),
    ((3, 2, 17, 40), (2, 40, 24)),
    ((5, 1), (1, 7)),
]


@pytest.mark.parametrize("device", ["npu1", "npu2"])
@pytest.mark.parametrize(("left", "right"), SHAPES)
def test_integer_products_are_exact(left, right, device):
    def products(a, b):
        pairs = [
            (np.int8, np.int8),
            (np.uint8, np.int8),
            (np.uint8, np.uint8),
            (np.int16, np.uint8),
            (np.uint16, np.int16),
            (np.int32, np.int8),
        ]
        widened = [np.matmul(a.astype(s), b.astype(t), dtype=np.int32) for s, t in pairs]
        return [*widened, a @ b, (a > 0) @ (b > 30000), a.astype(np.int64) @ b]

    assert_same(products, sample(left, np.int16), sample(right, np.int16, 1), device=device)


@pytest.mark.parametrize("types", [(F32, F32), (BF16, BF16), (F32, BF16)], ids=str)
@pytest.mark.parametrize(("left", "right"), SHAPES)
def test_float_products_keep_their_bound(left, right, types):
    a, b = sample(left, types[0]), sample(right, types[1], 1)
    got = np.asarray(tw.jit(np.matmul)(a, b))
    assert got.dtype == (a @ b).dtype
    assert_within(got, wide(a) @ wide(b), 16 * U * (abs(wide(a)) @ abs(wide(b))))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_infinities_and_nan_go_through_products(dtype):
    a, b = sample((16, 50), dtype), sample((50, 16), dtype, 1)
    a[1, 20], a[2, 30], b[20, :4], b[7, 9], a[3, 7] = np.inf, np.nan, [0, 1, -2, 1e-20], -np.inf, 4
    with np.errstate(all="ignore"):
        assert_within(tw.jit(np.matmul)(a, b), (wide(a)[:, :, None] * wide(b)).sum(1), 1e-4)


def test_a_product_larger_than_the_memory_tiles():
    a, b = sample((1100, 2048), np.int8), sample((2048, 300), np.int8, 1)
    np.testing.assert_array_equal(
        tw.jit(lambda a, b: np.matmul(a, b, dtype=np.int32))(a, b), a.astype(float) @ b
    )


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(("length", "taps"), [(1000, 31), (5, 12), (257, 4), (9, 1)])
def test_convolve(mode, length, taps):
    def whole(x):
        return (x >> 9).astype(F32)

    assert_same(
        lambda a, v: [np.convolve(a, v, mode), np.convolve(whole(a), whole(v), mode)],
        sample(length, np.int16),
        sample(taps, np.int16, 1),
    )


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((9, 400), {}),
        ((257,), {}),
        ((1,), {}),
        ((3, 100), {"n": 128}),
        ((50, 6), {"axis": 0, "norm": "ortho", "n": 37}),
        ((2, 6000), {}),
        ((16384,), {}),
    ],
)
def test_rfft(shape, options):
    x = sample(shape, F32)
    spectrum, size, real = tw.jit(
        lambda x: [y := np.fft.rfft(x, **options), abs(y), (y * y.conj()).real[..., ::2]]
    )(x)
    exact = np.fft.rfft(wide(x), **options)
    assert (spectrum.dtype, spectrum.shape) == (np.complex64, exact.shape)
    assert abs(spectrum - exact).max() <= 16 * U * abs(x).sum(options.get("axis", -1)).max()
    np.testing.assert_allclose(size, abs(spectrum), 1e-6)
    np.testing.assert_allclose(real, abs(spectrum[..., ::2]) ** 2, 1e-6)


@pytest.mark.parametrize("count", [0, 10_007, 100_003])
def test_bincount(count):
    x = sample(count, np.uint8)
    assert_same(lambda x: [np.bincount(x[:999], minlength=5000), np.bincount(x & 0, minlength=1)], x)
    assert_same(
        lambda x: [np.bincount(x, minlength=256), np.bincount(x.astype(np.int64) & 7, minlength=11)], x
    )


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.int64])
def test_indices_from_anywhere(dtype):
    rows, lut = sample((100, 33), BF16), sample(100, np.uint8)
    ids = np.random.default_rng(0).integers(0 if dtype == np.uint16 else -100, 100, (3, 7)).astype(dtype)

    def gathers(rows, lut, ids):
        given = [
            rows[ids],
            lut[ids],
            lut[ids[0]],
            rows.T[:, ids],
            rows[None][0, ids[1]],
            rows.T[..., ids],
            rows[..., ids[0], 3],
        ]
        return [
            *given,
            rows[ids + 0],
            rows[ids.argmax(), 2:],
            lut[ids + 0],
            rows[[3, -1, 3]],
            np.take(rows, ids),
            np.take(lut[:9], ids, mode="clip"),
            tw.nn.embedding(ids, rows),
        ]

    assert_same(gathers, rows, lut, ids)
