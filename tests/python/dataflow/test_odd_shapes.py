"""Views that do not start, end or step on whole words."""

import numpy as np
import pytest
from dataflow_kernels import application, check
from frontend_kernels import noise

import tilewright as tw


def by_rows(ops, x, out):
    first, second = ops.bump(), ops.bump()
    for r in range(len(x)):
        out[r] = second(first(x[r]))


@pytest.mark.parametrize("shape", [(48, 1366, 3), (1, 27), (5, 1), (7, 3)])
def test_rows_of_any_length(shape):
    report = check(by_rows, noise(*shape), noise(*shape))
    assert report["copied_bytes"]["runner"] > 0


def test_a_hop_of_441_samples():
    def program(ops, x, out):
        bump = ops.bump()
        for frame in range(len(out)):
            out[frame] = bump(x[441 * frame : 441 * frame + 1024])

    check(program, noise(441 * 20 + 1024, dtype=np.int16), noise(20, 1024, dtype=np.int16))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16])
def test_odd_writes_leave_their_neighbours_and_are_read_back(dtype):
    def program(ops, x, out):
        bump = ops.bump()
        out[1:4, 3:8] = bump(x[:3, :5])
        out[5:10, :3].T[...] = bump(out[2:5, 2:7])
        out[0, ::-1] = bump(out[6])

    check(program, noise(11, 9, dtype=dtype), noise(11, 9, dtype=dtype, seed=1))


@pytest.mark.parametrize("of_result", [False, True])
@pytest.mark.parametrize(
    ("widths", "options"),
    [
        (1, {}),
        (((0, 2), (3, 1)), {"constant_values": 9}),
        *(((2, 1), {"mode": mode}) for mode in ("edge", "reflect", "symmetric", "wrap")),
    ],
)
def test_padding(widths, options, of_result):
    def program(ops, x, out):
        first, second = ops.bump(), ops.bump()
        for index, image in enumerate(x):
            out[index] = second(np.pad(first(image) if of_result else image, widths, **options))

    x = noise(3, 6, 10)
    check(program, x, noise(3, *np.pad(x[0], widths, **options).shape))


@pytest.mark.parametrize(
    "options",
    [
        {"pad_width": -1},
        {"pad_width": (1, 2, 3)},
        {"pad_width": 1.5},
        {"pad_width": 1, "mode": "mean"},
        {"pad_width": 1, "constant_values": (1, 2)},
        {"pad_width": 9, "mode": "reflect"},
    ],
)
def test_padding_that_needs_more_is_refused(options):
    with pytest.raises(tw.GraphError, match=r"pad-width|traced-data"):
        application(lambda ops, x: ops.bump()(np.pad(x, **options))).compile(noise(4, 8))
