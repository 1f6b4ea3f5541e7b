"""What each kind of instruction computes, against NumPy; and when its result lands."""

import ml_dtypes
import numpy as np
import pytest

import tilewright as tw

rng = np.random.default_rng(1)
STORE = " | ".join(f"st r{n}, [p1], #4" for n in (2, 3))


def noise(dtype, size=64):
    return rng.integers(0, 256, size, np.uint8).view(dtype)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("add r2, r0, r1 | adc r3, r1, r1", [-93, 14]),
        ("add r2, r0, r0 | adc r3, r1, r1", [-200, 15]),
        ("sub r2, r1, r0 | sbc r3, r1, r1", [107, -1]),
        ("mul r2, r0, r1 | xor r3, r0, r1", [-700, -100 ^ 7]),
        ("lt r2, r0, r1 | ltu r3, r0, r1", [1, 0]),
        ("mov r4, #-2 | ashl r2, r0, r4 | lshl r3, r0, r4", [-25, (2**32 - 100) >> 2]),
        ("clz r2, r1 | clb r3, r0", [29, 25]),
        ("extend.u8 r2, r0 | abs r3, r0", [156, 100]),
        ("mov r27, #1 | sel.nez r2, r0, r1, r27 | sel.eqz r3, r0, r1, r27", [-100, 7]),
        ("mov r31, #100 | " + "divs r3, r31, r3, r1 | " * 32 + "mov r2, r31", [14, 2]),
        ("mov p2, r0 | mov r2, p2 | st.s8 r0, [p0, #1] | lda.s16 r3, [p0, #0]", [2**20 - 100, -100 << 8]),
    ],
)
def test_scalars(emulate, body, expected):
    assert emulate(f"mov r0, #-100 | mov r1, #7 | {body} | {STORE}")[:2].tolist() == expected


@pytest.mark.parametrize(
    ("writer", "reader", "distance"),
    [
        ("mul r2, r1, r1", "mov r3, r2", 2),
        ("lda r2, [p0, #0]", "mov r3, r2", 7),
        ("vbcst.32 x0, r1", "vextract.s32 r3, x0, r16", 1),  # on the move bypass
        ("vbcst.32 x0, r1", "vst wl0, [p1, #0]", 2),
        ("vmul cm0, x1, x1, r4", "vst amll0, [p1, #0]", 5),
        ("vmul cm0, x1, x1, r4", "vadd cm1, cm0, cm0, r4 | " + "nop | " * 5 + "vst amll1, [p1, #0]", 2),
    ],
)
def test_a_reader_that_comes_too_soon_sees_the_old_value(emulate, writer, reader, distance):
    def result(bundles):
        wait, end = "nop | " * 8, "" if "vst" in reader else "st r3, [p1, #0]"
        start = f"mov r1, #3 | mov r4, #8 | vbcst.8 x1, r1 | {wait}"
        pair = f"{writer} | {'nop | ' * (bundles - 1)} {reader}"
        return emulate(f"{start} {pair} | {wait} {end}", np.int32([5]), spaced=False)[0]

    assert result(distance) != 0
    assert distance == 1 or result(distance - 1) == 0


def test_delay_slots_calls_and_loops(emulate):
    count = "add r2, r2, #1 | "
    calls = f"jl #far | {count * 6} j #on | {'nop | ' * 5} far: ret lr | {count * 5}"
    loop = (
        "on: movxm ls, #first | movxm le, #last | mov lc, #9 | first: add r3, r3, #1 | last: add r3, r3, #10"
    )
    assert emulate(f"{calls} {loop} | {STORE}", spaced=False)[:2].tolist() == [11, 99]


def test_walks_of_three_dimensions(emulate):
    # Each dimension's jump comes after its steps, so these transpose the last two axes of (2, 2, 2).
    setup = "mov dn0, #1 | mov dj0, #8 | mov dn4, #1 | mov dj4, #-4 | mov m0, #4"
    x = np.arange(8, dtype=np.int32)
    result = emulate(setup + " | lda.3d r2, [p0], d0 | st r2, [p1], #4" * 8, x)
    np.testing.assert_array_equal(result[:8], x.reshape(2, 2, 2).transpose(0, 2, 1).ravel())


@pytest.mark.parametrize("bits", [8, 16, 32])
@pytest.mark.parametrize(
    ("body", "kind", "compute"),
    [
        ("vadd.{n} x2, x0, x1", "i", np.add),
        ("vmax_lt.s{n} x2, {c}, x0, x1", "i", np.maximum),
        ("vmin_ge.d{n} x2, {c}, x0, x1", "u", np.minimum),
        ("mov crVaddSign, #1 | vmin_ge.d{n} x2, {c}, x0, x1", "i", np.minimum),
        ("vlt.s{n} {c}, x0, x1 | vsel.{n} x2, x0, x1, {c}", "i", np.maximum),
        (
            "vge.d{n} {c}, x0, x1 | vaddsub.{n} x2, x0, x1, {c}",
            "u",
            lambda a, b: np.where(a >= b, a - b, a + b),
        ),
        ("vmaxdiff_lt.d{n} x2, {c}, x0, x1", "u", lambda a, b: np.maximum(a, b) - b),
        ("vabs_gtz.s{n} x2, {c}, x1", "i", lambda a, b: abs(b)),
        ("vneg_gtz{n} x2, {c}, x1", "i", lambda a, b: -b),
        ("vextbcst.{n} x2, x0, #5", "i", lambda a, b: np.full_like(a, a[5])),
        ("vextract.s{n} r2, x1, r16 | vpush.lo.{n} x2, r2, x0", "i", lambda a, b: np.r_[b[0], a[:-1]]),
        ("vextract.s{n} r2, x1, r16 | vpush.hi.{n} x2, x0, r2", "i", lambda a, b: np.r_[a[1:], b[0]]),
        ("mov r2, #12 | vshift x2, x0, x1, r2", "i", lambda a, b: np.r_[a, b][12 // a.itemsize :][: a.size]),
    ],
)
def test_lanes(emulate, body, kind, compute, bits):
    a, b = (noise(f"{kind}{bits // 8}") for _ in range(2))
    text = body.format(n=bits, c="r17:r16" if bits == 8 else "r16")
    np.testing.assert_array_equal(emulate.vectors(text, a, b, a.dtype), compute(a, b))


@pytest.mark.parametrize(
    ("mode", "size", "shape"),
    [(0, 1, (64, 2)), (7, 8, (8, 2)), (19, 2, (2, 32)), (24, 2, (16, 4)), (33, 4, (4, 8))],
)
def test_shuffles_transpose(emulate, mode, size, shape):
    a, b = noise(f"u{size}"), noise(f"u{size}")
    result = emulate.vectors(f"mov r0, #{mode} | vshuffle x2, x0, x1, r0", a, b, a.dtype)
    np.testing.assert_array_equal(result, np.r_[a, b].reshape(shape).T.reshape(2, -1)[mode % 2])


def test_an_aligned_shift_swaps_halves_as_the_aie_api_uses_it(emulate):
    x = noise(np.uint16)
    result = emulate.vectors("mov s0, #3 | mov r0, #48 | vshift.align x2, x0, s0, x0, r0", x, x, np.uint16)
    np.testing.assert_array_equal(result[:16], np.roll(x[:16], 8))


ROUNDINGS = {
    0: np.floor,
    1: np.ceil,
    2: np.trunc,
    3: lambda x: np.sign(x) * np.ceil(abs(x)),
    8: lambda x: np.ceil(x - 0.5),
    9: lambda x: np.floor(x + 0.5),
    10: lambda x: np.sign(x) * np.ceil(abs(x) - 0.5),
    11: lambda x: np.sign(x) * np.floor(abs(x) + 0.5),
    12: np.rint,
    13: lambda x: np.rint(x + 1) - 1,
}


@pytest.mark.parametrize("mode", ROUNDINGS)
@pytest.mark.parametrize(("saturation", "least"), [(0, None), (1, -128), (3, -127)])
def test_shift_round_saturate(emulate, mode, saturation, least):
    x = rng.integers(-700, 700, 32).astype(np.int16)
    modes = f"mov crRnd, #{mode} | mov crSat, #{saturation} | mov s0, #1 | mov s1, #3"
    result = emulate.vectors(f"{modes} | vups.s32.s16 cm0, x0, s0 | vsrs.s8.s32 wl2, cm0, s1", x, x, np.int8)
    rounded = ROUNDINGS[mode](x / 4).astype(int)
    np.testing.assert_array_equal(
        result[:32], (rounded.clip(least, 127) if least else rounded).astype(np.int8)
    )


def matrices(m, k, n):
    return lambda a, b: a[: m * k].reshape(m, k) @ b[: k * n].reshape(k, n)


@pytest.mark.parametrize(
    ("accumulators", "widths", "variant", "types", "compute"),
    [
        (0, 1, 0, "i1 u1", matrices(4, 8, 8)),
        (0, 1, 1, "u1 i1", lambda a, b: (a * b).reshape(2, 32).sum(0)),
        (0, 1, 4, "u1 i1", lambda a, b: np.correlate(a, b[:8])[:32]),
        (0, 2, 0, "i2 i1", matrices(4, 4, 8)),
        (0, 3, 0, "i2 i2", matrices(4, 2, 8)),
        (0, 3, 1, "u2 u2", np.multiply),
        (1, 0, 0, "i4 i2", matrices(4, 2, 4)),
        (1, 2, 0, "i2 i1", matrices(2, 8, 8)),
        (1, 2, 1, "i2 u1", matrices(4, 8, 4)),
        (1, 3, 0, "i2 i2", matrices(2, 4, 8)),
        (1, 3, 1, "u2 i2", matrices(4, 4, 4)),
        (1, 3, 3, "i2 i2", lambda a, b: np.correlate(a, b[:4])[:16]),
    ],
)
def test_integer_products(emulate, accumulators, widths, variant, types, compute):
    a, b = map(noise, types.split())
    word = (
        accumulators << 1
        | widths << 3
        | variant << 5
        | (b.dtype.kind == "i") << 8
        | (a.dtype.kind == "i") << 9
    )
    dtype = np.int64 if accumulators else np.int32
    body = f"movxm r0, #{word} | vnegmul cm0, x0, x1, r0 | vmsc cm1, cm0, x0, x1, r0"
    halves = [emulate.vectors(f"{body} | vmov x2, {half}", a, b, dtype) for half in ("bml1", "bmh1")]
    np.testing.assert_array_equal(
        np.ravel(halves), (-2 * compute(a.astype(int), b.astype(int))).ravel().astype(dtype)
    )


@pytest.mark.parametrize(("negated", "conjugated"), [(0x0A, ""), (0xA0, "a"), (0x50, "b"), (0xFA, "ab")])
@pytest.mark.parametrize(("dtype", "shape"), [(np.int16, 0x9A), (np.int32, 0x22)])
def test_complex_products(emulate, dtype, shape, negated, conjugated):
    a, b = noise(dtype), noise(np.int16)
    x, y = (v[: a.size].astype(float).view(complex) for v in (a, b))
    product = (x.conj() if "a" in conjugated else x) * (y.conj() if "b" in conjugated else y)
    body = f"movxm r0, #{negated << 16 | 0x300 | shape} | vmul cm0, x0, x1, r0"
    halves = [emulate.vectors(f"{body} | vmov x2, {half}", a, b, np.int64) for half in ("bml0", "bmh0")]
    np.testing.assert_array_equal(np.ravel(halves), product.reshape(-1, 8).sum(0).view(float))


@pytest.mark.parametrize(
    ("word", "transpose", "types", "shape"),
    [
        (0x3A8, 35, (np.int8, np.int8, np.int32), (4, 16, 8)),
        (0x3BA, 28, (np.int16, np.int16, np.int64), (2, 8, 8)),
        (0x312, 35, (np.int16, np.int8, np.int64), (2, 16, 8)),
        (0x1C, 29, (ml_dtypes.bfloat16, ml_dtypes.bfloat16, np.float32), (4, 16, 4)),
    ],
)
def test_sparse_products_from_the_format_in_memory(emulate, word, transpose, types, shape):
    """As the AIE API does it: load a matrix column by column, transpose what is kept, and multiply."""
    m, k, n = shape
    a = rng.integers(-100, 100, (m, k))
    b = rng.integers(-9, 10, (n * k // 4, 4)) * rng.permuted(np.tile([0, 0, 1, 1], (n * k // 4, 1)), axis=1)
    data = a.astype(types[0]).tobytes().ljust(128, b"\0")
    for chunk in b.astype(types[1]).view(np.uint8).reshape(2, 64):
        data += np.packbits(chunk != 0, bitorder="little").tobytes() + chunk[chunk != 0].tobytes()
        data += bytes(-len(data) % 4)
    loads = " | ".join(f"vlda {half}, [p0], #32" for half in ("wl4", "wh4", "wl5", "wh5"))
    steps = ("reset.{} [p0]", "fill.{} [p0]", "pop.{} qwl1, [p0]", "pop.{} qwh1, [p0]")
    pops = " | ".join("vldb.sparse." + step.format(8 * np.dtype(types[1]).itemsize) for step in steps)
    pops += f" | mov r1, #{transpose} | vshuffle x1, x1, x1, r1"
    product = "vmul.f bml0, y2, qx1, r0" if types[2] is np.float32 else "vmul cm0, x4, qx1, r0"
    stores = " | ".join(f"vst am{part}0, [p1], #32" for part in ("ll", "lh", "hl", "hh"))
    result = emulate(f"{loads} | {pops} | movxm r0, #{word} | {product} | {stores}", data, types[2])
    np.testing.assert_array_equal(result[: m * n], (a @ b.reshape(n, k).T).ravel())


@pytest.mark.filterwarnings("ignore::tilewright.TilewrightWarning")
def test_float_products_agree_with_the_host_api(emulate):
    host = tw.Kernel(
        """
        #include <aie_api/aie.hpp>
        extern "C" void twice(const bfloat16 *a, const bfloat16 *b, float *out) {
          aie::mmul<4, 8, 4, bfloat16, bfloat16> product;
          product.mul(aie::load_v<32>(a), aie::load_v<32>(b));
          product.mac(aie::load_v<32>(b), aie::load_v<32>(a));
          aie::store_v(out, product.to_vector<float>());
        }""",
        outputs={"out": (16, np.float32)},
    )

    class Twice(tw.AppBuilder):
        def callgraph(self, a, b, out):
            out[:] = host(a, b)

    body = "mov r0, #28 | vmul.f bml0, x0, x1, r0 | vmac.f bml0, bml0, x1, x0, r0 | vmov x2, bml0"
    for spread in (0, 10, 60):
        a, b = (rng.normal(size=(2, 32)) * 2.0 ** rng.integers(-spread, spread + 1, (2, 32))).astype(
            ml_dtypes.bfloat16
        )
        Twice().run(a, b, expected := np.zeros(16, np.float32))
        np.testing.assert_array_equal(emulate.vectors(body, a, b, np.float32), expected)
