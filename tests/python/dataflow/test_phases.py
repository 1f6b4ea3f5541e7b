"""Kernels that share tiles, blocks of several sizes, and calls of several configurations."""

import numpy as np
import pytest
from dataflow_kernels import application, check, check_calls
from frontend_kernels import app_of, noise

import tilewright as tw


def tiles_of(design):
    with design.load() as runner:
        return [instance["tile"] for instance in runner._core.instances()]


def test_kernels_that_are_pinned_to_one_tile_take_turns():
    def program(ops, x, out):
        first, second, third = ops.bump((0, 2)), ops.blend((0, 2)), ops.fold((0, 2))
        for r in range(len(x)):
            out[r] = third(x[r], second(first(x[r]), x[r]))

    args = noise(10, 256), noise(10, 256)
    check(program, *args)
    assert tiles_of(application(program).compile(*args)) == [(0, 2)] * 3


def test_a_kernel_takes_blocks_of_several_sizes():
    def program(ops, x, out):
        first, second, stage = ops.bump(), ops.bump(), ops.stage()
        for start in range(0, len(x), 1024):
            out[start : start + 1024] = second(stage(first(x[start : start + 1024])))

    check(program, noise(5003), noise(5003))


def layers(count, width):
    def program(ops, x, out):
        current = x
        for layer in range(count):
            following = out if layer == count - 1 else ops.scratch(x.shape, np.uint8)
            kernels = [ops.bump() for _ in range(width)]
            for r in range(len(x)):
                following[:, r] = kernels[r % width](current[r], layer)
            current = following

    return program


@pytest.mark.parametrize(("device", "cores"), [("npu1", 16), ("npu2", 32)])
def test_each_phase_gets_all_the_cores(device, cores):
    args = noise(64, 64, 8), noise(64, 64, 8)
    design = application(layers(3, cores)).compile(*args, device=device)
    check_calls(design, layers(3, cores), [args])
    tiles = tiles_of(design)
    assert [len(set(tiles[first : first + cores])) for first in range(0, 3 * cores, cores)] == [cores] * 3


TABLE = """
#include <stdint.h>
template <int Step> void look_up(const uint8_t *x, uint8_t *y) {
  struct Table { uint8_t at[40000]; };
  static constexpr Table table = [] {
    Table made{};
    for (int i = 0; i < 40000; ++i) made.at[i] = i / 150 + Step;
    return made;
  }();
  for (int i = 0; i < 64; ++i) y[i] = table.at[x[i] * 150];
}
"""


def test_what_does_not_fit_together_takes_several_configurations(tmp_path):
    kernels = [tw.Kernel(TABLE, outputs={"y": "x"}).specialize(step) for step in range(6)]

    def callgraph(x, out):
        for r, row in enumerate(x):
            for kernel in kernels:
                row = kernel(row)
            out[r] = row

    x, out = noise(5, 64), noise(5, 64)
    design = app_of(callgraph).compile(x, out, device="npu1", columns=1)
    assert design.report()["configurations"] == 2
    path = design.save(tmp_path)
    assert tw.validate(path) == []
    firings = []
    with tw.AppRunner(path) as runner:
        runner.call(x, out, on_firing=lambda firing: firings.append((firing.instance, firing.number)))
    np.testing.assert_array_equal(out, x + 15)
    assert sorted(firings) == sorted((kernel.name, r) for kernel in kernels for r in range(5))
