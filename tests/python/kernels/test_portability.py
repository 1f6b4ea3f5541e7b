"""What builds for the simulator on a device is what builds for that device."""

import warnings

import numpy as np
import pytest
from frontend_kernels import app_of

import tilewright as tw
from tilewright.lib import Filter2d, MatMul, Plus1

X = np.arange(64, dtype=np.int32)


def kernel_of(body, before="", **options):
    text = f'{before}\nextern "C" void k(int32_t* x, int32_t* y) {{\n{body};\n}}'
    return tw.Kernel(text, outputs={"y": "x"}, **options)


def app_calling(kernel, *scalars):
    return app_of(lambda *arrays: kernel(*arrays, *scalars))


def warnings_of(kernel, device="npu1"):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        app_calling(kernel).compile(X, device=device)
    return "\n".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("device", "statement"),
    [
        ("npu1", "aie::mmul<8, 1, 8, int32, int32> m; y[0] = m.size()"),
        ("npu2", "aie::mmul<2, 8, 8, int16, int8> m; y[0] = m.size()"),
        ("npu1", "*(v64acc32*)y = mul_elem_64(*(v64int8*)x, *(v64int8*)x)"),
        ("npu1", "acquire_greater_equal(0, 1)"),
        ("npu2", "put_ms(x[0])"),
        ("npu2", "y[0] = _Float16(x[0])"),
    ],
)
def test_what_the_device_lacks_is_an_error_at_its_line(device, statement):
    with pytest.raises(tw.KernelError, match="not supported") as caught:
        app_calling(kernel_of(statement)).compile(X, device=device)
    assert ":3:" in str(caught.value)


def test_locks_may_be_named_where_the_entry_does_not_reach():
    kernel = kernel_of("y[0] = x[1]", "void helper() { acquire_greater_equal(0, 1); release(1, 1); }")
    assert app_calling(kernel).run(X)[0] == 1


def test_a_direct_call_takes_a_device_that_has_what_the_kernel_needs():
    body = "aie::mmul<8, 1, 8, int32, int32> m; y[0] = m.size()"
    with pytest.raises(tw.KernelError, match="not supported"):
        kernel_of(body)(X)
    a = np.full(64, 3, np.int32)
    assert kernel_of("*(v64acc32*)y = mul_elem_64(*(v64int8*)x, *(v64int8*)x)")(a)[0] == 9


@pytest.mark.parametrize("function", ["floorf", "roundf", "fmaxf", "sqrtf", "expf"])
def test_a_c_function_that_peano_lacks_is_named(function):
    arguments = "x[0] / 7.0f" + ", x[1]" * (function == "fmaxf")
    assert f"'{function}'" in warnings_of(kernel_of(f"y[0] = {function}({arguments})"))


def test_c_functions_that_peano_has_pass():
    assert (
        warnings_of(kernel_of("memcpy(y, x, x[8]); y[1] = abs(x[0]) + strlen((char*)x) + fabsf(x[2] / 3.0f)"))
        == ""
    )


def test_scalar_invsqrt_needs_the_c_library_on_npu1_alone():
    kernel = kernel_of("y[0] = aie::invsqrt(float(x[4]))")
    assert "sqrtf" in warnings_of(kernel, "npu1")
    assert "sqrtf" not in warnings_of(kernel, "npu2")


def test_other_sources_are_compiled_apart_and_travel_in_the_bundle(tmp_path):
    (tmp_path / "size.h").write_text("#define SIZE 3\n")
    other = tmp_path / "tables.cpp"
    other.write_text(
        '#include "size.h"\nstatic int own() { return 100; }\n'
        "int table[SIZE] = {7, 8, GAIN};\nint theirs() { return own(); }"
    )
    declarations = "extern int table[]; int theirs(); static int own() { return 1000; }"
    kernel = kernel_of(
        "y[0] = table[x[2]] + theirs() + own()", declarations, sources=[other], defines={"GAIN": 9}
    )
    assert kernel(X)[0] == 1109

    other.write_text(other.read_text().replace("100", "200"))
    saved = app_calling(kernel).compile(X).save(tmp_path)
    other.unlink()
    y = np.zeros_like(X)
    with tw.AppRunner(saved) as runner:
        runner.call(X, y)
    assert y[0] == 1209


def test_a_mistake_in_another_source_is_shown_there(tmp_path):
    (tmp_path / "tables.cpp").write_text("\nint table[] = {oops};")
    with pytest.raises(tw.KernelError, match=r"tables\.cpp:2.*oops"):
        kernel_of("", sources=[tmp_path / "tables.cpp"]).build()
    with pytest.raises(tw.KernelError, match=r"absent\.cpp"):
        kernel_of("", sources=[tmp_path / "absent.cpp"]).build()


@pytest.mark.parametrize(
    ("make", "arrays", "scalars"),
    [
        (lambda: Plus1(stack=5120), [np.zeros(64, np.uint8)], [64]),
        (lambda: MatMul(stack=5120), [np.zeros((16, 16), np.int8)] * 2, []),
        (lambda: Filter2d(stack=5120), [np.zeros(1280, np.uint8)], [1] * 9),
    ],
)
def test_every_stock_kernel_takes_a_stack(make, arrays, scalars):
    assert "stack_size = 5120" in app_calling(make(), *scalars).compile(*arrays).to_mlir()


def test_a_stack_can_be_assigned():
    kernel = kernel_of("y[0] = x[0]")
    kernel.stack = 2048
    assert "stack_size = 2048" in app_calling(kernel).compile(X).to_mlir()


def test_a_struct_may_be_a_template_argument():
    before = (
        "struct Step { int by; }; template <Step S> struct Walk { int next(int i) { return i + S.by; } };"
    )
    assert kernel_of("y[0] = Walk<Step{7}>().next(x[1])", before)(X)[0] == 8


def test_names_that_public_kernels_use():
    headers = [
        "adf/intrinsics.h",
        *(f"aie_api/{name}.hpp" for name in ("aie_types", "vector", "accum", "tile")),
    ]
    body = """const auto v = aie::load_v<16>(x);
              const auto [greater, is_second] = aie::max_cmp(v, aie::broadcast<int32, 16>(9));
              aie::store_v(y, greater);
              y[16] = is_second.to_uint32();
              aie::mmul<4, 8, 8, int8> product(aie::broadcast<int32, 32>(5));
              product.zero = true;
              product.mac(aie::broadcast<int8, 32>(1), aie::broadcast<int8, 64>(2));
              y[17] = product.to_vector<int32>()[0];
              const v4bfloat16 four = extract_v4bfloat16(aie::broadcast<bfloat16, 32>(3.0f).to_native(), 1);
              y[18] = float(four[2]) + sizeof(v2int4)"""
    y = kernel_of(body, "".join(f"#include <{name}>\n" for name in headers).rstrip())(X)
    assert y[:19].tolist() == [*np.maximum(X[:16], 9), 0x1FF, 16, 4]
