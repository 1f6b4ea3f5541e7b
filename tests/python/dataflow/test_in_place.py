"""Kernels that update a value in place."""

import numpy as np
import pytest
from dataflow_kernels import SOURCE, application, check, expected_of
from frontend_kernels import app_of, noise

import tilewright as tw


def sums(ops, x, out):
    fold = ops.fold()
    for block, rows in enumerate(x):
        total = np.zeros(rows.shape[1], np.uint8)
        for row in rows:
            total = fold(row, total)
        out[block] = total


def test_an_accumulator_of_a_third_of_the_memory_fits_and_its_zeros_are_not_stored():
    x, out = noise(3, 8, 15_000), noise(3, 15_000)
    assert check(sums, x, out)["host_bytes"] == {"read": x.nbytes, "written": out.nbytes}
    assert len(application(sums).compile(x, out)._xclbin) < 15_000


@pytest.mark.parametrize("start", ["argument", "constant", "result", "staged"])
def test_an_accumulator_starts_from_any_value(start):
    def program(ops, x, out):
        fold, bump, stage = ops.fold(), ops.bump(), ops.stage()
        for block, rows in enumerate(x):
            total = {
                "argument": lambda: out[block],  # noqa: B023
                "constant": lambda: noise(64, seed=5),
                "result": lambda: bump(rows[0]),  # noqa: B023
                "staged": lambda: stage(rows[1]),  # noqa: B023
            }[start]()
            for row in rows:
                total = fold(row, total)
            out[block] = total

    check(program, noise(5, 4, 64), noise(5, 64, seed=1))


def test_an_old_value_that_is_still_needed_is_copied():
    def program(ops, x, out):
        fold, blend = ops.fold(), ops.blend()
        total = np.zeros(64, np.uint8)
        for r, row in enumerate(x):
            before, total = total, fold(row, total)
            out[0, r], out[1, r] = total, blend(before, total)

    check(program, noise(9, 64), noise(2, 9, 64))


def test_one_value_may_be_both_operands_and_start_two_sums():
    def program(ops, x, out):
        first, second = ops.fold(), ops.fold()
        start = ops.bump()(x[0])
        out[0], out[1] = first(start, start), second(x[1], start)

    check(program, noise(2, 64), noise(2, 64))


def test_accumulators_may_interleave_and_pass_between_kernels():
    def program(ops, x, out):
        first, second = ops.fold(), ops.fold()
        totals = [np.zeros(64, np.uint8)] * 3
        for row in x:
            totals = [second(row, first(row, total)) for total in totals]
        for index, total in enumerate(totals):
            out[index] = total

    check(program, noise(6, 64), noise(3, 64))


def test_the_plain_run_and_a_direct_call_leave_the_argument_alone():
    x, out = noise(3, 4, 64), noise(3, 64)
    wanted = expected_of(sums, (x, out))[1]
    application(sums)(x, out)
    np.testing.assert_array_equal(out, wanted)
    total = np.ones(4, np.uint8)
    assert tw.Kernel(SOURCE, top_function="fold", inout="total")(total, total, 4).tolist() == [4] * 4
    assert total.tolist() == [1] * 4


@pytest.mark.parametrize("factor", [3, 2])
def test_verify_gives_the_model_the_value_from_before(factor):
    def model(k):
        k.total.array = factor * k.total.array + k.x.array

    fold = tw.Kernel(SOURCE, model, "fold")
    fold.inout = "total"
    app = app_of(lambda x: fold(x[1], fold(x[0], np.zeros(64, np.uint8), 64), 64))
    x = noise(2, 64)
    if factor == 3:
        np.testing.assert_array_equal(app.verify(x), 3 * x[0] + x[1])
    else:
        with pytest.raises(tw.Mismatch, match="at firing 1"):
            app.verify(x)


@pytest.mark.parametrize("inout", ["sum", "bytes", "x", 3])
def test_inout_names_a_pointer_that_can_be_written(inout):
    with pytest.raises(tw.KernelError, match="kernel-option"):
        tw.Kernel(SOURCE, top_function="fold", inout=inout)


def test_a_call_must_give_the_value():
    with pytest.raises(tw.GraphError, match="updates in place"):
        tw.Kernel(SOURCE, top_function="fold", inout="total")(noise(4), 4)
