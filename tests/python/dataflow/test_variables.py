"""Counts, offsets and scalars that each call gives."""

import numpy as np
import pytest
from dataflow_kernels import OnTheArray, application, check_calls, expected_of
from frontend_kernels import adder, app_of, noise

import tilewright as tw
from tilewright.cli import main


def rows(ops, x, out, n):
    first, second = ops.bump(), ops.bump()
    for r in ops.range(n):
        out[r] = second(first(x[r], r))


def total(ops, x, out, n):
    fold, bump, running = ops.fold(), ops.bump(), np.zeros(64, np.uint8)
    for r in ops.range(n):
        running = fold(x[r], running)
    out[0] = bump(running, n)


def partial_sums(ops, x, out, n):
    fold, running = ops.fold(), x[0]
    for r in ops.range(n):
        out[r] = running = fold(running, fold(x[r], running))


def chain(ops, x, out, n):
    blend, state = ops.blend(), x[0]
    for r in ops.range(n):
        state = blend(x[r], state)
    out[3] = ops.bump()(state)


def blocks(ops, x, out, n):
    bump = ops.bump()
    for r in ops.range(0, n, 8):
        out[r : r + 8] = bump(x[r : r + 8], n - r)


def offsets(ops, x, out, n):
    out[n % 7] = ops.bump()(x[n // 2 + 1])
    out[10:14, 3:8] = ops.bump()(x[5:9, n : n + 5])


def backwards(ops, x, out, n):
    bump = ops.bump()
    for r in ops.range(n - 1, -1, -1):
        out[n - 1 - r] = bump(x[r])


def cache(ops, x, out, n):
    fold, running = ops.fold(), np.zeros(64, np.uint8)
    x[n // 2] = ops.bump()(x[39])
    for r in ops.range(n // 2 + 1):
        running = fold(x[r], running)
    out[0] = running


def nested(ops, x, out, n):
    fold = ops.fold()
    for i in ops.range(n // 8):
        running = np.zeros(64, np.uint8)
        for j in ops.range(n // 4):
            running = fold(x[i + j], running)
        out[i] = running


def staged(ops, x, out, n):
    held, t, bump = ops.stage()(x), ops.scratch(x.shape, np.uint8), ops.bump()
    for r in ops.range(n):
        t[39 - r] = bump(held[r])
    out[...] = t
    out[0] = bump(held[n // 2])


@pytest.mark.parametrize(
    "program", [rows, total, partial_sums, chain, blocks, offsets, backwards, cache, nested, staged]
)
def test_one_design_serves_every_value(program):
    x, out = noise(40, 64), noise(40, 64, seed=1)
    design = application(program).compile(x, out, tw.Variable(7, maximum=40))
    check_calls(design, program, [(x, out, n) for n in (40, 0, 1, 2, 17, 39)], checks=True)
    wanted = expected_of(program, (x, out, 7))
    application(program)(x, out, tw.Variable(7, maximum=40))
    np.testing.assert_array_equal(out, wanted[1])


def lookup(ops, table, ids, out):
    bump = ops.bump()
    for i in range(len(ids)):
        out[i] = bump(table[ids[i]])


@pytest.mark.parametrize("width", [64, 7])
@pytest.mark.parametrize("dtype", [np.int64, np.int32, np.int8])
def test_an_integer_argument_indexes_rows(dtype, width):
    table, out = noise(100, width), noise(5, width)
    design = application(lookup).compile(table, np.zeros(5, dtype), out)
    check_calls(design, lookup, [(table, np.array(ids, dtype), out) for ids in ([3, 99, 0, 3, -1], [9] * 5)])
    before = out.copy()
    with design.load() as runner, pytest.raises(IndexError, match="100"):
        runner.call(table, np.array([0, 1, 100, 2, 3], dtype), out)
    np.testing.assert_array_equal(out, before)


class Rows(tw.AppBuilder):
    def callgraph(self, x, out, n):
        add = adder()
        for r in tw.range(n):
            out[r] = add(x[r], 64, 1)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    design = Rows().compile(noise(9, 64), noise(9, 64), tw.Variable(4, maximum=9))
    return design.save(tmp_path_factory.mktemp("rows"))


def test_a_call_gives_a_variable_by_name_by_position_or_not_at_all(saved):
    x = noise(9, 64)
    with tw.AppRunner(saved) as runner:
        for args, named, count in [((), {"n": 6}, 6), ((np.int32(2),), {}, 2), ((), {}, 4)]:
            out = np.zeros_like(x)
            runner.call(x, out, *args, **named)
            np.testing.assert_array_equal(out, np.where(np.arange(9)[:, None] < count, x + 1, 0))


@pytest.mark.parametrize(
    ("args", "named", "error"),
    [
        *(((), {"n": value}, "variable-range") for value in (10, -1, 2.0, None, 2**70)),
        ((), {"m": 1}, "variable-name"),
        ((1,), {"n": 1}, "variable-name"),
        ((1, 2), {}, "variable-name"),
    ],
)
def test_a_wrong_value_is_refused(saved, args, named, error):
    with tw.AppRunner(saved) as runner, pytest.raises(tw.GraphError, match=error):
        runner.call(noise(9, 64), noise(9, 64), *args, **named)


def test_the_command_line_sets_a_variable(saved, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((9, 64), np.uint8))
    assert (
        main(["run", str(saved), str(tmp_path / "x.npy"), "-o", str(tmp_path / "y.npy"), "--set", "n=3"]) == 0
    )
    assert np.load(tmp_path / "y.npy")[:, 0].tolist() == [2] * 3 + [0] * 6


def test_verify_follows_the_traced_value():
    x, out = noise(9, 64), np.zeros((9, 64), np.uint8)
    Rows().verify(x, out, tw.Variable(4, maximum=9))
    assert out.any(axis=1).tolist() == [True] * 4 + [False] * 5


@pytest.mark.parametrize(
    "use",
    [
        lambda x, n: range(n),
        lambda x, n: 1 if n else 2,
        lambda x, n: n > 3,
        lambda x, n: min(n, 3),
        lambda x, n: x[:n],
        lambda x, n: x.reshape(n, -1),
        lambda x, n: int(n),
        lambda x, n: [1, 2][n],
        lambda x, n: {1: 2}[n],
        lambda x, n: n * n,
        lambda x, n: n / 2,
        lambda x, n: n + 0.5,
        lambda x, n: n,
        lambda x, n: x[tw.Variable(1, maximum=2)],
    ],
)
def test_a_variable_is_no_python_number(use):
    with pytest.raises(tw.GraphError, match=r"variable-use|view-index"):
        app_of(use).compile(noise(9, 64), tw.Variable(1, maximum=9))


def counts_in_python(bump, x, out, n):
    count = sum(1 for _ in tw.range(n))
    out[0] = bump(x[0], count)


def keeps_the_index(bump, x, out, n):
    for r in tw.range(n):
        out[r] = bump(x[r])
    out[0] = bump(x[r])


def keeps_a_list(bump, x, out, n):
    for r, result in enumerate([bump(x[r]) for r in tw.range(n)]):
        out[r] = result


def leaves_early(bump, x, out, n):
    for r in tw.range(n):
        out[r] = bump(x[r])
        if r == 3:
            break


@pytest.mark.parametrize("body", [counts_in_python, keeps_the_index, keeps_a_list, leaves_early])
def test_what_python_keeps_from_a_loop_is_noticed(body):
    app = app_of(lambda x, out, n: body(OnTheArray().bump(), x, out, n))
    with pytest.raises(tw.GraphError, match="run-time-loop"):
        app.compile(noise(9, 64), noise(9, 64), tw.Variable(5, maximum=9))


def test_a_loop_whose_value_is_needed_cannot_be_empty():
    def program(ops, x, out, n):
        bump = ops.bump()
        for r in ops.range(n):
            last = bump(x[r])
        out[0] = last

    x, out = noise(9, 64), noise(9, 64)
    design = application(program).compile(x, out, tw.Variable(5, maximum=9))
    check_calls(design, program, [(x, out, n) for n in (1, 9, 4)])
    with design.load() as runner, pytest.raises(tw.GraphError, match="empty-loop"):
        runner.call(x, out, 0)


@pytest.mark.parametrize(("value", "maximum"), [(5, 4), (-1, 4), (1.0, 4), (1, 2**41)])
def test_a_variable_lies_in_its_range(value, maximum):
    with pytest.raises(ValueError, match="variable-range"):
        tw.Variable(value, maximum=maximum)
