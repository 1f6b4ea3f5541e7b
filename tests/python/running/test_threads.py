"""Long firings run on several threads. Nothing that a user can see depends on that."""

import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import tilewright as tw

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two processors")

SOURCE = """
#include <stdint.h>
extern "C" void churn(const int32_t* x, int32_t* y) {
  static uint32_t state = 1;
  for (int i = 0; i < 20000; ++i) state = state * 1664525 + (state >> 7) + x[i % 16];
  if (x[0] == -1) *static_cast<volatile int32_t*>(nullptr) = 0;
  for (volatile int spin = 0; x[0] == -2;) spin = 1;
  for (int i = 0; i < 16; ++i) y[i] = state + i;
  MORE
}
"""


class Lanes(tw.AppBuilder):
    def __init__(self, more=""):
        super().__init__()
        source = "#include <stdio.h>\n" + SOURCE.replace("MORE", more)
        self.kernels = [tw.Kernel(source, outputs={"y": "x"}) for _ in range(4)]

    def callgraph(self, x, out):
        for row in range(len(x)):
            out[row] = self.kernels[row % 4](x[row])


def rows():
    return np.arange(64 * 16, dtype=np.int32).reshape(64, 16), np.zeros((64, 16), np.int32)


def threads_of_workers():
    tasks = Path("/proc/self/task").iterdir()
    children = (child for task in tasks for child in (task / "children").read_text().split())
    return {child: len(os.listdir(f"/proc/{child}/task")) for child in children}


def test_results_and_state_are_the_same_whatever_the_threads(monkeypatch):
    seen, counts = [], []
    x, out = rows()
    design = Lanes().compile(x, out)
    for threads in ("1", "2"):
        monkeypatch.setenv("TILEWRIGHT_THREADS", threads)
        others = threads_of_workers()
        with design.load() as runner:
            seen.append([(runner.call(x, out), out.copy())[1] for _ in range(6)])
            counts += [count for child, count in threads_of_workers().items() if child not in others]
    np.testing.assert_array_equal(*seen)
    assert counts[1] == counts[0] + 1


def test_operators_give_the_same_bits(monkeypatch):
    x = np.random.default_rng(0).standard_normal((256, 256)).astype(ml_dtypes.bfloat16)
    results = []
    for threads in ("1", "8"):
        monkeypatch.setenv("TILEWRIGHT_THREADS", threads)
        results.append(tw.jit(lambda x: tw.nn.softmax(x @ x) @ x)(x).tobytes())
    assert results[0] == results[1]


@pytest.mark.parametrize(("poison", "id"), [(-1, "kernel-crash"), (-2, "kernel-timeout")])
@pytest.mark.parametrize("row", range(40, 44))
def test_a_fault_names_its_own_firing(row, poison, id):
    x, out = rows()
    with Lanes().compile(x, out).load(timeout=0.5) as runner:
        for _ in range(4):
            runner.call(x, out)
        x[row, 0] = poison
        with pytest.raises(tw.KernelFault) as caught:
            runner.call(x, out)
    assert caught.value.id == id
    assert f"churn_{row % 4}" in str(caught.value) and "10" in str(caught.value)


def test_what_kernels_print_keeps_its_order(capfd):
    x, out = rows()
    printed = []
    with Lanes('printf("%d\\n", x[0]);').compile(x, out).load() as runner:
        for _ in range(6):
            runner.call(x, out)
            printed.append(capfd.readouterr().out)
    assert len(printed[-1].split()) == 64 and len(set(printed[1:])) == 1


@pytest.mark.parametrize("text", ["0", "two", "1.5"])
def test_a_wrong_limit_is_named(text, monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_THREADS", text)
    with pytest.raises(tw.Error, match="TILEWRIGHT_THREADS"):
        Lanes().run(*rows())
