"""Complex lanes, FFTs, sparse products, iterators and the approximate functions, against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from frontend_kernels import app_of

import tilewright as tw

RANDOM = np.random.default_rng(14)
DEVICES = ["npu1", "npu2"]


def run(body, parameters, inputs, output, device="npu1", **options):
    """One firing of a kernel whose last parameter is the output `y`."""
    kernel = tw.Kernel(
        f'#include <aie_api/utils.hpp>\nextern "C" void k({parameters}) {{ {body} }}',
        outputs={"y": output},
        **options,
    )
    return app_of(lambda *arrays: kernel(*arrays)).run(*inputs, device=device)


def as_complex(pairs):
    return pairs[..., 0] + 1j * pairs[..., 1]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize("radices", [(2, 2, 2, 2, 2, 2), (4, 4, 4), (3, 4, 4, 4), (5, 4, 4, 4)])
def test_fft_stages_make_a_fourier_transform(device, inverse, radices):
    n = int(np.prod(radices))
    stages, tables, done = [], [], 1
    for number, radix in enumerate(radices):
        powers = [2, 1, 3] if radix == 4 else range(1, radix)
        names = [f"tw + {128 * (len(tables) + i)}" for i in range(radix - 1)]
        for power in powers:
            table = np.zeros((128, 2), np.int16)
            roots = np.exp(-2j * np.pi * power * np.arange(done) / (done * radix)) * 32768
            table[:done] = np.clip(np.round(np.stack([roots.real, roots.imag], -1)), -32768, 32767)
            tables.append(table)
        done *= radix
        source = "(const cint32*)x" if number == 0 else f"scratch[{(number - 1) % 2}]"
        target = "(cint32*)y" if number == len(radices) - 1 else f"scratch[{number % 2}]"
        stages.append(
            f"aie::fft_dit_r{radix}_stage<{n // done}>({source}, {', '.join(names)}, "
            f"{n}, 15, 15, {int(inverse)}, {target});"
        )
    body = f"""alignas(64) static cint32 scratch[2][{n}];
               const auto* tw = (const cint16*)tables;
               aie::set_rounding(aie::rounding_mode::conv_even);
               {" ".join(stages)}"""
    x = RANDOM.integers(-1000, 1000, (n, 2), np.int32)
    y = run(body, "int32_t* x, int16_t* tables, int32_t* y", [x, np.array(tables)], "x", device)
    expected = np.fft.ifft(as_complex(x)) * n if inverse else np.fft.fft(as_complex(x))
    # Twiddles have 15 bits, and each stage rounds.
    np.testing.assert_allclose(as_complex(y), expected, atol=n / 8)


@pytest.mark.parametrize("device", DEVICES)
def test_complex_lanes_multiply_and_add(device):
    body = """const auto u = aie::load_v<16>((const cint16*)a), v = aie::load_v<16>((const cint16*)b);
              const auto sum = aie::mac(aie::mul(u, v), aie::op_conj(u), aie::add(u, v));
              aie::store_v((cint32*)y, sum.to_vector<cint32>());
              aie::store_v(y + 32, aie::abs_square<int32>(u));
              aie::store_v((cint32*)y + 24, aie::conj(v).unpack().extract<8>(0));"""
    a, b = RANDOM.integers(-9000, 9000, (2, 16, 2), np.int16)
    y = run(body, "int16_t* a, int16_t* b, int32_t* y", [a, b], ((32, 2), np.int32), device)
    u, v = as_complex(a), as_complex(b)
    np.testing.assert_array_equal(as_complex(y[:16]), u * v + u.conj() * (u + v))
    np.testing.assert_array_equal(y[16:24].ravel(), (u * u.conj()).real)
    np.testing.assert_array_equal(as_complex(y[24:]), v[:8].conj())


@pytest.mark.parametrize("device", DEVICES)
def test_a_sparse_factor_is_read_from_masks_and_packed_bytes(device):
    a = RANDOM.integers(-128, 128, (4, 16), np.int8)
    # Column by column, with at most two of each four values.
    columns = RANDOM.integers(1, 128, (32, 4), np.int8) * (
        RANDOM.random((32, 4)).argsort() < RANDOM.integers(0, 3, (32, 1))
    )
    packed = b""
    for chunk in columns.reshape(2, 64):
        values = chunk[chunk != 0].tobytes()
        packed += np.packbits(chunk != 0, bitorder="little").tobytes() + values + bytes(-len(values) % 4)
    body = """aie::sparse_vector_input_buffer_stream<int8, 128> stream(b);
              aie::mmul<4, 16, 8, int8, int8> product;
              product.mul(aie::load_v<64>(a), stream.pop());
              aie::store_v(y, product.to_vector<int32>());"""
    b = np.frombuffer(packed.ljust(128, b"\0"), np.int8)
    y = run(body, "int8_t* a, int8_t* b, int32_t* y", [a, b], ((4, 8), np.int32), device)
    np.testing.assert_array_equal(y, a.astype(int) @ columns.reshape(8, 16).T)


X = np.arange(256, dtype=np.int32)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "auto it = aie::begin_circular(x + 3, 5); for (int i = 0; i < 64; ++i) y[i] = *it++;",
            np.resize(X[3:8], 64),
        ),
        (
            "auto it = aie::begin_vector_random_circular<16, 48>(x); it -= 1;"
            "for (int i = 0; i < 4; ++i) aie::store_v(y + 16 * i, it[2 * i]);",
            X.reshape(-1, 16)[[2, 1, 0, 2]],
        ),
        (
            "auto it = aie::begin_pattern<2>(x, 1, 4); for (int i = 0; i < 64; ++i) y[i] = *it++;",
            X[np.cumsum([0, *[1, 4] * 32])[:64]],
        ),
        (
            "auto from = aie::begin_unaligned_vector<16>(x + 3); auto to = aie::begin_vector<16>(y);"
            "for (int i = 0; i < 4; ++i) *to++ = *from++;",
            X[3:67],
        ),
        (
            "auto shape = aie::make_tensor_descriptor<int32, 8>(aie::tensor_dim(2u, 1), "
            "aie::tensor_dim(2u, 16), aie::tensor_dim(2u, 4));"
            "auto in = aie::make_tensor_buffer_stream(x, shape);"
            "aie::vector_output_buffer_stream<int32, 8> out(y); for (int i = 0; i < 8; ++i) out << in.pop();",
            X.reshape(-1, 8)[[0, 4, 16, 20, 1, 5, 17, 21]],
        ),
        (
            "aie::unroll_for<int, 63, -1, -1>([&](auto i) { constexpr int at = i; y[63 - at] = x[at]; });",
            X[63::-1],
        ),
        (
            "aie::unroll_times_2d<8, 8>([&](auto r, auto c) { y[8 * r + c] = x[8 * c + r]; });",
            X[:64].reshape(8, 8).T,
        ),
        (
            "int n = 0; aie::pipelined_loop<8, aie::LoopOptions{.peel_front = 2, .peel_back = 1}>(64, "
            "[&](auto i) { y[n++] = x[i] + (i.in_loop() ? 0 : 1000); });",
            X[:64] + 1000 * np.isin(X[:64], [0, 1, 63]),
        ),
    ],
    ids=["circular", "random", "pattern", "unaligned", "tensor", "unroll", "unroll_2d", "pipelined"],
)
def test_iterators_and_loops_visit_what_they_say(body, expected):
    np.testing.assert_array_equal(
        run(body, "int32_t* x, int32_t* y", [X], ((64,), np.int32)), np.ravel(expected)
    )


def test_each_channel_is_filtered_by_its_own_taps():
    taps, data = RANDOM.integers(-128, 128, (4, 8), np.int8), RANDOM.integers(-128, 128, (8, 8), np.int8)
    body = """const auto sums = aie::sliding_mul_ch<4, 8, 4>(aie::load_v<32>(a), 0, aie::load_v<64>(b), 1);
              aie::store_v(y, sums.to_vector<int32>());"""
    y = run(body, "int8_t* a, int8_t* b, int32_t* y", [taps, data], ((4, 8), np.int32))
    expected = [
        np.correlate(data[1:, channel].astype(int), taps[:, channel].astype(int)) for channel in range(8)
    ]
    np.testing.assert_array_equal(y, np.transpose(expected))


def approximated(function, x):
    body = f"""for (int i = 0; i < {x.size}; i += 16)
                 aie::store_v(y + i, aie::{function}<bfloat16>(aie::load_v<16>(x + i)));"""
    with pytest.warns(tw.TilewrightWarning, match="the NPU approximates it"):
        return run(body, "float* x, bfloat16* y", [x], (x.shape, ml_dtypes.bfloat16), "npu2").astype(
            np.float64
        )


def test_exp2_is_a_straight_line_between_powers_of_two():
    x = np.arange(-16, 16, 1 / 8, dtype=np.float32)
    np.testing.assert_array_equal(approximated("exp2", x), 2 ** np.floor(x) * (1 + x % 1))


def test_tanh_is_x_up_to_a_half_and_one_from_three():
    x = np.arange(-4, 4, 1 / 64, dtype=np.float32)
    y = approximated("tanh", x)
    np.testing.assert_array_equal(y[abs(x) <= 0.5], x[abs(x) <= 0.5])
    np.testing.assert_array_equal(y[abs(x) >= 3], np.sign(x[abs(x) >= 3]))
    np.testing.assert_allclose(y, np.tanh(x), atol=0.04)
    assert (np.diff(y) >= 0).all()


def test_the_table_intrinsic_reads_what_parallel_lookup_does():
    entries = RANDOM.integers(-30000, 30000, 64, np.int16)
    table = np.repeat(entries.reshape(-1, 1, 8), 2, axis=1)
    indices = RANDOM.integers(0, 64, 16, np.int32)
    body = """v32int16 low, high;
              load_lut_2x_int8(table, table, aie::upshift(aie::load_v<16>(at), 2).to_native(), low, high);
              for (int i = 0; i < 8; ++i) y[i] = low[4 * i], y[8 + i] = high[4 * i];"""
    y = run(body, "int16_t* table, int32_t* at, int16_t* y", [table, indices], ((16,), np.int16))
    np.testing.assert_array_equal(y, entries[indices])
