"""Under default settings a kernel gives the right bytes or a fault, however it is run."""

import functools
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from runner_apps import WORDS, fan, line_of, play, rows, single, tricks

import tilewright as tw

pytestmark = pytest.mark.filterwarnings("ignore:.*(unportable-call|stack-unchecked)")

TALL = 64  # rows; a call of so many is not checked again unless a parameter changes

# `how` picks a loop, as the optimiser treats each in its own way.
LOOPS = """#include <aie_api/aie.hpp>
static int32_t total, history[8], *next = history;
static const int32_t squares[5] = {0, 1, 4, 9, 16};
static int32_t start = (printf("constructed\\n"), 1000);
extern "C" void loops(int32_t *x, int32_t *y, int32_t how, int32_t n) {
  if (how == 0) for (int i = 0; i < n; ++i) y[i] += x[i];
  if (how == 1) for (int i = 0; i < 16; ++i) y[i] = x[n - 1 - i];
  if (how == 2) for (int i = 0; i < 16; ++i) y[i] = x[i + n] * 3;
  if (how == 3) aie::store_v(y, aie::load_unaligned_v<16>(x + n));
  if (how == 4) aie::store_unaligned_v(y + n, aie::load_v<16>(x));
  if (how == 5) {
    int32_t local[12];
    for (int i = 0; i < 12; ++i) local[i] = x[i];
    y[0] = local[n];
  }
  if (how == 6) y[0] = squares[n];
  if (how == 7) {
    y[0] = total += n;
    y[1] = *next;
    *next = x[0];
    next = next == history + 7 ? history : next + 1;
    y[2] = ++start;
    y[3] = aie::accum<acc32, 32>(aie::broadcast<int16, 32>(3)).to_vector<int16>(1)[0];
    if (start == 1001) aie::set_rounding(aie::rounding_mode::ceil), printf("first\\n");
  }
  if (how == 8) *(v16int32 *)y = add(*(v16int32 *)(x + n), *(v16int32 *)x);
}
"""
ADD, REVERSE, SHIFT, VECTOR_LOAD, VECTOR_STORE, LOCAL, TABLE, STATE, NATIVE_LOAD = range(9)

LOOKUP = """extern "C" void lookup(int32_t *x, int32_t *y) {
  for (int i = 0; i < 16; ++i) y[i] = x[x[i]];
}
"""


def loops(**options):
    return tw.Kernel(LOOPS, outputs={"y": "x"}, top_function="loops", name="k", **options)


class Rows(tw.AppBuilder):
    def __init__(self, kernel, *scalars):
        super().__init__()
        self.k, self.scalars = kernel, scalars

    def callgraph(self, x, y):
        for row in range(len(x)):
            y[row] = self.k(x[row], *self.scalars)


def frame(height=TALL):
    return np.arange(1, height * WORDS + 1, dtype=np.int32).reshape(height, WORDS)


@functools.cache
def design(**options):
    return Rows(loops(**options), ADD, WORDS).compile(frame(), frame())


def result(runner, how, n, x=None):
    runner.k.how.value, runner.k.n.value = how, n
    y = np.full_like(frame(), -1)
    runner.call(frame() if x is None else x, y)
    return y


def fault(action, *arguments):
    with pytest.raises(tw.KernelFault) as raised:
        action(*arguments)
    return raised.value


@pytest.mark.parametrize("options", [{}, {"checks": True}, {"schedule_seed": 3}])
def test_outputs_start_as_zeros_in_every_firing(options):
    with design().load(**options) as runner:
        for n in [WORDS] * 4 + [5] * 4:  # checked, fast, recorded and replayed
            assert np.array_equal(result(runner, ADD, n), frame() * (np.arange(WORDS) < n))


def test_a_kernel_is_held_to_overwriting():
    with design(overwrites=True).load() as runner:
        assert np.array_equal(result(runner, REVERSE, WORDS), frame()[:, ::-1])
        assert fault(result, runner, ADD, WORDS).id == "kernel-unwritten-read"
        partial = fault(result, runner, TABLE, 2)
        assert partial.id == "kernel-unwritten-output" and "byte 4 of 'y'" in str(partial)


@pytest.mark.filterwarnings("ignore:.*no-model")
@pytest.mark.parametrize("way", ["run", "verify", "plain", "direct"])
def test_an_overrun_is_a_fault_however_the_kernel_is_run(way):
    app, x = Rows(loops(), REVERSE, 4 * WORDS), frame()
    action = {
        "run": lambda: app.run(x, x.copy()),
        "verify": lambda: app.verify(x, x.copy()),
        "plain": lambda: app.callgraph(x, x.copy()),
        "direct": lambda: app.k(x[0], REVERSE, 4 * WORDS),
    }[way]
    raised = fault(action)
    assert raised.id == "kernel-out-of-bounds" and "outside 'x'" in str(raised)
    assert "x[n - 1 - i]" in str(raised)


@pytest.mark.parametrize(
    ("how", "good", "bad", "expected", "words"),
    [
        (ADD, WORDS, WORDS + 1, "kernel-out-of-bounds", "which has 64 bytes"),
        (SHIFT, 0, 1, "kernel-out-of-bounds", "outside 'x'"),
        (SHIFT, 0, -1, "kernel-out-of-bounds", "at byte -4 of 'x'"),
        (SHIFT, 0, 1 << 27, "kernel-out-of-bounds", "outside its buffers"),
        (VECTOR_LOAD, WORDS, WORDS + 1, "kernel-out-of-bounds", "read 64 bytes outside 'x'"),
        (VECTOR_LOAD, -WORDS, -WORDS - 1, "kernel-out-of-bounds", "read 64 bytes outside 'x'"),
        (NATIVE_LOAD, WORDS, 2 * WORDS, "kernel-out-of-bounds", "outside 'x'"),
        (VECTOR_STORE, 0, 1, "kernel-out-of-bounds", "wrote 64 bytes outside 'y'"),
        (LOCAL, 11, 12, "kernel-bad-access", "local arrays"),
        (LOCAL, 0, -1, "kernel-bad-access", "local arrays"),
        (LOCAL, 0, 1000, "kernel-bad-access", "local arrays"),
        (TABLE, 4, 5, "kernel-bad-access", "at byte 20 of 'squares', which has 20 bytes"),
    ],
)
def test_a_change_of_parameter_is_checked(how, good, bad, expected, words):
    with design().load() as runner:
        first, *later = (result(runner, how, good) for _ in range(4))
        assert all(np.array_equal(first, y) for y in later)
        raised = fault(result, runner, how, bad)
    assert raised.id == expected and words in str(raised)


def test_a_parameter_that_changes_in_every_call_is_still_checked():
    with design().load() as runner:
        for call in range(40):
            result(runner, ADD, call % WORDS)
        assert fault(result, runner, ADD, WORDS + 1).id == "kernel-out-of-bounds"


def test_an_overhanging_vector_load_waits_for_checks():
    with design().load() as runner:
        assert np.array_equal(result(runner, VECTOR_LOAD, 1)[:, :-1], frame()[:, 1:])
    with design().load(checks=True) as runner:
        assert fault(result, runner, VECTOR_LOAD, 1).id == "kernel-out-of-bounds"


@pytest.mark.parametrize(("height", "index"), [(1, -1), (1, WORDS), (TALL, 2 * WORDS), (TALL, -5000)])
def test_an_index_from_the_data_of_a_later_call(height, index):
    x = frame(height) % WORDS
    y = np.zeros_like(x)
    with Rows(tw.Kernel(LOOKUP, outputs={"y": "x"})).compile(x, y).load() as runner:
        for _ in range(4):
            runner.call(x, y)
            assert np.array_equal(y, np.take_along_axis(x, x, axis=1))
        x[-1, 3] = index
        raised = fault(runner.call, x, y)
    assert raised.id == "kernel-out-of-bounds" and raised.diagnostic.line == 2


LATE = """#include <aie_api/aie.hpp>
static struct { int32_t table[64], *kept; } own;
extern "C" void late(int32_t *x, int32_t *y) {
  int32_t *from[] = {x, own.table, own.kept};
  aie::store_v(y, aie::load_unaligned_v<16>(from[x[0]] + x[1]));
  own.table[x[2]] = 0;
  own.kept = x;
}
"""


@pytest.mark.parametrize(("source", "index"), [(0, WORDS + 1), (0, -17), (1, 67), (1, -17), (2, 0)])
def test_a_vector_load_is_checked_late_in_a_long_call(source, index):
    """By then, checked code passes most such loads by itself."""
    x = np.zeros((TALL, WORDS), np.int32)
    x[::2, :2] = 1, 48
    app = Rows(tw.Kernel(LATE, outputs={"y": "x"}))
    app.run(x, np.zeros_like(x))
    x[-1, :2] = source, index
    assert fault(app.run, x, np.zeros_like(x)).diagnostic.line == 5


@pytest.mark.parametrize("checks", [False, True])
def test_an_overrun_that_nothing_reads_is_still_a_fault(checks):
    source = """template <class T> __attribute__((noinline)) void put(T *to, int n) { to[n] = n; }
    extern "C" void k(int32_t *x, int32_t *y) { int32_t scratch[16]; put(scratch, x[0]); y[0] = 1; }"""
    app, x = Rows(tw.Kernel(source, outputs={"y": "x"})), np.full((1, WORDS), 16, np.int32)
    assert fault(lambda: app.run(x, x.copy(), checks=checks)).diagnostic.line == 1


def test_an_output_that_is_written_backwards_must_still_be_whole():
    source = """extern "C" void back(int32_t *x, int32_t *y) {
      for (int i = 15; i >= 0; --i) if (i != x[0]) static_cast<volatile int32_t *>(y)[i] = i;
    }"""
    app, x = (
        Rows(tw.Kernel(source, outputs={"y": "x"}, overwrites=True)),
        np.full((TALL, WORDS), -1, np.int32),
    )
    app.run(x, y := np.zeros_like(x))
    assert (y == np.arange(WORDS)).all()
    x[-1, 0] = 7
    assert "28" in str(fault(app.run, x, y))


@pytest.mark.parametrize("checks", [False, True])
def test_statics_and_modes_carry_over_between_checked_and_fast_code(checks, capsys):
    amounts = [1, 1, 1, 2, 2, *range(20), 7, 7]
    app = design()
    capsys.readouterr()
    with app.load(checks=checks) as runner:
        y = np.concatenate([result(runner, STATE, n) for n in amounts])
    firsts = np.tile(frame()[:, 0], len(amounts))
    assert np.array_equal(y[:, 0], np.cumsum(np.repeat(amounts, TALL)))
    assert np.array_equal(y[:, 1], np.concatenate([np.zeros(8), firsts[:-8]]))
    assert np.array_equal(y[:, 2], 1001 + np.arange(len(y)))
    assert y[0, 3] == 1 and (y[1:, 3] == 2).all()
    assert capsys.readouterr().out == "constructed\nfirst\n"


TAKING_TURNS = """static int up(int v) { return v + 1; }
static int down(int v) { return v - 1; }
static int (*step)(int) = up;
extern "C" void turns(int32_t *x, int32_t *y) {
  y[0] = step(x[0]);
  step = step == up ? down : up;
}
"""


def test_a_function_has_one_address_in_every_call():
    x, y = frame(), frame()
    with (
        Rows(tw.Kernel(TAKING_TURNS, outputs={"y": "x"}, top_function="turns")).compile(x, y).load() as runner
    ):
        for _ in range(3):
            runner.call(x, y)
            assert np.array_equal(y[:, 0] - x[:, 0], np.resize([1, -1], TALL))


def test_a_write_to_a_shared_input_is_a_fault():
    with fan().load() as runner:
        play(runner.left, "scribble", 5)
        raised = fault(runner.call, rows(), rows(), rows())
    assert (raised.id, raised.diagnostic.line) == ("kernel-shared-input", line_of("scribble"))


def test_an_input_of_ones_own_may_be_scratch_in_any_call():
    with single().load() as runner:
        for at in [5, 5, 5, *range(WORDS), 3, 3]:
            play(runner.k, "scribble", at)
            y = np.zeros_like(rows())
            runner.call(rows(), y)
            assert np.array_equal(y, rows() + 100)


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
from test_default_checks import *
for checks in (False, True):
    with design().load(checks=checks) as runner:
        assert np.array_equal(result(runner, ADD, WORDS), frame())
        print(fault(result, runner, SHIFT, 1).id)
"""


def test_checks_work_under_a_cap_on_memory():
    settings = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", CAPPED]
    printed = subprocess.check_output(command, env=settings, text=True)
    assert printed.count("kernel-out-of-bounds") == 2


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_direct_call_works_in_a_forked_child():
    kernel, x, done = tricks("k"), rows()[0], threading.Event()

    def works():
        return np.array_equal(kernel(x, 2, 0, 0), x + 2)

    def keep_calling():
        while not done.is_set():
            works()

    assert works()
    busy = threading.Thread(target=keep_calling)
    busy.start()
    try:
        for _ in range(3):
            if (child := os.fork()) == 0:
                try:
                    signal.alarm(60)
                    os._exit(0 if works() and works() else 1)
                finally:
                    os._exit(1)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        done.set()
        busy.join()
    assert works()
