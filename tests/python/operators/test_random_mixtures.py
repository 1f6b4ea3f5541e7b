"""Seeded callgraphs that mix operators with kernels and run-time loops, against their plain runs."""

import os

import numpy as np
import pytest
from operator_checks import sample

import tilewright as tw

SOURCE = """
#include <stdint.h>
extern "C" void mix(const int32_t* a, const int32_t* b, int32_t* y, int count) {
  for (int i = 0; i < count; ++i) y[i] = 3 * a[i] - b[i];
}
"""


class Mixture(tw.AppBuilder):
    def __init__(self, seed):
        super().__init__()
        self.seed = seed
        # Without kernels, the operators have the memory tiles to themselves.
        self.kernels = [tw.Kernel(SOURCE, outputs={"y": "a"}) for _ in range(seed % 3)]

    def callgraph(self, x, out, n):
        rng = np.random.default_rng(self.seed)
        rows, width = out.shape
        values = [x[0], x[1] + 1]
        for _ in range(4):
            a, b = (values[index] for index in rng.integers(len(values), size=2))
            weights = rng.integers(-128, 128, (width, width), np.int8)
            kind = rng.integers(5 if self.kernels else 3)
            if kind == 0:
                values.append(np.matmul(a.astype(np.int8), weights, dtype=np.int32) ^ b)
            elif kind == 1:
                values.append(a - b.max(axis=int(rng.integers(2)), keepdims=True))
            elif kind == 2:
                total = a + 0
                for turn in tw.range(n):
                    total += np.matmul((x[turn] + total).astype(np.int8), weights, dtype=np.int32)
                values.append(total)
            else:
                kernel, made = self.kernels[rng.integers(len(self.kernels))], tw.scratch(out.shape, np.int32)
                for row in range(rows):
                    made[row] = kernel(a[row], b[rows - 1 - row if kind == 4 else row], width)
                values.append(made)
        out[...] = sum(values[2:], values[1]) + x[2]


@pytest.mark.parametrize("seed", range(int(os.environ.get("TILEWRIGHT_TEST_SEEDS", "24"))))
def test_a_mixture(seed):
    rng = np.random.default_rng(seed)
    x = sample((3, rng.choice([5, 64, 131]), rng.choice([12, 96, 260])), np.int32, seed)
    ours, plain = np.zeros((2, *x.shape[1:]), np.int32)
    app = Mixture(seed)
    design = app.compile(x, ours, tw.Variable(3, maximum=3), device=f"npu{1 + seed % 2}")
    with design.load(schedule_seed=seed if seed % 4 == 0 else None) as runner:
        for count in (2, 0, 3):
            runner.call(x=x, out=ours, n=count)
            app(x, plain, tw.Variable(count, maximum=3))
            np.testing.assert_array_equal(ours, plain)
