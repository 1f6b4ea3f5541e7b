"""Repeated calls are replayed, on the caller's core. Neither may show."""

import os

import numpy as np
import pytest
from runner_apps import play, rows, single

import tilewright as tw

pytestmark = pytest.mark.filterwarnings("ignore:.*unportable-call")


def call_often(runner, x):
    for offset in range(4):
        y = np.zeros_like(x)
        runner.call(x + offset, y)
        assert np.array_equal(y, x + offset + 100)


@pytest.mark.parametrize("checks", [False, True])
def test_a_fault_in_a_later_call_names_its_firing(checks):
    with single().load(checks=checks) as runner:
        play(runner.k, "null")
        call_often(runner, rows() + 1)
        with pytest.raises(tw.KernelFault, match="firing 4"):
            runner.call(rows(zero_at=4), rows())


def test_bytes_that_a_later_call_leaves_unwritten_are_zeros():
    with single().load() as runner:
        play(runner.k, "partial", 15)
        call_often(runner, rows() + 1)
        y, expected = np.zeros_like(rows()), rows() + 100
        expected[3, 15] = 0
        runner.call(rows(), y)
        assert np.array_equal(y, expected)


def test_a_large_output_is_whole_after_each_call():
    class Flip(tw.AppBuilder):
        def callgraph(self, x, y):
            invert = tw.lib.Inverse()
            for row in range(len(x)):
                y[-1 - row] = invert(x[row], 4096)

    frames = np.random.default_rng(0).integers(0, 256, (4, 1024, 4096), np.uint8)
    y = np.zeros_like(frames[0])
    with Flip().compile(frames[0], y).load() as runner:
        for x in frames:
            runner.call(x, y)
            assert np.array_equal(y, 255 - x[::-1])


def test_nobody_stays_pinned_to_a_core():
    allowed = os.sched_getaffinity(0)
    seen = []
    with single().load(timeout=0.2) as runner:
        for _ in range(20):
            runner.call(rows(), rows(), on_firing=lambda firing: seen.append(os.sched_getaffinity(0)))
        play(runner.k, "endless")
        with pytest.raises(tw.KernelFault):
            runner.call(rows(), rows())
    assert seen and all(cores == allowed for cores in seen)
    assert os.sched_getaffinity(0) == allowed
