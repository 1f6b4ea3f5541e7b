"""`Design.to_mlir`. MLIR-AIE itself is not at hand, so the text is read back here by its documented rules."""

import collections
import ctypes
import json
import os
import pickle
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tilewright as tw
from tilewright._core.support import resource_directory

SCALE = """
#include <stdint.h>
template <typename T, int N = 64>
void scale(const T* x, T* y, float gain) {
  for (int i = 0; i < N; ++i) y[i] += x[i] * gain;
}
"""


def scale():
    return tw.Kernel(SCALE, outputs={"y": "x"})


def design_of(callgraph, *args, **options):
    return type("App", (tw.AppBuilder,), {"callgraph": staticmethod(callgraph)})().compile(*args, **options)


def words_moved(mlir, buffer):
    fields = re.search(rf"dma_memcpy_nd\(%{buffer}(\[.*?\])(\[.*?\])(\[.*?\])\)", mlir).groups()
    offsets, sizes, strides = map(json.loads, fields)
    assert sizes[0] <= 64 and sizes[2] <= 1023 and (sizes[3] <= 1023 or sizes[:3] == [1, 1, 1])
    return (np.dot(offsets, strides) + np.tensordot(strides, np.indices(sizes), 1)).ravel()


@pytest.mark.parametrize(
    "views",
    [
        lambda a: a.reshape(-1, 64),
        lambda a: a.reshape(-1, 128)[1:, 32:96],
        lambda a: a.reshape(-1, 64, 2)[..., 1],
        lambda a: [t for band in a.reshape(-1, 8, 32, 8).transpose(0, 2, 1, 3)[:5] for t in band],
    ],
)
def test_a_transfer_moves_the_traced_words(views):
    kernel, x = scale(), np.arange(1 << 18, dtype=np.int32)
    out = np.zeros((len(views(x)), 64), np.int32)

    def callgraph(x, out):
        for r, view in enumerate(views(x)):
            out[r] = kernel(view, 1.0)

    mlir = design_of(callgraph, x, out).to_mlir()
    np.testing.assert_array_equal(words_moved(mlir, "itbuffer_0"), np.ravel(views(x)))
    np.testing.assert_array_equal(words_moved(mlir, "itbuffer_1"), np.arange(out.size))


@pytest.fixture(scope="module")
def fan():
    def callgraph(x):
        return tw.MTConcat([scale()(piece, 2.5) for piece in tw.MTSplit(x, 3)])

    return design_of(callgraph, np.zeros((3, 64), np.int32), device="npu2", columns=2)


def test_the_text_is_placed_and_in_the_current_spelling(fan):
    mlir = fan.to_mlir()
    assert "aie.runtime_sequence(" in mlir
    assert "aie.device(npu2_2col)" in mlir and "AIE." not in mlir.partition("\n")[2]
    for column, row in fan.report()["tiles"].values():
        assert f"aie.core(%tile{column}{row})" in mlir
    assert re.findall(r"objectfifo\.link .* \((.*)\)", mlir) == ["[] [0, 64, 128]", "[0, 64, 128] []"]
    assert set(re.findall(r"constant (\d+) : i32", mlir)) == {str(np.float32(2.5).view(np.int32))}
    assert set(re.findall(r"dma_wait \{symbol = (@\w+)", mlir)) <= set(re.findall(r"objectfifo (@\w+)", mlir))
    assert pickle.loads(pickle.dumps(fan)).to_mlir() == mlir


def test_the_exported_sources_compute_what_the_cores_call_for(fan, tmp_path):
    (name,) = set(re.findall(r'link_with="(\w+)\.o"', fan.to_mlir(tmp_path)))
    assert f"OBJECTS = {name}.o" in (tmp_path / "Makefile").read_text()
    compiler = shutil.which("clang++-19") or "clang++"
    include = resource_directory() / "include"
    command = [compiler, "-std=c++20", "-shared", "-fPIC", "-I", include, f"{name}.cc", "-o", "kernel.so"]
    subprocess.run(command, cwd=tmp_path, check=True)
    x, y = np.arange(0, 128, 2, dtype=np.int32), np.full(64, 7, np.int32)
    gain = int(np.float32(2.5).view(np.int32))
    getattr(ctypes.CDLL(str(tmp_path / "kernel.so")), name)(x.ctypes, y.ctypes, gain)
    np.testing.assert_array_equal(y, x * 2.5)


def test_what_cannot_be_exported_is_refused_by_this_method_alone(tmp_path):
    kernel, x = scale(), np.zeros((4, 64), np.int32)
    design = design_of(lambda x: [kernel(x[r], r) for r in range(4)], x)
    with pytest.raises(tw.GraphError, match="cannot express that"):
        design.to_mlir(tmp_path / "export")
    assert not (tmp_path / "export").exists()
    assert pickle.loads(pickle.dumps(design)).save(tmp_path).exists()


MIX = 'extern "C" void mix(int* a, int* b, int* c, int* y) { y[0] = a[0] + b[0] + c[0]; }'
ROWS = 12
WINDOWS = {
    "stencil": [(max(r - 1, 0), r, min(r + 1, ROWS - 1)) for r in range(ROWS)],
    "groups": [(r + 2, r, r + 1) for r in range(0, ROWS, 3)],
    "skips": [(r + 1, r + 1, r + 2) for r in range(0, ROWS - 3, 3)],
    "reuse": [(r // 2, r // 2, r // 2 + 1) for r in range(2 * ROWS - 2)],
}


def objects_taken(mlir, function):
    """The objects of each call in one pass of a core, by the rules of MLIR-AIE's programming guide."""
    (core,) = [text for text in mlir.split("aie.core")[1:] if f"_{function}(" in text]
    lines = [line.strip() for line in core.splitlines()]
    first, held, values, calls = collections.Counter(), collections.Counter(), {}, []
    depths = {
        name: max(map(int, re.findall(r"\d+", depth)))
        for name, depth in re.findall(r"objectfifo (@\w+)\(.*\}, (\d+ |\[.*\])", mlir)
    }

    def execute(at):
        while (line := lines[at]) != "}":
            if found := re.match(r"(%\w+) = arith.constant (\d+) : index", line):
                values[found[1]] = int(found[2])
            elif found := re.match(r"scf.for .* to (%\w+)", line):
                at = [execute(at + 1) for _ in range(values[found[1]])][-1]
            elif found := re.match(r"(%\w+) = aie.objectfifo.acquire (@\w+)\(\w+, (\d+)\)", line):
                held[found[2]] = max(held[found[2]], int(found[3]))
                assert 0 < held[found[2]] <= depths[found[2]]
                values[found[1]] = range(first[found[2]], first[found[2]] + int(found[3]))
            elif found := re.match(r"(%\w+) = aie.objectfifo.subview.access (%\w+)\[(\d+)\]", line):
                values[found[1]] = values[found[2]][int(found[3])]
            elif found := re.match(r"aie.objectfifo.release (@\w+)\(\w+, (\d+)\)", line):
                assert 0 < int(found[2]) <= held[found[1]]
                held[found[1]] -= int(found[2])
                first[found[1]] += int(found[2])
            elif line.startswith("func.call"):
                calls.append(tuple(values[name] for name in re.findall(r"%\w+", line)))
            at += 1
        return at

    start = next(at for at, line in enumerate(lines) if line.startswith("scf.for %firing")) + 1
    while max(first.values(), default=0) < ROWS:
        execute(start)
        assert not +held
    return calls, first


def window_design(windows, from_host):
    mix, before = tw.Kernel(MIX, outputs={"y": "a"}), scale()

    def callgraph(x, out):
        made = []
        for r, window in enumerate([*windows, (ROWS - 1,)]):
            made += [x[i] if from_host else before(x[i], 1.0) for i in range(len(made), max(window) + 1)]
            if r < len(windows):
                out[r] = mix(*(made[i] for i in window))

    return design_of(callgraph, np.zeros((ROWS, 64), np.int32), np.zeros((len(windows), 64), np.int32))


@pytest.mark.parametrize(
    ("name", "from_host"),
    [*((name, False) for name in WINDOWS), ("stencil", True), ("groups", True), ("reuse", True)],
)
def test_a_firing_takes_several_objects_of_one_fifo(name, from_host):
    mlir = window_design(WINDOWS[name], from_host).to_mlir()
    calls, released = objects_taken(mlir, "mix")
    assert calls == [(*window, r) for r, window in enumerate(WINDOWS[name])]
    assert sorted(released.values()) == sorted([ROWS, len(calls)])
    np.testing.assert_array_equal(words_moved(mlir, "itbuffer_0"), np.arange(ROWS * 64))
    assert mlir.count("func.call") <= 6


def test_a_window_that_is_too_long_is_refused():
    with pytest.raises(tw.GraphError, match="must hold 12 objects"):
        window_design([(0, 5, 11)], False).to_mlir()


@pytest.mark.skipif("MLIR_AIE_INSTALL_DIR" not in os.environ, reason="MLIR_AIE_INSTALL_DIR is not set")
def test_mlir_aie_defines_every_operation_and_attribute(fan):
    dialects = Path(os.environ["MLIR_AIE_INSTALL_DIR"], "include/aie/Dialect")
    definitions = {}
    for dialect, file in {"aie": "AIE/IR/AIEOps.td", "aiex": "AIEX/IR/AIEX.td"}.items():
        for text in (dialects / file).read_text().split("\ndef ")[1:]:
            if found := re.match(r'\w+\s*:\s*AIEX?_Op<\s*"([\w.]+)"', text):
                definitions[f"{dialect}.{found[1]}"] = text
    for mlir in (fan.to_mlir(), window_design(WINDOWS["stencil"], True).to_mlir()):
        for line in mlir.splitlines()[1:]:
            operation = re.search(r"(?<![!\w])aiex?\.[\w.]+", line)
            if operation or "link_with" in line:
                definition = definitions[operation[0] if operation else "aie.core"]
                for attribute in re.findall(r"[{,] ?(\w+) ?= ?", line):
                    assert f"${attribute}" in definition, line
