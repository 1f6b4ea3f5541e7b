"""Doing what a refusal's hint says makes the design build."""

import ast
import re

import numpy as np
import pytest
from frontend_kernels import ADD, app_of, noise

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
    kernel = adder()
    kernel.tloc = (2, 3)
    app = app_of(lambda x: kernel(x, 64, 1))
    hint = refusal(app, noise(64), columns=1).hint
    assert options_in(hint) == {"columns": 3}
    app.compile(noise(64), **options_in(hint))


def test_only_the_pin_that_is_in_the_way_is_named():
    kernels = [adder(name=f"k{i}") for i in range(4)]
    for kernel, tile in zip(kernels, [(0, 2), (0, 3), (0, 9), (0, 4)], strict=True):
        kernel.tloc = tile

    def callgraph(x):
        for kernel in kernels:
            x = kernel(x, 64, 1)
        return x

    assert refusal(app_of(callgraph), noise(64)).hint == "leave out the `tloc` of 'k2'; it then fits"
