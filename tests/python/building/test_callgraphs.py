"""Whole callgraphs, compiled and run, against NumPy."""

from pathlib import Path

import numpy as np
import pytest
from frontend_kernels import adder, app_of, copier, mixer, noise
from numpy.lib.stride_tricks import sliding_window_view

import tilewright as tw

SENTINEL = 255

COLLATZ = """
#include <stdint.h>
extern "C" void collatz(uint32_t *start, uint32_t *steps) {
  *steps = 0;
  for (uint64_t n = *start; n > 1; ++*steps) n = n % 2 ? 3 * n + 1 : n / 2;
}
"""


def check_like_numpy(callgraph, *arrays, **options):
    """The callgraph leaves its arrays as it does when its kernel is a NumPy copy."""
    expected = [array.copy() for array in arrays]
    callgraph(np.copy, *expected)
    app_of(callgraph).run(copier(), *arrays, **options)
    np.testing.assert_equal(list(arrays), expected)


def blank(*shape, dtype=np.uint8):
    return np.full(shape, SENTINEL, dtype)


def random_view(rng, shape):
    """A function that takes the same random view of an array or of its proxy."""
    steps = []
    probe = np.empty(shape)
    for _ in range(rng.integers(1, 4)):
        kind = rng.choice(["index", "transpose", "reshape"], p=[0.7, 0.15, 0.15])
        if kind == "transpose":
            step = "transpose", tuple(rng.permutation(probe.ndim))
        elif kind == "reshape":
            step = "reshape", (-1, rng.choice([n for n in range(1, 17) if probe.size % n == 0]))
        else:
            step = "__getitem__", tuple(random_index(rng, probe.shape))
        steps.append(step)
        probe = getattr(probe, step[0])(step[1])

    def view(array):
        for method, argument in steps:
            array = getattr(array, method)(argument)
        return array

    return view


def random_index(rng, shape):
    for axis, size in enumerate(shape):
        is_last = axis == len(shape) - 1
        start, stop = sorted(rng.choice(size + 1, 2, replace=False))
        if rng.random() < 0.1:
            yield None
        if rng.random() < (0.6 if is_last else 0.2):
            yield slice(None)
        elif rng.random() < 0.25 and not is_last:
            yield rng.integers(-size, size)
        elif rng.random() < 0.2:
            yield slice(stop - 1, None, -rng.integers(1, 3))
        else:
            yield slice(start, stop, rng.integers(1, 4))


def test_random_views_match_numpy_or_are_refused():
    accepted = 0
    for seed in range(120):
        rng = np.random.default_rng(seed)
        dtype = rng.choice([np.uint8, np.int16, np.float32, np.int32, np.int64])
        shape = (*rng.integers(1, 7, rng.integers(0, 3)), 4 * rng.integers(1, 5))
        blocks = rng.integers(1, 7)
        view = random_view(rng, shape)
        order = [np.arange(blocks), np.arange(blocks)[::-1], rng.integers(0, blocks, 9)][rng.integers(3)]
        writes_view = rng.random() < 0.5

        def callgraph(move, x, packed, view=view, order=order, writes_view=writes_view):
            for place, block in enumerate(order):
                if writes_view:
                    view(x[block])[...] = move(packed[place])
                else:
                    packed[place] = move(view(x[block]))

        x = noise(blocks, *shape, dtype=dtype, seed=seed)
        packed = noise(len(order), *view(x[0]).shape, dtype=dtype, seed=seed + 1)
        try:
            check_like_numpy(callgraph, x, packed, schedule_seed=seed)
            accepted += 1
        except tw.GraphError as error:
            assert error.id in ("whole-words", "view-reversed", "view-of-copy", "write-target"), seed
            assert Path(error.diagnostic.file).is_relative_to(Path(__file__).parents[1])
    assert accepted >= 60


@pytest.mark.parametrize(("width", "repeats"), [(8192, 1), (4 * 1031, 1), (8192, 2)])
def test_rows_too_wide_for_a_descriptors_fields(width, repeats):
    def callgraph(move, x, out):
        for r in range(len(out)):
            out[r] = move(x[r // repeats, :width])

    check_like_numpy(callgraph, noise(64, 16384), blank(64 * repeats, width))


def test_offsets_need_not_be_whole_words():
    def shifted(start, size):
        def callgraph(move, x, y):
            y[start : start + size] = move(x[0:size])

        return callgraph

    for start, size in (4, 8), (1, 8), (4, 6):
        check_like_numpy(shifted(start, size), noise(16), blank(16))


def test_an_irregular_order_of_more_rows_than_a_queue_holds():
    first, second = (np.random.default_rng(seed).permutation(20) for seed in (1, 2))

    def callgraph(kernel, a, b, out):
        for r in range(20):
            out[r] = kernel(a[first[r]], b[second[r]], 64)

    a, b, out = noise(20, 64), noise(20, 64, seed=1), blank(20, 64)
    app_of(callgraph).run(mixer(), a, b, out)
    np.testing.assert_array_equal(out, a[first] + 2 * b[second])


@pytest.mark.parametrize("pieces", [1, 2, 4])
def test_every_output_is_written_in_full(pieces):
    split, concat = tw.MTSplit(pieces), tw.MTConcat()
    kernels, slow = [adder() for _ in range(pieces)], adder(cycles=10**6)

    def callgraph(x, out, late):
        for r in range(len(x)):
            parts = split(x[r])
            out[r] = concat([k(part, part.nbytes, 1) for k, part in zip(kernels, parts, strict=True)])
            late[r] = slow(x[r], 256, 2)

    x, out, late = noise(6, 4, 64), blank(6, 4, 64), blank(6, 4, 64)
    app_of(callgraph).run(x, out, late, schedule_seed=pieces)
    np.testing.assert_array_equal([out, late], [x + 1, x + 2])


def test_eight_host_buffers_and_calls_that_get_them_wrong():
    def callgraph(*arrays):
        results = [adder()(x, 64, n) for n, x in enumerate(arrays[:4])]
        for out, result in zip(arrays[4:], results, strict=True):
            out[:] = result

    inputs, outputs = [noise(64, seed=n) for n in range(4)], [blank(64) for _ in range(4)]
    with app_of(callgraph).compile(*inputs, *outputs).load() as runner:
        runner.call(*inputs, *outputs)
        np.testing.assert_array_equal(outputs, [x + n for n, x in enumerate(inputs)])
        with pytest.raises(tw.Error, match="8 buffers"):
            runner.call(*inputs, *outputs[1:])
        with pytest.raises(tw.Error, match=r"arrays\[0\]"):
            runner.call(noise(60), *inputs[1:], *outputs)


def test_overlapping_windows_and_a_recurrence():
    def windows(move, x, out):
        for i in range(len(out)):
            out[i] = move(x[4 * i : 4 * i + 16])

    def recurrence(move, x):
        for r in range(len(x) - 1):
            x[r + 1] = move(x[r])

    check_like_numpy(windows, noise(64, dtype=np.float32), blank(13, 16, dtype=np.float32))
    check_like_numpy(recurrence, noise(9, 32))


def test_constants_row_numbers_and_accumulation():
    weights = noise(64, seed=5)

    def callgraph(x, out):
        mix, add = mixer(), adder()
        total = add(weights, 64, 0)
        for r, row in enumerate(x):
            total = mix(total, add(row, 64, r), 64)
        out[:] = total

    x, out = noise(10, 64), blank(64)
    app_of(callgraph).run(x, out)
    np.testing.assert_array_equal(out, (weights + 2 * (x + np.arange(10)[:, None]).sum(axis=0)) % 256)


def test_elements_are_buffers_and_arrays_update_in_place():
    kernel = tw.Kernel(COLLATZ, outputs={"steps": "start"})

    def callgraph(x):
        for i in range(len(x)):
            x[i] = kernel(x[i])

    for use in "__call__", "run":
        x = np.uint32([1, 2, 3, 6, 7, 27])
        getattr(app_of(callgraph), use)(x)
        assert x.tolist() == [0, 1, 7, 8, 16, 111]


def test_more_kernels_than_a_column_has_tiles():
    def callgraph(x):
        for n in range(6):
            x = adder()(x, 64, n)
        return x

    np.testing.assert_array_equal(app_of(callgraph).run(noise(64)), noise(64) + 15)


def test_sliding_windows_move_with_their_overlap():
    def callgraph(move, x, out):
        for i, windows in enumerate(sliding_window_view(x, (3, 4))[::2]):
            out[i] = move(windows)

    check_like_numpy(callgraph, noise(9, 8, dtype=np.int32), blank(4, 5, 3, 4, dtype=np.int32))
