"""`Design.to_mlir`. MLIR-AIE itself is not at hand, so the text is read back here by its documented rules."""

import ctypes
import json
import pickle
import re
import shutil
import subprocess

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
    assert "aie.device(npu2_2col)" in mlir and "AIE." not in mlir.partition("\n")[2]
    for column, row in fan.report()["tiles"].values():
        assert f"aie.core(%tile{column}{row})" in mlir
    assert re.findall(r"objectfifo\.link .* \((.*)\)", mlir) == ["[] [0, 64, 128]", "[0, 64, 128] []"]
    assert set(re.findall(r"rtp_write\(.*, (\d+)\)", mlir)) == {str(np.float32(2.5).view(np.int32))}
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
