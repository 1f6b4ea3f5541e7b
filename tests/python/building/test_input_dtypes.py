"""Data is only ever moved, so a dtype that a kernel or an array would misread is always refused."""

import ml_dtypes
import numpy as np
import pytest
from frontend_kernels import ADD, app_of, copier, noise
from ml_dtypes import bfloat16

import tilewright as tw

pytestmark = pytest.mark.filterwarnings("error")

TWICE = 'extern "C" void twice(const float *x, float *y) { for (int i = 0; i < 4; ++i) y[i] = 2 * x[i]; }'
HALF = 'extern "C" void half(const short *x, short *y) { for (int i = 0; i < 4; ++i) y[i] = x[i] * 0.5; }'
COUNT = 'extern "C" void count(unsigned *y) { for (int i = 0; i < 16; ++i) y[i] = i; }'
WAYS = ["__call__", "run", "verify"]


def modelled(source, compute):
    return tw.Kernel(source, lambda k: setattr(k.bufferports[-1], "array", compute(k.bufferports[0].array)))


def twice():
    return modelled(TWICE, lambda x: 2 * x)


def taking(c_type):
    """A kernel that is never compiled: only its declaration is read."""
    types = "#include <tilewright/scalars.h>\nstruct point4 { int x; };"
    return modelled(f'{types}\nextern "C" void k(const {c_type} *x, int *y) {{}}', lambda x: np.int32([0]))


def ways_to_call(kernel, x):
    return [
        lambda: kernel(x),
        lambda: app_of(lambda x: kernel(x))(x),
        lambda: app_of(lambda x: kernel(x)).to_metadata(x),
        lambda: app_of(lambda: kernel(x)).to_metadata(),
    ]


@pytest.mark.parametrize(
    ("c_type", "taken", "refused"),
    [
        ("float", ["float32"], ["float64", "float16", "uint8", "int32", "complex64"]),
        ("uint8_t", ["uint8", "int8", "bool"], ["int64", "uint16", "float32", ml_dtypes.float8_e5m2]),
        ("int8_t", ["uint8", "int8"], ["int16", ml_dtypes.int4]),
        ("uint32_t", ["uint32", "int32", "uint8"], ["int64", "int16", "int8", "float32"]),
        ("bfloat16", [bfloat16, "uint16"], ["float16", "float32", "int16", "uint8"]),
        ("void", ["float64", "i2,f4,i2"], [ml_dtypes.uint4]),
        ("char", ["float64", "int16"], [ml_dtypes.int4]),
        ("point4", ["int32", "float16"], [ml_dtypes.int4]),
        ("int4", ["uint8", "int8"], [ml_dtypes.int4, "int64", "float32"]),
    ],
)
def test_a_pointer_takes_only_what_it_reads_rightly(c_type, taken, refused):
    kernel = taking(c_type)
    for dtype in taken:
        for call in ways_to_call(kernel, np.zeros(16, dtype)):
            call()
    for dtype in refused:
        for call in ways_to_call(kernel, np.zeros(16, dtype)):
            with pytest.raises(TypeError, match=f"input-dtype.*{np.dtype(dtype).name} for 'x'") as raised:
                call()
            assert raised.value.diagnostic.file == __file__


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("dtype", "id"), [("int32", "input-dtype"), (">f4", "array-dtype")])
def test_a_later_call_is_checked_too(way, dtype, id):
    kernel, other = twice(), np.ones(4, dtype)
    with pytest.raises(TypeError, match=id):
        getattr(app_of(lambda x: (kernel(x), kernel(other))), way)(np.ones(4, np.float32))


def test_a_declared_output_is_checked():
    with pytest.raises(TypeError, match="array-dtype"):
        tw.Kernel(TWICE, outputs={"y": (4, ">f4")})
    for call in ways_to_call(tw.Kernel(TWICE, outputs={"y": (4, "float64")}), np.ones(4, np.float32)):
        with pytest.raises(TypeError, match="output-dtype"):
            call()


def test_the_hint_for_int4_packs_it():
    source = """#include <aie_api/aie.hpp>
    extern "C" void widen(const int4 *x, int8_t *y) { aie::store_v(y, aie::load_v<64>(x).unpack()); }"""
    kernel = tw.Kernel(source, outputs={"y": (64, np.int8)})
    values = np.random.default_rng(0).integers(-8, 8, 64)
    names = {"x": values.astype(ml_dtypes.int4)}
    with pytest.raises(TypeError) as raised:
        kernel(names["x"])
    first, second = raised.value.diagnostic.hint.split(": ", 1)[1].split("; ")
    exec(first, names)
    np.testing.assert_array_equal(kernel(eval(second, names)), values)


@pytest.mark.parametrize("way", WAYS)
def test_a_view_says_that_the_bytes_are_meant(way):
    kernel = twice()

    def callgraph(x, out):
        out[:] = kernel(x.view(np.float32)).view(np.int16)
        return kernel(x.view("float32")).view(np.int32)

    x, out = np.float32([1, 2, 3, 4]), np.zeros(8, np.int16)
    returned = getattr(app_of(callgraph), way)(x.view(np.uint8), out)
    np.testing.assert_array_equal(out, (2 * x).view(np.int16), strict=True)
    np.testing.assert_array_equal(returned, (2 * x).view(np.int32), strict=True)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.view(np.uint8)[1:, 4:12],
        lambda x: x[::2, 2:6].view(np.int64)[:, 1],
        lambda x: x.T.view(np.float32)[1],
        lambda x: x[:, ::2].copy().view(np.int64)[2],
        lambda x: x.T.reshape(-1).view(np.int16),
        lambda x: x[:, 3:4].view(np.int16),
    ],
)
def test_views_of_another_dtype_are_numpys(view):
    x, move = noise(4, 8, dtype=np.int32), copier()
    np.testing.assert_array_equal(app_of(lambda x: move(view(x))).run(x), view(x), strict=True)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("write", [lambda out, y: out.__setitem__(..., y), lambda out, y: tw.ITWrite(y, out)])
def test_a_write_that_numpy_would_convert_is_refused(way, write):
    for kernel, x, out in [
        (twice(), np.ones(4, np.float32), np.zeros(4, np.int32)),
        (twice(), np.ones(4, np.float32), np.zeros(4, np.int64)),
        (modelled(HALF, lambda x: x // 2), np.ones(4, np.int16), np.zeros(2, np.int32)),
        (modelled(HALF, lambda x: x // 2), np.ones(4, np.int16), np.zeros(4, bfloat16)),
    ]:
        with pytest.raises(TypeError, match="write-dtype"):
            getattr(app_of(lambda x, out, kernel=kernel: write(out, kernel(x))), way)(x, out)
        assert not out.any()


@pytest.mark.parametrize("way", ["__call__", "run"])
@pytest.mark.parametrize(
    ("given", "written"),
    [("uint8", "float32"), ("float32", "uint8"), ("uint8", "int8"), ("int32", "uint32"), ("int16", "int16")],
)
def test_bytes_and_the_other_sign_are_written_as_they_are(way, given, written):
    move = copier()

    def callgraph(x, out):
        out[1] = move(x)

    x, out = np.arange(96, 160, dtype=np.uint8).view(given), np.zeros((2, 2, 32), np.uint8).view(written)
    getattr(app_of(callgraph), way)(x, out)
    assert out.tobytes() == bytes(64) + x.tobytes()


@pytest.mark.parametrize("way", WAYS)
def test_what_numpy_promoted_in_a_model_is_converted(way):
    half, count = modelled(HALF, lambda x: x * 0.5), modelled(COUNT, lambda _: np.array([range(16)]))
    add = modelled(ADD, lambda x: x + np.array([200] * 4))
    app = app_of(lambda x, y: (half(x), count(), add(y, 4, 200)))
    results = getattr(app, way)(np.int16([2, 3, -5, 8]), np.uint8([0, 55, 56, 100]))
    expected = np.int16([1, 1, -2, 4]), np.uint32([range(16)]), np.uint8([200, 255, 0, 44])
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, wanted, strict=True)


@pytest.mark.parametrize("way", WAYS)
def test_a_model_may_read_bytes_as_wider_numbers_unless_that_looks_like_a_promotion(way):
    def run(compute):
        return getattr(app_of(lambda x: modelled(ADD, compute)(x, 8, 1)), way)(noise(8))

    expected = (noise(8) + 1).view(np.int16)
    np.testing.assert_array_equal(run(lambda x: (x + 1).view(np.int16)), expected, strict=True)
    with pytest.raises(TypeError, match="model-dtype"):
        run(lambda x: x.astype(np.int16) + 1)


@pytest.mark.parametrize("way", WAYS)
def test_a_model_that_follows_a_packed_input_stays_packed(way):
    kernel = modelled(HALF, lambda x: (x.view(np.int16) // 2).view(np.uint8))
    result = getattr(app_of(kernel), way)(np.int16([2, 400, 6, 800]).view(np.uint8))
    assert result.view(np.int16).tolist() == [1, 200, 3, 400]


@pytest.mark.parametrize("way", ["__call__", "run"])
def test_a_preset_of_bytes_keeps_its_size(way):
    kernel = tw.Kernel(COUNT)
    kernel.y.array = np.zeros(64, np.uint8)
    assert getattr(app_of(kernel), way)().view(np.uint32).tolist() == list(range(16))
