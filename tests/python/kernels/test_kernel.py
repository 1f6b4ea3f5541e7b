import copy
import os
import pickle
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from frontend_kernels import ADD, PAIR, SCALE, add_model, adder, app_of, mixer, noise, pair_model

import tilewright as tw

SCALARS = """
#include <stdint.h>
#include <aie_api/aie.hpp>
extern "C" void scalars(bool flag, double *out, int8_t small, uint64_t large, float real, double wide,
                        bfloat16 brief, const int16_t taps[4]) {
  const double all[] = {double(flag), double(small), double(large >> 40), real, wide, float(brief),
                        double(taps[0]), double(taps[3])};
  for (int i = 0; i < 8; ++i) out[i] = all[i];
}
"""


def test_ports_come_from_the_signature_with_buffers_first():
    k = mixer()
    assert [port.name for port in k.ports] == ["out", "a", "b", "nbytes"]
    assert (k.ktype, k.shortname, k.ttype, k.tloc, k.srcfile) == ("mix", "mix", "CT", None, None)
    assert (k.out.pdtype, k.out.io, k.out.parent, k.nbytes.c_dtype) == ("uint8_t *", None, k, "int")
    assert k.metadata["ports"]["a"] == {
        "c_dtype": None, "direction": None, "name": "a", "ctype": None, "shape": None, "dtype": None,
    }  # fmt: skip
    assert "nbytes" in dir(k)
    assert not hasattr(k, "missing")


def test_a_call_settles_directions_shapes_and_values():
    k, x = adder(), noise(2, 4)
    np.testing.assert_array_equal(k(x, 8, 5), x + 5)
    assert (k.inputbufferports, k.outputbufferports) == ([k.in_buffer], [k.out_buffer])
    assert (k.out_buffer.shape, k.out_buffer.nbytes) == ((2, 4), 8)
    assert k.n.metadata == {"c_dtype": "uint8_t", "direction": "in", "name": "n", "ctype": "rtp", "value": 5}


def test_arguments_interleave_and_take_keywords():
    k, x = adder(), noise(8)
    for result in k(8, x, 2), k(x, n=2, nbytes=8), k(np.int64(8), 2.0, in_buffer=x):
        np.testing.assert_array_equal(result, x + 2)


def test_several_outputs_are_a_tuple():
    a, b = noise(8), noise(8, seed=1)
    np.testing.assert_array_equal(tw.Kernel(PAIR, pair_model)(a, b, 8), (a + b, a - b))


def test_a_spare_numpy_scalar_is_a_one_element_buffer():
    x = noise(8)
    assert adder()(x[3], 1, x[0]) == x[3] + x[0]


def test_a_model_cannot_touch_the_callers_arrays_or_earlier_results():
    def in_place(k):
        k.out_buffer.array = k.in_buffer.array
        k.out_buffer.array[0] = k.n.value

    k, x = tw.Kernel(ADD, in_place), np.zeros(4, np.uint8)
    first, second = k(x, 4, 1), k(x, 4, 2)
    assert (x[0], first[0], second[0]) == (0, 1, 2)


def test_without_a_model_a_preset_shapes_what_the_cpp_computes():
    k = tw.Kernel(ADD)
    with pytest.raises(RuntimeError, match="cannot determine shape for port 'out_buffer'"):
        k(noise(8), 8, 1)
    k.out_buffer.array = np.full((2, 2), 7, np.uint8)
    assert k(np.uint8([1, 2, 3]), 3, 1).tolist() == [[2, 3], [4, 0]]
    k.behavioralfx = add_model
    assert k(np.zeros(2, np.uint8), 2, 1).tolist() == [1, 1]


@pytest.mark.parametrize(
    ("args", "builtin", "text"),
    [
        ((noise(8), "8", 1), TypeError, "Unable to parse some datatype(s) found in args"),
        ((noise(8), None, 1), TypeError, "Unable to parse some datatype(s) found in args"),
        (([noise(8)], 8, 1), TypeError, "Unable to parse some datatype(s) found in args"),
        (([[1, 2], [3]], 8, 1), TypeError, "Unable to parse some datatype(s) found in args"),
        ((noise(8), 8, 1j), TypeError, "Unable to parse some datatype(s) found in args"),
        ((noise(8), noise(8), 8, 1), IndexError, "expecting less than"),
        ((noise(8), 8), ValueError, "RTP args, but expecting"),
        ((8, 1), ValueError, "but previously called with"),
        ((noise(8), 8, 256), ValueError, "from 0 to 255"),
        ((noise(8), 8, 1.5), ValueError, "whole numbers"),
        ((noise(8), 10**400, 1), ValueError, "too large"),
        (([1, 300], 2, 1), ValueError, "an element of 'in_buffer'"),
        ((noise(8).astype(">u2"), 8, 1), TypeError, "byte order"),
        ((noise(8).astype(object), 8, 1), TypeError, "dtype object"),
    ],
)
@pytest.mark.parametrize("traced", [False, True])
def test_wrong_calls_are_refused_at_their_line(args, builtin, text, traced):
    k = adder()
    k(noise(8), 8, 1)

    def callgraph():
        return k(*args)

    with pytest.raises(builtin) as raised:
        app_of(callgraph).to_json() if traced else callgraph()
    assert isinstance(raised.value, tw.GraphError)
    assert text in str(raised.value)
    assert "return k(*args)" in str(raised.value)


def test_a_failed_first_call_fixes_nothing():
    k = tw.Kernel(PAIR, pair_model)
    with pytest.raises(TypeError):
        k(noise(8), 8)
    assert len(k(noise(8), noise(8), 8)) == 2


def test_wrong_sources_are_refused():
    with pytest.raises(SyntaxError, match='extern "C" not found.'):
        tw.Kernel("void f(int *x, int *y) {}")
    with pytest.raises(RuntimeError, match="should be void"):
        tw.Kernel('extern "C" int f(int *x, int *y) { return 0; }')
    with pytest.raises(FileNotFoundError):
        tw.Kernel("no such kernel.cpp")


@pytest.mark.parametrize(
    "options",
    [
        {"outputs": {"nbytes": "in_buffer"}},
        {"outputs": {"out_buffer": "out_buffer"}},
        {"outputs": {"out_buffer": (64,)}},
        {"outputs": {"out_buffer": ((0,), np.uint8)}},
        {"outputs": {"out_buffer": ((4,), "bytes please")}},
        {"outputs": ["out_buffer"]},
        {"cycles": -1},
        {"stack": "big"},
        {"name": ""},
        {"defines": {"N": [1]}},
    ],
)
def test_wrong_options_are_refused(options):
    with pytest.raises(tw.KernelError, match="kernel-option"):
        tw.Kernel(ADD, **options)


def test_a_port_called_name_hides_nothing():
    k = tw.Kernel('extern "C" void named(int *name, int *build, int self) {}', name="mine")
    k.bufferports[1].array = np.zeros(1, np.int32)
    k([1], self=2)
    assert (k.name, callable(k.build), k.self.value) == ("mine", True, 2)


def test_with_outputs_a_call_on_arrays_runs_the_cpp():
    a, b = noise(4, 16), noise(64, seed=1)
    np.testing.assert_array_equal(mixer()(a, b, 64), a + 2 * b.reshape(4, 16))


def test_scalars_of_every_kind_arrive_exactly():
    k = tw.Kernel(SCALARS, outputs={"out": (8, np.float64)})
    args = (np.True_, -128, 2**64 - 1, np.float32(0.1), 0.1, ml_dtypes.bfloat16(1.5), [-5, 0, 0, 9])
    expected = [1, -128, 2**24 - 1, float(np.float32(0.1)), 0.1, 1.5, -5, 9]
    assert k(*args).tolist() == expected
    assert app_of(lambda: k(*args)).run().tolist() == expected
    with pytest.raises(ValueError, match="'taps' of .* needs at least 8 bytes"):
        k(*args[:-1], [1, 2, 3])


def test_an_output_like_an_input_has_its_own_c_type():
    source = 'extern "C" void widen(signed char *x, float *y) { for (int i = 0; i < N; ++i) y[i] = x[i]; }'
    y = tw.Kernel(source, outputs={"y": "x"}, defines={"N": 4})(np.int8([1, -2, 3, -4]))
    assert (y.dtype, y.tolist()) == (np.float32, [1, -2, 3, -4])


def test_a_model_must_agree_with_outputs():
    with pytest.raises(ValueError, match="outputs= gives it"):
        adder(outputs={"out_buffer": (4, np.uint8)})(noise(8), 8, 1)


def test_templates_are_specialised_or_deduced():
    template = tw.Kernel(SCALE, outputs={"y": "x"})
    assert template.template_parameters == [("T", "type"), ("N", "int"), ("Offset", "int")]
    assert tw.entry_points(SCALE + ADD) == ["scale", "add"]
    x = noise(8, dtype=np.int16)
    with pytest.raises(tw.KernelError, match=r"(?s)'N'.*template\(x, 3\)"):
        template(x, 3)
    for kernel in (
        template.specialize(np.int16, 8),
        template.specialize(N=8),
        template.specialize("int16_t", N=8),
    ):
        np.testing.assert_array_equal(kernel(x, 3), x * 3)
    assert template.specialize(np.int16, 8, 1).template_parameters == []
    assert len(template.template_parameters) == 3
    assert adder().template_parameters == []
    for args, kwargs in ((np.int16, 8, 1, 2), {}), ((np.int16,), {"T": np.int8}), ((), {"M": 1}):
        with pytest.raises(tw.KernelError):
            template.specialize(*args, **kwargs)


def test_one_template_serves_two_dtypes_in_a_trace():
    k = tw.Kernel(SCALE, outputs={"y": "x"}).specialize(N=8)
    x, y = noise(8, dtype=np.int16), noise(8, dtype=np.float32)
    np.testing.assert_array_equal(app_of(lambda x, y: (k(x, 3), k(y, 0.5))).run(x, y), (x * 3, y / 2))


def test_files_and_their_listing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("my [kernel] é.cpp").write_text(ADD)
    k = tw.Kernel("my [kernel] é.cpp", name="saved")
    assert (k._srccode, k.srccode, k.completed_srccode()) == (ADD, ADD, ADD)
    assert Path(k.srcfile).samefile("my [kernel] é.cpp")
    k.to_cpp()
    assert Path("saved.cpp").read_text() == ADD
    k.display()
    assert "out_buffer[i]" in capsys.readouterr().out
    assert k.kb.buildlog is None
    os.remove(k.objfile)
    assert os.path.getsize(k.objfile) > 0
    assert os.path.isfile(k.kb.buildlog)
    assert "Using cached add kernel object file..." in capsys.readouterr().out
    assert "add" in k.asm
    for use in (lambda k: k.asm), tw.Kernel.asmdisplay:
        with pytest.raises(RuntimeError, match=r"is not built \(compiled\)"):
            use(tw.Kernel("my [kernel] é.cpp"))


def test_a_compile_error_waits_for_build(capsys):
    k = tw.Kernel('extern "C" void broken(int *x, int *y) {\n  y[0] = undeclared;\n}')
    with pytest.raises(subprocess.CalledProcessError):
        k.build()
    assert "undeclared" in capsys.readouterr().out
    assert ":2:" in Path(k.kb.buildlog).read_text()


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda k: pickle.loads(pickle.dumps(k))])
def test_a_copy_is_a_kernel_of_its_own(clone):
    k = adder()
    k.tloc = (0, 3)
    k(noise(4), 4, 1)
    twin = clone(k)
    assert twin(np.zeros(2, np.uint8), 2, 9).tolist() == [9, 9]
    assert (twin.name, twin.tloc, twin.n.parent, k.n.value) == (k.name, (0, 3), twin, 1)


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize(
    ("parameters", "text"),
    [("int *x, int *y, uint23_t n", "unknown type name 'uint23_t'"), ("int *x int *y, int n", "expected")],
)
def test_a_faulty_parameter_list_gives_clangs_message_at_the_call(parameters, text, traced):
    k = tw.Kernel(f'extern "C" void faulty({parameters}) {{}}', lambda k: setattr(k.y, "array", k.x.array))
    app = app_of(lambda x: k(x, 3))
    with pytest.raises(subprocess.CalledProcessError, match=text):
        (app.to_json if traced else app)(noise(4, dtype=np.int32))


def test_a_header_may_appear_after_the_kernel_is_made(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = '#include "late.h"\nextern "C" void late(row_t x, int *y, gain_t gain) { *y = *x * gain; }'
    k = tw.Kernel(source)
    k.y.array = np.zeros(1, np.int32)
    app, x = app_of(lambda x: k(x, 2.5)), np.array([4], np.int32)
    with pytest.raises(subprocess.CalledProcessError, match=r"'late\.h' file not found"):
        app.run(x)
    Path("late.h").write_text("typedef const int *row_t;\ntypedef float gain_t;\n")
    assert app.run(x).tolist() == [10]


def test_angle_brackets_find_a_header_beside_the_kernel(tmp_path):
    (tmp_path / "value.hpp").write_text("#define VALUE 42\n")
    for name in "math.h", "array":
        (tmp_path / name).write_text("#error not the system's\n")
    (tmp_path / "k.cpp").write_text(
        "#include <value.hpp>\n#include <math.h>\n#include <array>\n"
        'extern "C" void k(int *y) { *y = VALUE; }\n'
    )
    assert tw.Kernel(tmp_path / "k.cpp", outputs={"y": (1, np.int32)})().tolist() == [42]


def test_building_an_application_builds_its_kernels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    good = adder()
    app = app_of(lambda x: good(x, 4, 1))
    app.build(noise(4))
    for k in good, app.kernels[0]:
        assert "add" in k.asm
        assert "clang" in Path(k.kb.buildlog).read_text()

    bad = tw.Kernel('extern "C" void broken(int *x, int *y) {\n  y[0] = undeclared;\n}', outputs={"y": "x"})
    with pytest.raises(subprocess.CalledProcessError):
        app_of(lambda x: bad(x)).build(noise(4, dtype=np.int32))
    assert "undeclared" in Path(bad.kb.buildlog).read_text()
    with pytest.raises(RuntimeError, match="is not built"):
        bad.asmdisplay()


def test_names_that_standard_c_leaves_free_are_the_kernels_to_use():
    source = """#include <math.h>
    #include <variant>
    static int index = 1, j0 = 2, j1 = 4, jn = 8, random = 16, y0 = 32, y1 = 64, yn = 128, select = 256;
    extern "C" void gamma(int *y) {
      *y = index + j0 + j1 + jn + random + y0 + y1 + yn + select + std::variant<char, int>(0).index();
    }"""
    assert tw.Kernel(source, outputs={"y": (1, np.int32)})().tolist() == [512]


def test_outputs_may_be_assigned_and_hide_no_port():
    k = tw.Kernel(ADD)
    k.outputs = {"out_buffer": "in_buffer"}
    np.testing.assert_array_equal(k(noise(8), 8, 2), noise(8) + 2)
    with pytest.raises(tw.KernelError, match="kernel-option"):
        k.outputs = {"nothing": "in_buffer"}
    assert k.outputs == {"out_buffer": "in_buffer"}
    assert tw.Kernel('extern "C" void f(int *inputs, int *outputs) {}').outputs.pdtype == "int *"


@pytest.mark.parametrize("name", ["round", "abs"])
def test_an_entry_may_overload_a_function_of_the_c_library(name):
    source = f"void {name}(int *x, int *y, uint8_t n) {{ *y = *x + n; }}"
    k = tw.Kernel(source, requires_boilerplate=True, outputs={"y": "x"})
    assert k([4], 3).tolist() == [7]
    with pytest.raises(subprocess.CalledProcessError, match="the C library has one of that name"):
        tw.Kernel(f'extern "C" {source}').build()


@pytest.mark.parametrize("parameters", ["int *x, int *y", "int *x int *y"])
def test_a_compile_error_names_its_kernel(parameters):
    broken = tw.Kernel(f'extern "C" void broken({parameters}) {{ y[0] = undeclared; }}')
    broken.bufferports[-1].array = noise(4)
    with pytest.raises(subprocess.CalledProcessError, match="the kernel 'broken' does not compile"):
        app_of(lambda x: broken(adder()(x, 4, 1))).compile(noise(4))


@pytest.mark.parametrize("suffix", [".cc", ".cxx", ".CPP", ".c++"])
def test_a_string_with_a_cpp_suffix_names_a_file(tmp_path, suffix):
    path = tmp_path / f"answer{suffix}"
    path.write_text('extern "C" void answer(int *y) { *y = 42; }')
    assert tw.Kernel(str(path), outputs={"y": (1, np.int32)})().tolist() == [42]
