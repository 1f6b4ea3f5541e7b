"""The stock kernels: their C++ against their models, and the models against OpenCV and known answers."""

import cv2
import ml_dtypes
import numpy as np
import pytest

import npu
import tilewright as tw
from tilewright import lib
from tilewright.lib.stock import source_path

FILTERS = [(cls, width) for cls in (lib.Filter2d, lib.Filter2dScalar) for width in (1280, 1920)]
STATELESS = [getattr(lib, name) for name in npu.utils.aiekernels() if not name.startswith("Filter2d")]
SIZE = 2048
UNTOUCHED = 0xA5
LENGTHS = (1, 2, 3, 8, 31, 63, 64, 65, 127, 128, 132, 1280, 1922)
LIMITS = {"uint8_t": (0, 255), "int16_t": (-32768, 32767)}

HELPERS = {
    "filter": "filter2d_3lines_aie(a, b, a + 3, out, s[0], nine)",
    "filter_scalar": "filter2d_3lines_aie_scalar(a, b, a + 3, out, s[0], nine)",
    "in_place": "plusone_aie(a, out, s[0]); plusn_aie(out, out, s[0], 6); median1D_aie(out, out, s[0])",
    "wide_blend": "addweighted_aie<uint8_t, 64, UINT8_MAX>(a, b, out, s[0], s[1], s[2], s[3])",
    "narrow": "threshold_grayscale_aie<uint8_t, N>(a, out, s[0], s[1], 0, XF_THRESHOLD_TYPE_TOZERO)",
}


def scalar_words(values):
    return np.array([*values, *[0] * (16 - len(values))], np.int32)


@pytest.fixture(scope="module")
def native():
    """Calls any entry or helper of one kernel that includes every file twice, under unusual modes."""
    statements = dict(HELPERS)
    for key in [*STATELESS, *FILTERS]:
        kernel = key[0](linewidth=key[1]) if key in FILTERS else key()
        arguments = [
            *"ab"[: len(kernel.bufferports) - 1],
            "out",
            *(f"s[{i}]" for i in range(len(kernel.rtpports))),
        ]
        # A filter and its scalar twin share an entry's name, which the first file to be included has.
        suffix = "" if key not in FILTERS else "_aie_scalar" if key[0] is lib.Filter2dScalar else "_aie"
        statements[key] = f"{kernel.ktype}{suffix}({', '.join(arguments)})"
    paths = [*source_path("").iterdir(), *source_path("scalar").iterdir()]
    files = sorted(path.name for path in paths if path.suffix in (".cpp", ".h"))
    includes = "".join(f'#include "{name}"\n' for name in files * 2)
    cases = "".join(f"case {i}: {statement}; break;\n" for i, statement in enumerate(statements.values()))
    source = f"""{includes}
        #define N 32
        extern "C" void any(uint8_t* a, uint8_t* b, int32_t* s, uint8_t* out, int32_t* kept, int which) {{
          int16_t nine[9];
          for (int i = 0; i < 9; ++i) nine[i] = s[1 + i];
          memset(out, {UNTOUCHED}, {4 * SIZE});
          aie::set_rounding(aie::rounding_mode::ceil);
          aie::set_saturation(aie::saturation_mode::symmetric);
          switch (which) {{ {cases} }}
          *kept = aie::get_rounding() == aie::rounding_mode::ceil &&
                  aie::get_saturation() == aie::saturation_mode::symmetric;
        }}"""
    kernel = tw.Kernel(source, outputs={"out": ((4 * SIZE,), np.uint8), "kept": ((1,), np.int32)})

    def check(key, inputs, scalars, expected):
        a, b = (np.resize(inputs[i], SIZE) for i in (0, -1))
        out, modes_kept = kernel(a, b, scalar_words(scalars), list(statements).index(key))
        np.testing.assert_array_equal(out[: expected.size], expected.ravel(), f"with the scalars {scalars}")
        assert (out[expected.size :] == UNTOUCHED).all()
        assert modes_kept[0]

    return check


def some_bytes(rng, shape):
    """Uniform, or only the extremes."""
    if rng.random() < 0.5:
        return rng.integers(0, 256, shape, np.uint8)
    return rng.choice(np.array([0, 1, 127, 128, 254, 255], np.uint8), shape)


def some_scalars(rng, ports):
    def pick(port):
        low, high = (0, 6) if port.name == "threshold_type" else LIMITS[port.c_dtype]
        return int(
            rng.choice([low, high, *rng.integers(low, high + 1, 3), *rng.integers(low, high + 1, 3) // 4])
        )

    return [pick(port) for port in ports]


@pytest.mark.parametrize("cls", STATELESS)
def test_model_equals_cpp_at_any_length(cls, native):
    rng = np.random.default_rng(1)
    kernel = cls()
    for length in LENGTHS * 4:
        inputs = [some_bytes(rng, length) for _ in kernel.bufferports[1:]]
        scalars = [length, *some_scalars(rng, kernel.rtpports[1:])]
        native(cls, inputs, scalars, kernel(*inputs, *scalars))


@pytest.mark.parametrize(("cls", "width"), FILTERS)
def test_filter_model_equals_cpp_across_the_end_of_a_frame(cls, width, native):
    rng = np.random.default_rng(2)
    kernel = cls(linewidth=width, height=width * 9 // 16)
    for _ in range(width * 9 // 16 + 4):
        row, scalars = some_bytes(rng, width), some_scalars(rng, kernel.rtpports)
        native((cls, width), [row], scalars, kernel(row, *scalars))


@pytest.mark.parametrize("length", LENGTHS)
def test_helpers(length, native):
    rng = np.random.default_rng(length)
    a, b = some_bytes(rng, SIZE), some_bytes(rng, SIZE)
    x, y = a[:length], b[:length]
    nine = [int(value) for value in rng.integers(-2000, 3000, 9)]
    rows = [x, y, a[3 : 3 + length]]
    native("filter", [a, b], [length, *nine], lib.Filter2d.compute(rows, nine))
    native("filter_scalar", [a, b], [length, *nine], lib.Filter2dScalar.compute(rows, nine))
    native("in_place", [a], [length], lib.Median(x + np.uint8(7), length))
    native("wide_blend", [a, b], [length, 9000, -700, 5], lib.AddWeighted(x, y, length, 9000, -700, 5))
    native("narrow", [a], [length, 99], np.where(x > 99, x, 0))


@pytest.fixture(scope="module")
def picture():
    return np.random.default_rng(3).integers(0, 256, (40, 1280, 4), np.uint8)


def test_known_colours():
    colours = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (255, 0, 255), (200, 100, 50), (9, 9, 9)]
    pixels = np.array([(*colour, 77) for colour in colours], np.uint8)
    assert lib.Rgba2Hue(pixels, pixels.nbytes).tolist() == [0, 85, 170, 43, 214, 14, 0]
    for cls in (lib.Rgba2Gray, lib.Rgba2GrayScalar):
        assert cls(pixels, pixels.nbytes).tolist() == [76, 150, 29, 226, 105, 124, 9]
    assert lib.RgbaInverse(pixels, pixels.nbytes)[5].tolist() == [55, 155, 205, 77]


def test_colour_conversions_agree_with_opencv(picture):
    gray = cv2.cvtColor(picture, cv2.COLOR_RGBA2GRAY)
    hue = cv2.cvtColor(picture[..., :3], cv2.COLOR_RGB2HSV_FULL)[..., 0]
    for cls, expected, tolerance in (
        (lib.Rgba2Gray, gray, 1),
        (lib.Rgba2GrayScalar, gray, 1),
        (lib.Rgba2Hue, hue, 2),
        (lib.Rgba2HueScalar, hue, 2),
    ):
        assert np.abs((cls(picture, picture.nbytes) - expected.ravel()).view(np.int8)).max() <= tolerance
    np.testing.assert_array_equal(lib.Gray2Rgba(gray, gray.nbytes), cv2.cvtColor(gray, cv2.COLOR_GRAY2RGBA))


@pytest.mark.parametrize("kind", range(5))
def test_thresholds_equal_opencv(kind, picture):
    levels, maxima = (10, 100, 200, 255), (255, 1, 77, 9)
    result = lib.ThresholdRgba(picture, picture.nbytes, *levels, *maxima, kind)
    for channel, (level, maximum) in enumerate(zip(levels, maxima, strict=True)):
        plane = picture[..., channel].copy()
        expected = cv2.threshold(plane, level, maximum, kind)[1]
        np.testing.assert_array_equal(result[..., channel], expected)
        np.testing.assert_array_equal(
            lib.ThresholdGrayscale(plane, plane.nbytes, level, maximum, kind), expected
        )


def test_other_operations_agree_with_opencv(picture):
    a, b = (picture[:1, :, channel].copy() for channel in (0, 1))
    np.testing.assert_array_equal(lib.InRange(a, 1280, 30, 200), cv2.inRange(a, 30, 200))
    np.testing.assert_array_equal(lib.Median(a, 1280), cv2.medianBlur(a, 3))
    np.testing.assert_array_equal(lib.Inverse(a, 1280), cv2.bitwise_not(a))
    np.testing.assert_array_equal(lib.BitwiseAnd(a, b, 1280), cv2.bitwise_and(a, b))
    np.testing.assert_array_equal(lib.BitwiseOr(a, b, 1280), cv2.bitwise_or(a, b))
    for cls in (lib.AddWeighted, lib.AddWeightedScalar):
        difference = cls(a, b, 1280, 12288, 8192, 9).astype(int) - cv2.addWeighted(a, 0.75, b, 0.5, 9)
        assert np.abs(difference).max() <= 1


@pytest.mark.parametrize("cls", [lib.Filter2d, lib.Filter2dScalar])
def test_filter_equals_opencv_one_row_lower(cls, picture):
    gray = picture[..., 0].copy()
    weights = np.array([[1, 0, -2], [3, -1, 0], [0, 2, -3]])
    kernel = cls()
    result = np.stack([kernel(row, *(4096 * weights).ravel().tolist()) for row in gray])
    expected = cv2.filter2D(gray, -1, weights.astype(np.float32), borderType=cv2.BORDER_REPLICATE)
    np.testing.assert_array_equal(result[2:], expected[1:-1])


def filter_rows(kernel, weights):
    class Rows(tw.AppBuilder):
        def callgraph(self, x, y):
            for row, result in zip(x.reshape(-1, 1280), y.reshape(-1, 1280), strict=True):
                result[:] = kernel(row, *(4096 * weights).ravel().tolist())

    return Rows()


WEIGHTS = np.array([[1, 0, -2], [3, -1, 0], [0, 2, -3]])


def assert_filtered(frame, result):
    expected = cv2.filter2D(frame, -1, WEIGHTS.astype(np.float32), borderType=cv2.BORDER_REPLICATE)
    np.testing.assert_array_equal(result[2:], expected[1:-1])
    np.testing.assert_array_equal(
        result[0], cv2.filter2D(frame[:1], -1, WEIGHTS.astype(np.float32), borderType=cv2.BORDER_REPLICATE)[0]
    )


@pytest.mark.parametrize(
    ("cls", "height"), [(lib.Filter2d, 960), (lib.Filter2d, 500), (lib.Filter2dScalar, 1440)]
)
def test_filter_takes_frames_of_any_height_call_after_call(cls, height):
    frames = np.random.default_rng(height).integers(0, 256, (3, height, 1280), np.uint8)
    app, result = filter_rows(cls(), WEIGHTS), np.zeros_like(frames[0])
    with app.compile(frames[0], result).load() as runner:
        for frame in frames:
            runner.call(frame, result)
            assert_filtered(frame, result)
    app(frames[0], result)
    assert_filtered(frames[0], result)


def test_a_batch_of_frames_needs_their_height():
    frames = np.random.default_rng(0).integers(0, 256, (2, 6, 1280), np.uint8)
    for method in (tw.AppBuilder.__call__, tw.AppBuilder.run):
        results = np.zeros_like(frames)
        with pytest.raises(tw.GraphError, match="with height=6"):
            method(filter_rows(lib.Filter2d(), WEIGHTS), frames, results)
        method(filter_rows(lib.Filter2d(height=6), WEIGHTS), frames, results)
        for frame, result in zip(frames, results, strict=True):
            assert_filtered(frame, result)


@pytest.mark.parametrize(("height", "strip"), [(None, 1), (12, 4)])
def test_a_frame_may_come_in_strips(height, strip):
    frame = np.random.default_rng(0).integers(0, 256, (12, 1280), np.uint8)
    result = np.zeros_like(frame)
    app = filter_rows(lib.Filter2d(height=height), WEIGHTS)
    with app.compile(frame[:strip], result[:strip]).load() as runner:
        for top in range(0, len(frame), strip):
            runner.call(frame[top : top + strip], result[top : top + strip])
    assert_filtered(frame, result)


@pytest.mark.filterwarnings("ignore::tilewright.TilewrightWarning")
@pytest.mark.parametrize("length", [640, 2560])
def test_filter_does_not_run_on_rows_of_another_width(length):
    class Row(tw.AppBuilder):
        def callgraph(self, x):
            return lib.Filter2d(x, *[4096] * 9)

    with pytest.raises(tw.KernelFault):
        Row().run(np.ones(length, np.uint8))


def test_sizes_keep_their_traced_values_at_run_time():
    class Sizes(tw.AppBuilder):
        def callgraph(self, x):
            return lib.Relu(name="relu")(lib.PlusN(name="plus")(x, 256, 1))

    with Sizes().compile(np.zeros(256, np.uint8)).load() as runner:
        runner.plus.n.value, runner.plus.nbytes.value = 2, 256
        for parameter, value in (
            (runner.plus.nbytes, 2048),
            (runner.plus.nbytes, 128),
            (runner.relu.count, 4),
        ):
            with pytest.raises(tw.GraphError, match="256"):
                parameter.value = value


def test_filter_options():
    for cls in (lib.Filter2d, lib.Filter2dScalar):
        assert cls(linewidth=1920).ktype == "filter2d_1080p"
        with pytest.raises(ValueError, match="is not supported for the Filter2d"):
            cls(linewidth=3840)
        for length in (8, 8192):
            with pytest.warns(tw.TilewrightWarning, match="rows of 1280 bytes"):
                assert cls(np.zeros(length, np.uint8), *[0] * 9).shape == (length,)


def test_output_shapes():
    row = np.zeros((1, 8), np.uint8)
    assert lib.Gray2Rgba(row, 8).shape == (8, 4)
    assert lib.Rgba2Gray(row, 8).shape == (2,)
    assert lib.Plus1(row, 8).shape == (1, 8)
    assert lib.Plus1(np.uint32([255]).view(np.uint8), 4).view(np.uint32).tolist() == [0x01010100]


def test_wrong_sizes_are_refused():
    x = np.zeros(8, np.uint8)
    with pytest.raises(ValueError, match="does not match 'nbytes'"):
        lib.Inverse(x, 16)
    with pytest.raises(ValueError, match="differ in shape"):
        lib.BitwiseOr(x, x.reshape(2, 4), 8)
    with pytest.raises(ValueError, match="takes 2 input buffers"):
        lib.BitwiseOr(x, 8)


@pytest.mark.parametrize(("c_type", "dtype"), [("float", np.float32), ("bfloat16", ml_dtypes.bfloat16)])
def test_plus1_source_can_change_its_type(c_type, dtype):
    kernel = tw.Kernel(lib.Plus1().srccode.replace("uint8_t", c_type), outputs={"out_buffer": "in_buffer"})
    x = (np.arange(512) / 4 % 50 - 20).astype(dtype)
    np.testing.assert_array_equal(kernel(x, x.nbytes).astype(np.float32), x.astype(np.float32) + 1)
    kernel.behavioralfx = lib.Plus1().behavioralfx
    np.testing.assert_array_equal(kernel(x, x.nbytes).astype(np.float32), x.astype(np.float32) + 1)


def test_plus1_source_without_its_linkage_is_refused():
    source = lib.Plus1().srccode.replace("\n\n}", "").replace('extern "C" {', "")
    with pytest.raises(SyntaxError, match='extern "C" not found.'):
        tw.Kernel(source)


def test_hue_table_suits_npu2(picture):
    class Hue(tw.AppBuilder):
        def callgraph(self, x):
            return lib.Rgba2Hue(x, x.nbytes)

    np.testing.assert_array_equal(Hue().run(picture[0], device="npu2"), Hue()(picture[0]))


@pytest.mark.parametrize("make", [lib.Inverse, lib.Filter2d, lib.Relu])
def test_a_library_kernel_takes_a_name(make):
    assert make(name="mine").name == "mine"
