"""Doing what a refusal's hint says makes the design build."""

import ast
import re

import numpy as np
import pytest
from frontend_kernels import ADD, MIX, app_of, noise

import tilewright as tw


def refusal(app, *args, **options):
    with pytest.raises(tw.MappingError) as caught:
        app.compile(*args, **options)
    return caught.value.diagnostic


def options_in(hint):
    return {name: ast.literal_eval(value) for name, value in re.findall(r'(\w+)=(\d+|"\w+")', hint)}


def adder(**options):
    return tw.Kernel(ADD, outputs={"out_buffer": "in_buffer"}, **options)


@pytest.mark.parametrize(
    ("m", "k", "n"),
    [(192, 192, 192), (96, 256, 256), (48, 1024, 64), (384, 64, 96), (24, 2048, 16), (200, 400, 240)],
)
def test_matmul_is_advised_shapes_that_it_takes(m, k, n):
    app = app_of(lambda a, b: tw.lib.MatMul()(a, b))
    hint = refusal(app, np.ones((m, k), np.int16), np.ones((k, n), np.int16)).hint
    a, b = (noise(*ast.literal_eval(shape), dtype=np.int16) for shape in re.findall(r"\(.*?\)", hint))
    assert (m % len(a), k % len(b), n % b.shape[1]) == (0, 0, 0)
    np.testing.assert_array_equal(app.run(a, b), a.astype(np.int32) @ b)


@pytest.mark.parametrize("shape", [(720, 5120), (77, 1000), (300_000,)])
def test_a_frame_is_advised_a_number_of_rows_that_divides_it(shape):
    def in_blocks(rows):
        add = adder()

        def callgraph(x, out):
            for r in range(0, len(x), rows):
                out[r : r + rows] = add(x[r : r + rows], x[:rows].nbytes, 1)

        return app_of(callgraph)

    x, out = noise(*shape), np.zeros(shape, np.uint8)
    rows = re.findall(r"pass ([\d,]+) (?:row|element)", refusal(in_blocks(len(x)), x, out).hint)[0]
    in_blocks(int(rows.replace(",", ""))).run(x, out)
    np.testing.assert_array_equal(out, x + np.uint8(1))


def test_more_columns_are_advised_where_they_would_do():
    stages = [tw.MTPassThrough() for _ in range(7)]

    def callgraph(x):
        for rate, stage in enumerate(stages, 1):
            for r in range(rate):
                x[r] = stage(x[r])

    hint = refusal(app_of(callgraph), noise(8, 64), columns=1).hint
    assert options_in(hint).keys() == {"columns"}
    app_of(callgraph).compile(noise(8, 64), **options_in(hint))


@pytest.mark.parametrize(("copies", "error_id"), [(16, "dma-channels"), (32, "host-order")])
def test_fewer_copies_are_advised_where_they_would_do(copies, error_id):
    add, stage = adder(stateless=True), tw.MTPassThrough()

    def callgraph(x):
        for r in range(len(x) - 1):
            x[r + 1] = stage(add(x[r], 64, 1))

    error = refusal(app_of(callgraph), noise(50, 64), replicate=copies)
    assert (error.id, options_in(error.hint).keys()) == (error_id, {"replicate"})
    app_of(callgraph).compile(noise(50, 64), **options_in(error.hint))


def test_only_the_pin_that_is_in_the_way_is_named():
    kernels = [adder(name=f"k{i}") for i in range(4)]
    for kernel, tile in zip(kernels, [(0, 2), (0, 3), (0, 2), (0, 4)], strict=True):
        kernel.tloc = tile

    def callgraph(x):
        for kernel in kernels:
            x = kernel(x, 64, 1)
        return x

    assert refusal(app_of(callgraph), noise(64)).hint == "leave out the `tloc` of 'k2'; it then fits"


def skip(through_host):
    """Each row of results waits until the last has been made."""
    add, mix = adder(), tw.Kernel(MIX, outputs={"out": "a"})

    def callgraph(x, spare, out):
        made = spare if through_host else [None] * len(x)
        for r, row in enumerate(x):
            made[r] = add(row, row.nbytes, 1)
        for r in range(len(x)):
            out[r] = mix(made[r], made[-1], x[r].nbytes)

    return app_of(callgraph)


@pytest.mark.parametrize(("count", "nbytes"), [(200, 1024), (100, 4096), (70, 30_000)])
def test_a_long_backlog_is_longer_than_what_can_wait_and_goes_through_the_host(count, nbytes):
    x, spare, out = noise(3, count, nbytes)
    error = refusal(skip(through_host=False), x, spare, out)
    assert error.id == "long-backlog"
    waiting, room = map(int, re.findall(r"^(\d+) blocks.*can keep (\d+) waiting", error.message)[0])
    assert 0 < room < waiting <= count
    assert room * nbytes <= 4 * 512 * 1024
    assert "host array" in error.hint
    skip(through_host=True).run(x, spare, out)
    np.testing.assert_array_equal(out, x + np.uint8(1) + 2 * (x[-1] + np.uint8(1)))
