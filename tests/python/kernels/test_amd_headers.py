"""Tilewright as AMD's own files judge it: the AIE API that TILEWRIGHT_AIE_API names, and XILINX_XRT's XRT."""

import itertools
import os
import re
import subprocess
from pathlib import Path

import amd_headers
import numpy as np
import pytest
from dataflow_kernels import OnTheArray
from frontend_kernels import app_of
from ml_dtypes import bfloat16

import tilewright as tw
from tilewright import ladder, lib
from tilewright._core.support import resource_directory

API = os.environ.get("TILEWRIGHT_AIE_API")
LIBRARY = resource_directory() / "library"
ARCHITECTURES = {"npu1": 20, "npu2": 21}

pytestmark = pytest.mark.skipif(not API, reason="TILEWRIGHT_AIE_API is not set")
on_each_device = pytest.mark.parametrize("device", ARCHITECTURES)


@pytest.fixture(scope="session")
def peano_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("peano")
    amd_headers.install(folder)
    return folder


@pytest.fixture
def build(peano_folder, monkeypatch):
    """Compiles a callgraph, with its kernels and each core's `main` checked against AMD's headers."""
    monkeypatch.setenv("PEANO_INSTALL_DIR", str(peano_folder))
    return lambda callgraph, *args, device: app_of(callgraph).compile(*args, device=device, machine_code=True)


def call_of(kernel):
    """Takes rows of bytes, and gives one."""
    *inputs, output = kernel.bufferports
    kernel.outputs = {output.name: ((1280,), np.uint8)}
    return lambda row: kernel(*[row] * len(inputs), *[1] * len(kernel.rtpports))


@on_each_device
@pytest.mark.parametrize(
    "file",
    sorted(
        str(path.relative_to(LIBRARY)) for path in LIBRARY.rglob("*.cpp") if path.parent.name != "numeric"
    ),
)
def test_an_image_kernel_compiles(build, file, device):
    build(call_of(tw.Kernel(LIBRARY / file)), np.zeros(1280, np.uint8), device=device)


NUMERIC = {
    lib.MatMul: [(16, 16), (16, 16)],
    lib.MatMulAdd: [(16, 16), (16, 16), (16, 16)],
    lib.Fir: [(80,), (16,)],
    **{cls: [(64,), (64,)] for cls in (lib.Add, lib.Multiply)},
    **{cls: [(4, 64)] for cls in (lib.Relu, lib.ReduceSum, lib.ReduceMax, lib.ReduceMin, lib.Softmax)},
}


def test_no_numeric_kernel_is_left_out():
    assert {Path(cls().srcfile).name for cls in NUMERIC} == {
        path.name for path in LIBRARY.glob("numeric/*.cpp")
    }


@on_each_device
@pytest.mark.parametrize("cls", NUMERIC)
def test_a_numeric_kernel_compiles_for_each_type_that_it_takes(build, cls, device):
    built = 0
    for dtype in (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, bfloat16, np.float32):
        operands = [np.zeros(shape, dtype) for shape in NUMERIC[cls]]
        if cls is lib.MatMulAdd:
            operands[2] = operands[2].astype(np.int32 if np.issubdtype(dtype, np.integer) else np.float32)
        try:
            cls(*operands)
        except tw.GraphError:
            continue
        build(cls, *operands, device=device)
        built += 1
    assert built > 0


@on_each_device
def test_the_kernels_of_operators_compile(build, device):
    build(lambda x: x + 1, np.zeros(64, np.int32), device=device)


@on_each_device
def test_the_doctors_kernels_compile(build, device):
    for rung in (ladder.SCALAR, ladder.VECTOR):
        assert "program size" not in rung.compile(device).report()["unchecked"]


@on_each_device
def test_a_kernel_needs_no_include_that_the_simulator_does_not(build, device):
    text = """extern "C" void k(uint8_t* x, uint8_t* y) {
                assert(x != y);
                std::memcpy(y, x, std::min<size_t>(abs(x[0]), fabsf(x[1])));
                aie::store_v(y, aie::zeros<uint8, 64>());
              }"""
    build(call_of(tw.Kernel(text)), np.zeros(1280, np.uint8), device=device)


def test_the_check_fails_on_what_only_the_simulator_has(build):
    text = 'extern "C" void k(uint8_t* x, uint8_t* y) { y[0] = aie::load_v<64>(x).raw()[0]; }'
    with pytest.raises(tw.KernelError, match="no member named 'raw'"):
        build(call_of(tw.Kernel(text)), np.zeros(1280, np.uint8), device="npu1")


def amd_clang(folder, device):
    flags = [
        "-std=c++20",
        "-w",
        "-D__AIE_API_AIE_ADF_HPP__",
        f"-I{API}",
        *amd_headers.driver_flags(ARCHITECTURES[device]),
    ]
    return [*flags, "-include", amd_headers.predefined(folder, flags)[0]]


def our_clang(device):
    include = resource_directory() / "include"
    flags = [f"@{include / 'flags.txt'}", f"-I{include}", f"-DTILEWRIGHT_AIE_ARCH={ARCHITECTURES[device]}"]
    return [*flags, "-include", include / "tilewright/prelude.h"]


def check(flags, lines, *more):
    text = "\n".join(["#include <aie_api/aie.hpp>", "#include <aie_api/utils.hpp>", "#line 1", *lines])
    command = [
        amd_headers.CLANG,
        *flags,
        *more,
        "-fsyntax-only",
        "-ferror-limit=0",
        "-ftemplate-backtrace-limit=0",
        "-xc++",
        "-",
    ]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def accepted(flags, lines):
    blamed = {int(line) for line in re.findall(r"(?m)^<stdin>:(\d+):", check(flags, lines).stderr)}
    return {line for number, line in enumerate(lines, 1) if number not in blamed}


@on_each_device
def test_the_same_mmul_shapes_compile(peano_folder, device):
    bits = {"int4": 4, "int8": 8, "int16": 16, "int32": 32, "bfloat16": 16, "float": 32}
    pairs = [*itertools.product(list(bits)[1:4], list(bits)[:4]), ("bfloat16",) * 2, ("float",) * 2]
    lines = [
        f"static_assert(sizeof(aie::mmul<{m}, {k}, {n}, {a}, {b}>));"
        for (a, b), m, k, n in itertools.product(pairs, (1, 2, 4, 8, 16), (1, 2, 4, 8, 16, 32), (4, 8, 16))
    ]
    theirs = accepted(amd_clang(peano_folder, device), lines)
    assert len(theirs) > 30
    assert accepted(our_clang(device), lines) == theirs


@on_each_device
def test_every_public_name_is_there_or_listed_in_the_manual(peano_folder, device):
    listing = check(amd_clang(peano_folder, device), [], "-Xclang", "-ast-list").stdout
    # The listing has templates' parameters too.
    lines = [f"using aie::{name};" for name in sorted(set(re.findall(r"(?m)^aie::([a-zA-Z]\w*)$", listing)))]
    theirs = accepted(amd_clang(peano_folder, device), lines)
    assert len(theirs) > 300
    missing = sorted(line[len("using aie::") : -1] for line in theirs - accepted(our_clang(device), lines))
    manual = (Path(__file__).parents[3] / "docs/aie-api.md").read_text()
    patterns = [
        re.escape(name).replace(r"\*", r"\w*")
        for name in re.findall(
            r"`([\w*]+)`", manual.partition("## What is left out")[2].partition("\n## ")[0]
        )
    ]
    assert [name for name in missing if not any(re.fullmatch(pattern, name) for pattern in patterns)] == []


@pytest.mark.skipif("XILINX_XRT" not in os.environ, reason="XILINX_XRT is not set")
def test_the_xrt_module_compiles_with_hardware_contexts():
    sources = resource_directory() / "xrt"
    lines = ['#include "runtime/xrt/module/module.cpp"', "static_assert(TILEWRIGHT_HARDWARE_CONTEXTS);"]
    flags = [
        "-std=c++20",
        "-Wall",
        "-Werror",
        f"-I{sources}",
        "-isystem",
        Path(os.environ["XILINX_XRT"], "include"),
    ]
    subprocess.run(
        [amd_headers.CLANG, *flags, "-fsyntax-only", "-xc++", "-"],
        input="\n".join(lines),
        text=True,
        check=True,
    )


@on_each_device
def test_a_main_that_copies_clears_and_counts_compiles(build, device):
    def callgraph(x, out, n):
        ops = OnTheArray()
        fold, total = ops.fold(), np.zeros((4, 16), np.uint8)
        for r in tw.range(n):
            total = fold(x[r], total)
        out[...] = ops.bump()(np.pad(total.T, 1))

    build(
        callgraph, np.zeros((9, 64), np.uint8), np.zeros((18, 6), np.uint8), tw.Variable(1, 9), device=device
    )
