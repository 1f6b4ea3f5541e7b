"""Multiplies int8 matrices on every core of the array, with one accumulator on each."""

from itertools import product
from typing import Any

import numpy as np

import tilewright as tw

BLOCK = 64
TILES = {"npu1": (4, 8, 8), "npu2": (8, 8, 8)}  # the rows, depth and columns of one vector multiplication
COLUMNS = {"npu1": 4, "npu2": 8}
ROWS = 4

# Each block is a row-major array of row-major tiles.
SOURCE = """
#include <aie_api/aie.hpp>

extern "C" void multiply_add(const int8 *a, const int8 *b, int32 *c) {
  using Product = aie::mmul<R, S, T, int8, int8, acc32>;
  for (int i = 0; i < BLOCK / R; ++i) {
    for (int j = 0; j < BLOCK / T; ++j) {
      int32 *tile = c + (i * (BLOCK / T) + j) * R * T;
      Product sum(aie::load_v<R * T>(tile));
      for (int k = 0; k < BLOCK / S; ++k) {
        sum.mac(aie::load_v<R * S>(a + (i * (BLOCK / S) + k) * R * S),
                aie::load_v<S * T>(b + (k * (BLOCK / T) + j) * S * T));
      }
      aie::store_v(tile, sum.to_vector<int32>());
    }
  }
}
"""


def blocks(matrix: Any, height: int, width: int) -> Any:
    """A view in which [i, j] is a block."""
    return matrix.reshape(-1, height, matrix.shape[1] // width, width).transpose(0, 2, 1, 3)


class WholeArrayProduct(tw.AppBuilder):
    """c = a @ b. A block of a goes to a whole row of cores, and a block of b to a whole column."""

    def __init__(self, device: str) -> None:
        super().__init__()
        self.tile = TILES[device]
        self.columns = COLUMNS[device]
        self.cores = {place: self.kernel() for place in product(range(ROWS), range(self.columns))}

    def kernel(self) -> tw.Kernel:
        defines = dict(zip("RST", self.tile, strict=True), BLOCK=BLOCK)
        return tw.Kernel(SOURCE, inout="c", defines=defines)

    def callgraph(self, a: Any, b: Any, c: Any) -> None:
        r, s, t = self.tile
        a, b, c = (blocks(matrix, BLOCK, BLOCK) for matrix in (a, b, c))
        zeros = np.zeros((BLOCK // r, BLOCK // t, r, t), np.int32)
        for top, left in product(range(0, c.shape[0], ROWS), range(0, c.shape[1], self.columns)):
            sums = dict.fromkeys(self.cores, zeros)
            for k in range(len(b)):
                rows = [blocks(a[top + i, k], r, s) for i in range(ROWS)]
                columns = [blocks(b[k, left + j], s, t) for j in range(self.columns)]
                for (i, j), multiply_add in self.cores.items():
                    sums[i, j] = multiply_add(rows[i], columns[j], sums[i, j])
            for (i, j), block in sums.items():
                blocks(c[top + i, left + j], r, t)[...] = block


def main() -> None:
    a, b = np.random.default_rng(0).integers(-128, 128, (2, 1024, 1024), np.int8)
    for device in TILES:
        c = np.zeros((1024, 1024), np.int32)
        design = WholeArrayProduct(device).compile(a, b, c, device=device)
        with design.load() as runner:
            runner.call(a, b, c)
        np.testing.assert_array_equal(c, a.astype(np.float64) @ b.astype(np.float64))
        read = design.report()["host_bytes"]["read"]
        print(f"{device}: the product agrees with NumPy's, and reads {read / 2**20:.0f} MiB from the host.")


if __name__ == "__main__":
    main()
