"""MLIR-AIE's matrix kernels, unchanged. MLIR_AIE_SOURCE is a checkout of that project."""

import os
from pathlib import Path

import numpy as np
import pytest
from frontend_kernels import app_of

import tilewright as tw

SOURCE = os.environ.get("MLIR_AIE_SOURCE", "")
pytestmark = pytest.mark.skipif(not SOURCE, reason="MLIR_AIE_SOURCE is not set")


def tiled(matrix, height, width):
    return matrix.reshape(-1, height, matrix.shape[1] // width, width).transpose(0, 2, 1, 3)


@pytest.mark.parametrize(("device", "folder", "r"), [("npu1", "aie2", 4), ("npu2", "aie2p", 8)])
def test_mm(device, folder, r):
    path = Path(SOURCE, "aie_kernels", folder, "mm.cc")
    mm = tw.Kernel(path, top_function="matmul_i8_i32", inout="c_out", defines={"i8_i32_ONLY": None})

    def callgraph(a, b, c):
        total = np.zeros((64 // r, 8, r, 8), np.int32)
        for k in range(0, 256, 64):
            total = mm(tiled(a[:, k : k + 64], r, 8), tiled(b[k : k + 64], 8, 8), total)
        tiled(c, r, 8)[...] = total

    a, b = (np.random.default_rng(0).integers(-128, 128, shape, np.int8) for shape in [(64, 256), (256, 64)])
    c = np.zeros((64, 64), np.int32)
    app_of(callgraph).run(a, b, c, device=device, checks=True)
    np.testing.assert_array_equal(c, a.astype(int) @ b)


def test_cascade_mm():
    path = Path(SOURCE, "aie_kernels/aie2/cascade_mm.cc")
    kernels = [
        tw.Kernel(path, top_function=f"matmul_scalar_cascade_{role}_i16_i32", inout="c_out")
        for role in ("put_only", "put_get", "put_get", "get_only")
    ]
    tw.cascade(*kernels)

    def callgraph(a, b):
        totals = [np.zeros((64, 64), np.int32)] * 4
        for k in range(8):
            totals[k % 4] = kernels[k % 4](a[:, 64 * k : 64 * k + 64], b[64 * k : 64 * k + 64], totals[k % 4])
        return totals[-1]

    a, b = (np.random.default_rng(0).integers(-999, 999, shape, np.int16) for shape in [(64, 512), (512, 64)])
    np.testing.assert_array_equal(app_of(callgraph).run(a, b), a.astype(int) @ b)
    np.testing.assert_array_equal(app_of(callgraph)(a, b), a.astype(int) @ b)
