"""What a bad kernel does to a call, with and without checks, and what a runner leaves behind."""

import os
import select
import signal
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import numpy as np
import pytest
from runner_apps import ROWS, WORDS, fan, line_of, play, rows, single, tricks, workers

import tilewright as tw

pytestmark = pytest.mark.filterwarnings("ignore:.*unportable-call")


def fault_of(runner, buffers=2):
    with pytest.raises(tw.KernelFault) as raised:
        runner.call(*(rows() for _ in range(buffers)))
    return raised.value


def works(runner):
    y = np.zeros_like(rows())
    runner.call(rows(), y)
    return np.array_equal(y, rows() + 100)


@pytest.mark.parametrize(
    ("trick", "at", "expected", "words"),
    [
        ("null", 0, "kernel-crash", "null pointer"),
        ("write", 100_000, "kernel-out-of-bounds", "outside 'out'"),
        ("divide", 0, "kernel-crash", "division"),
        ("assert", 0, "kernel-abort", "at > 5"),
        ("exit", 3, "kernel-exit", "status 3"),
        ("endless", 0, "kernel-timeout", "time limit of 0.5 s"),
    ],
)
def test_a_fault_names_its_kernel_firing_and_line(trick, at, expected, words):
    if trick == "divide" and os.uname().machine != "x86_64":
        pytest.skip("only x86 traps on an integer division by zero")
    with single().load(timeout=0.5 if trick == "endless" else 60) as runner:
        play(runner.k, trick, at)
        fault = fault_of(runner)
        column, row = single().report()["tiles"]["k"]
        assert fault.id == expected
        assert f"kernel 'k' on tile ({column}, {row}), in firing 3," in str(fault) and words in str(fault)
        assert fault.diagnostic.line == line_of(trick)
        assert "y[row] = self.k(" in str(fault)


@pytest.mark.parametrize(
    ("trick", "expected"), [("overflow", "kernel-stack-overflow"), ("quit", "kernel-exit")]
)
def test_the_runner_works_again_after_a_fault(trick, expected):
    with single().load() as runner:
        play(runner.k, trick)
        assert fault_of(runner).id == expected
        play(runner.k, "none")
        assert works(runner)


def test_a_worker_that_is_killed_while_idle():
    others = set(workers())
    with single().load() as runner:
        (worker,) = set(workers()) - others
        os.kill(worker, signal.SIGKILL)
        assert "signal 9" in str(fault_of(runner))
        assert works(runner)


def test_what_a_kernel_prints_reaches_python(capsys):
    with single().load() as runner:
        play(runner.k, "print")
        assert works(runner)
    assert capsys.readouterr() == ("row of 50", "aside\n")


def test_ctrl_c_stops_a_call():
    with single().load() as runner:
        play(runner.k, "endless")
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            works(runner)
        play(runner.k, "none")
        assert works(runner)


@pytest.mark.parametrize(
    ("trick", "at", "expected", "words"),
    [
        ("write", WORDS, "kernel-out-of-bounds", "wrote 4 bytes outside 'out'"),
        ("write", -1, "kernel-out-of-bounds", "at byte -4 of 'out', which has 64 bytes (element -1 of 16)"),
        ("read", WORDS, "kernel-out-of-bounds", "read 4 bytes outside 'in'"),
        ("stale", 0, "kernel-out-of-bounds", "a buffer that it does not hold"),
        ("misaligned", 1, "kernel-misaligned", "at byte 4 of 'in'"),
        ("static", 4, "kernel-bad-access", "at byte 16 of 'table'"),
    ],
)
def test_checks_stop_the_first_bad_access(trick, at, expected, words):
    with single().load(checks=True) as runner:
        assert works(runner)
        play(runner.k, trick, at)
        fault = fault_of(runner)
        assert (fault.id, fault.diagnostic.line) == (expected, line_of(trick))
        assert words in str(fault) and "in firing 3" in str(fault)


def test_checks_allow_what_is_legal():
    with single().load(checks=True) as runner, warnings.catch_warnings(action="error"):
        for trick, at in (
            ("read", WORDS - 1),
            ("misaligned", 8),
            ("static", 3),
            ("scribble", 5),
            ("backwards", 0),
            ("unwritten", 2),
        ):
            play(runner.k, trick, at)
            assert works(runner) and works(runner)


@pytest.mark.parametrize("checks", [False, True])
def test_a_write_to_an_input_that_a_later_firing_reads(checks):
    class Twice(tw.AppBuilder):
        head, k = tricks("head"), tricks("k")

        def callgraph(self, x, y):
            for row in range(0, ROWS, 2):
                kept = self.head(x[row + 1], 0, 0, 0)
                y[row] = self.k(kept, 1, 0, 0)
                y[row + 1] = self.k(kept, 1, 0, 0)

    with Twice().compile(rows(), rows()).load(checks=checks) as runner:
        play(runner.k, "scribble", 5)
        fault = fault_of(runner)
    assert (fault.id, fault.diagnostic.line) == ("kernel-shared-input", line_of("scribble"))
    assert "in firing 2" in str(fault) and "at byte 20 of 'in'" in str(fault)


def test_checks_stop_a_write_to_an_input_that_others_share():
    class Reuse(tw.AppBuilder):
        k = tricks("k")

        def callgraph(self, x, y):
            for row in range(ROWS):
                y[row] = self.k(rows(0)[0], 1, 0, 0)

    for design, instance, buffers in ((fan(), "left", 3), (Reuse().compile(rows(), rows()), "k", 1)):
        with design.load(checks=True) as runner:
            play(getattr(runner, instance), "scribble", 5)
            fault = fault_of(runner, buffers)
            assert (fault.id, fault.diagnostic.line) == ("kernel-shared-input", line_of("scribble"))


@pytest.mark.parametrize(
    "read", [lambda y: y[0, 0], lambda y: y == 1, np.sum, np.copy, lambda y: y.astype(float)]
)
def test_checks_report_forgotten_syncs(read):
    with single().load(checks=True) as runner:
        x, y = (runner.allocate((ROWS, WORDS), np.int32) for _ in range(2))
        with warnings.catch_warnings(action="error"):
            x[:] = rows()
            x.sync_to_npu()
            runner.call(x, y)
            runner.call(x, y)
            y.sync_from_npu()
            read(y)
        x[2][3] = 0
        with pytest.warns(tw.TilewrightWarning, match=r"'x' has changed since its last sync_to_npu"):
            runner.call(x, y)
        with pytest.warns(tw.TilewrightWarning, match="was read without sync_from_npu"):
            read(y)
        assert y[2, 3] == 100


def test_a_split_and_a_join_are_right_in_any_order():
    class SplitJoin(tw.AppBuilder):
        def __init__(self):
            super().__init__()
            self.split, self.join = tw.MTSplit(2), tw.MTConcat()
            self.fast, self.slow = tricks("fast", cycles=1), tricks("slow", cycles=100_000)

        def callgraph(self, x, y):
            for row in range(len(x)):
                first, second = self.split(x[row])
                y[row] = self.join([self.fast(first, 1, 0, 0), self.slow(second, 2, 0, 0)])

    x = np.arange(1, 20 * 32 + 1, dtype=np.int32).reshape(20, 32)
    design = SplitJoin().compile(x, x.copy())
    orders = set()
    for seed in range(25):
        y, order = np.zeros_like(x), []
        with design.load(schedule_seed=seed) as runner:
            runner.call(x, y, on_firing=lambda record, order=order: order.append(record.instance))
        assert np.array_equal(y, x + np.repeat([1, 2], 16))
        orders.add(tuple(order))
    assert len(orders) > 20


def test_a_runner_outlives_the_thread_that_loaded_it():
    loaded = []
    thread = threading.Thread(target=lambda: loaded.append(single().load()))
    thread.start()
    thread.join()
    with loaded[0] as runner:
        assert works(runner)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_cannot_harm_its_parents_runner():
    with single().load() as runner:
        x = runner.allocate(8)
        x[:] = 5
        if (child := os.fork()) == 0:
            try:
                works(runner)
            except RuntimeError as error:
                runner.close()
                del x
                os._exit(0 if error.id == "runner-forked" else 1)
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0
        assert (x == 5).all() and works(runner)


OWNER = """
import os, sys, numpy as np, tilewright as tw
runner = tw.AppRunner(sys.argv[1])
if os.fork() == 0:  # holds the worker's socket open until the test ends
    sys.stdin.read()
    os._exit(0)
runner.k.trick.value = 18
runner.call(*np.zeros((2, 96), np.int32))
"""


@pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="conda builds Python without pidfd_open")
def test_a_busy_worker_ends_when_python_is_killed(tmp_path):
    command = [sys.executable, "-u", "-c", OWNER, single().save(tmp_path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        assert owner.stdout.readline() == b"spinning\n"
        (worker,) = workers(owner.pid)
        with open(os.pidfd_open(worker)) as watched:
            owner.kill()
            assert select.select([watched], [], [], 20)[0]


def test_a_thousand_loads_leave_nothing_behind():
    def cycles(count):
        for _ in range(count):
            with single().load() as runner:
                runner.call(*(runner.allocate((ROWS, WORDS), np.int32) for _ in range(2)))
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        shared = Path("/proc/self/maps").read_text().count("memfd:tilewright")
        return resident, (len(os.listdir("/proc/self/fd")), shared, len(workers()))

    resident_before, counts_before = cycles(50)
    resident_after, counts_after = cycles(1000)
    assert all(after <= before for after, before in zip(counts_after, counts_before, strict=True))
    assert resident_after - resident_before < 2 << 20
