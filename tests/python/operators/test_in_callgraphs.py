"""Operators among kernels, assignments and run-time loops; and what they refuse."""

import json
import warnings

import numpy as np
import pytest
from operator_checks import BF16, F32, assert_same, sample

import tilewright as tw

DOUBLE = """
#include <stdint.h>
extern "C" void twice(const int32_t* in, int32_t* out, int32_t count) {
  for (int i = 0; i < count; ++i) out[i] = 2 * in[i];
}
"""


def twice():
    def model(kernel):
        kernel.out.array = 2 * getattr(kernel, "in").array

    return tw.Kernel(DOUBLE, model, outputs={"out": "in"})


def application(callgraph):
    return type("App", (tw.AppBuilder,), {"callgraph": staticmethod(callgraph)})()


@pytest.mark.parametrize("options", [{}, {"device": "npu2"}, {"columns": 2}, {"columns": 1}], ids=str)
@pytest.mark.parametrize("kernels", [1, 3])
def test_between_kernels(options, kernels):
    chain = [twice() for _ in range(kernels)]

    def callgraph(x, out):
        shifted, doubled = x + 1, tw.scratch(x.shape, np.int32)
        for row in range(len(x)):
            value = shifted[row]
            for kernel in chain:
                value = kernel(value, 512)
            doubled[row] = value
        out[...] = doubled.sum(0) - chain[0](x[0], 512)

    x, out, plain = sample((64, 512), np.int16).astype(np.int32), np.zeros(512, F32), np.zeros(512, F32)
    application(callgraph).verify(x, out, **options)
    application(callgraph)(x, plain)
    np.testing.assert_array_equal(out, ((x + 1) * 2**kernels).sum(0) - 2 * x[0])
    np.testing.assert_array_equal(plain, out)


def test_assignments_convert_and_broadcast():
    def assign(x, narrow, wide):
        narrow[1:, 1::2] = abs(x[0, :3]) * 20
        narrow[0] = 7
        wide[...] = x > 0
        wide[2, :3] = [1, 2, 3]
        wide[3] = x[0]
        return []

    assert_same(assign, sample((5, 7), F32), sample((5, 7), np.uint8), sample((5, 7), np.int64))


def test_values_are_those_at_their_own_time():
    def program(x, y):
        before = x + 0
        x += 1
        x[1:] = x[:-1] * 2
        view = before[::2]
        before -= 5
        before[3] = 0
        kept = view.copy()
        view *= 3
        np.add(x, kept[0], out=y)
        return before, view, kept, x.T @ y

    assert_same(program, sample((33, 50), np.int16), sample((33, 50), np.int32))


def test_copies_are_arrays_of_their_own():
    def program(x):
        copy, folded = x.copy(), x.T.reshape(25, 74)
        copy[0] = 1
        x[1] = 2
        return copy, folded.T[::2]

    assert_same(program, sample((37, 50), np.uint8))


@pytest.mark.parametrize("shape", [(3000, 48), (200,), (4096,)])
def test_a_constant_table(shape):
    table, ids = sample(shape, F32), sample(300, np.uint16) % shape[0]
    assert_same(lambda ids: [tw.nn.embedding(ids, table), tw.nn.embedding(ids[:9] // 2, table)], ids)


def test_views_of_another_type():
    assert_same(
        lambda x: [(x + 1).view(np.uint8)[:, 1::3] ^ 1, x.view(np.uint8)[:, 1:5].view(np.int32) + 1],
        sample((9, 5), np.int32),
    )


def test_long_chains():
    def chain(x):
        for step in range(1500):
            x = x * 3 + step if step % 100 else x - x.max()
        return x

    assert_same(chain, sample(100, np.int32))


def test_many_operands():
    assert_same(lambda *xs: sum(xs), *(sample((16, 100), np.int16, seed) for seed in range(40)))


@pytest.mark.parametrize("dtype", [np.int32, np.int8])
def test_run_time_loops_and_offsets(dtype):
    def callgraph(x, cache, out, n):
        total = x[0] * 0
        for row in tw.range(n):
            total += x[row] * 2
        cache[n] = total + 1
        out[...] = cache.max(0) - (x + 1)[n]

    x, cache, out = sample((7, 37), dtype), np.zeros((7, 37), dtype), np.zeros(37, dtype)
    wanted_cache, wanted = cache.copy(), out.copy()
    with application(callgraph).compile(x, cache, out, tw.Variable(2, 6)).load() as runner:
        for n in (3, 0, 6, 1):
            runner.call(x=x, cache=cache, out=out, n=n)
            callgraph(x, wanted_cache, wanted, n)
            np.testing.assert_array_equal(cache, wanted_cache)
            np.testing.assert_array_equal(out, wanted)


def test_a_value_cannot_leave_its_iteration():
    def callgraph(x, n):
        total = x[0] * 0
        for row in tw.range(n):
            total = total + x[row]
        return total

    with pytest.raises(tw.GraphError, match=r"total \+= x"):
        tw.jit(callgraph)(sample((4, 8), np.int32), tw.Variable(2, 4))


REFUSALS = [
    (lambda x, i: x * np.ones(4), "operator-type", r"float64(.|\n)*astype\(np.float32\)"),
    (lambda x, i: i / 2, "operator-type", "float64"),
    (lambda x, i: i.mean(), "operator-type", "float64"),
    (lambda x, i: x.astype(np.float16), "operator-type", "float16"),
    (lambda x, i: 3 // i.sum(), "operator-type", r"int64(.|\n)*astype\(np.int32\)"),
    (lambda x, i: np.ones(4, F32)[i], "traced-data", "embedding"),
    (lambda x, i: np.arctan(x), "operator-type", "arctan"),
    (lambda x, i: x & 1, "operator-type", "NumPy refuses"),
    (lambda x, i: np.add(x, x, out=i), "operator-type", "does not put"),
    (lambda x, i: x + x[:, :3], "operand-shape", r"\(4, 4\) and \(4, 3\)"),
    (lambda x, i: x @ x[:3], "operand-shape", "cannot be multiplied"),
    (lambda x, i: x.sum(2), "operand-shape", "no axis 2"),
    (lambda x, i: np.concatenate([x, i]), "operator-type", "float64"),
    (lambda x, i: np.stack([x, x[:2]]), "operand-shape", "cannot be joined"),
    (lambda x, i: np.bincount(i), "operand-shape", "minlength"),
    (lambda x, i: np.sort(x), "traced-data", "numpy.sort"),
    (lambda x, i: np.add.accumulate(x), "traced-data", "accumulate"),
    (lambda x, i: x.sum(where=x > 0), "traced-data", "where"),
    (lambda x, i: 1 if x.sum() > 0 else 0, "traced-data", "condition"),
    (lambda x, i: x[x > 0], "fancy-index", "mask"),
    (lambda x, i: x[i, i], "fancy-index", "one array"),
    (lambda x, i: x[[0, 4]], "view-index", "index 4"),
    (lambda x, i: np.fft.rfft(x, 100_003), "operator-size", "100,003"),
    (lambda x, i: tw.nn.conv2d(x[None, None], x[None, None], stride=0), "bad-option", "stride"),
    (lambda x, i: tw.nn.conv2d(x[None, None, :2], x[None, None]), "operand-shape", "does not fit"),
    (lambda x, i: tw.nn.layer_norm(x, 3), "bad-option", "normalized_shape"),
    (lambda x, i: np.broadcast_to(x[0, 0], (2**30, 2**20)) + 1, "trace-limit", "shape"),
    (lambda x, i: ((a := np.arange(2**21, dtype=F32) * x[0, 0])[:, None] + a).max(0), "trace-limit", "steps"),
    (lambda x, i: (x[:, :, None] * x).__setitem__(0, i[:3]), "operand-shape", "broadcast"),
]


@pytest.mark.parametrize(("function", "id", "message"), REFUSALS, ids=[each[2][:12] for each in REFUSALS])
def test_refusals_name_the_cause_and_the_line(function, id, message):
    with pytest.raises(tw.GraphError, match=message) as caught:
        tw.jit(function)(np.ones((4, 4), F32), np.ones(4, np.int32))
    assert caught.value.id == id
    assert f"test_in_callgraphs.py:{function.__code__.co_firstlineno}" in str(caught.value)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[x + 3],
        lambda x: x.reshape(2, 4)[x + 0],
        lambda x: np.bincount(x, minlength=7),
        lambda x: 2 ** (x - 1),
    ],
)
def test_a_value_out_of_range_stops_the_call(function):
    with pytest.raises(
        tw.KernelFault, match=f"out of range(.|\n)*callgraphs.py:{function.__code__.co_firstlineno}"
    ):
        tw.jit(function)(np.arange(8, dtype=np.int32))


def test_an_argument_out_of_range_is_refused_before_the_call():
    with pytest.raises(IndexError, match="9"):
        tw.jit(lambda table, ids: table[ids])(sample((8, 16), F32), np.array([1, 9]))


def layer(x, w):
    hidden = tw.nn.gelu(x @ w + 1)
    return tw.nn.softmax(hidden)


def test_the_profile_and_the_picture_speak_of_operators():
    x, w = sample((256, 256), BF16), sample((256, 256), BF16, 1)
    profile = tw.jit(layer).profile(x, w)
    first = layer.__code__.co_firstlineno
    assert [(each["name"], each["line"] - first) for each in profile["operators"]] == [
        ("matmul+add+gelu", 1),
        ("softmax", 2),
    ]
    assert 0.9 < sum(each["elapsed"] for each in profile["operators"]) / profile["cycles"] <= 1
    assert sum(kernel["macs"] for kernel in profile["kernels"].values()) >= 256**3
    assert "hidden = tw.nn.gelu" in str(profile)
    assert "operators_0_0" not in str(profile).split("busiest streams")[0]
    design = tw.jit(layer).compile(x, w)
    assert f"matmul+add+gelu, line {first + 1}" in design._repr_svg_()
    assert design.report()["estimate"]["seconds"] == pytest.approx(profile["seconds"], rel=0.1)


def test_verify_names_the_first_operator_that_differs():
    def tiny(x):
        kept = x + x
        return np.log(kept * 2.0**-10)

    tw.jit(tiny).verify(np.ones(8, F32))
    with pytest.raises(tw.Mismatch, match=r"'multiply' differs from NumPy(.|\n)*np.log\(kept"):
        tw.jit(tiny).verify(np.full(8, 2.0**-120, F32))  # the cores have no subnormal numbers
    tw.jit(layer).verify(sample((9, 32), BF16), sample((32, 5), BF16, 1))


def test_a_chain_is_read_and_written_once():
    x = sample(1 << 20, np.int32)
    moved = tw.jit(lambda x: np.maximum(x * 3 + 1, x) ^ (x >> 2)).compile(x).report()["host_bytes"]
    assert moved["written"] == x.nbytes
    assert x.nbytes <= moved["read"] < 1.01 * x.nbytes


def test_a_large_product_takes_every_core():
    a = sample((512, 512), np.int8)
    for device, cores in (("npu1", 16), ("npu2", 32)):
        report = tw.jit(lambda a: np.matmul(a, a, dtype=np.int32), device=device).compile(a).report()
        assert len({tuple(tile) for tile in report["tiles"].values()}) == cores


def test_a_saved_design_runs_by_itself(tmp_path):
    x, w = sample((9, 33), F32), sample((33, 5), F32, 1)
    jitted = tw.jit(lambda x: x @ w > 0)
    path = jitted.compile(x).save(tmp_path)
    out = np.zeros((9, 5), bool)
    assert not tw.validate(path)
    for options in ({}, {"checks": True}, {"schedule_seed": 3}):
        with tw.AppRunner(path, **options) as runner:
            runner.call(x, out)
        np.testing.assert_array_equal(out, jitted(x))
    assert json.loads(path.with_suffix(".json").read_text())["kernels"]


def test_code_does_not_grow_with_the_stages(tmp_path):
    def stages(x, count):
        for _ in range(count):
            x = tw.nn.softmax(x @ x)
        return x

    x = sample((128, 128), BF16)
    few, many = (tw.jit(stages).compile(x, count) for count in (2, 20))
    with warnings.catch_warnings(action="error"):
        many.save(tmp_path)
    small, large = (design.report()["operator_code"] for design in (few, many))
    assert large["fits"] and large["program_bytes"] == small["program_bytes"]
    assert small["table_bytes"] < large["table_bytes"] < 2 * small["table_bytes"]


def test_a_table_that_outgrows_its_room_is_told_of(tmp_path):
    def unlike_stages(x):
        return [x[: 4 * size, : 516 - 4 * size] @ x[: 516 - 4 * size, : 12 * size] for size in range(1, 128)]

    with pytest.warns(tw.TilewrightWarning, match="code-budget"):
        tw.jit(unlike_stages).compile(sample((512, 1536), np.int8)).save(tmp_path)


@pytest.mark.parametrize(("depth", "most"), [(1024, 1.05), (8192, 4)])
def test_a_reused_factor_stays_in_the_memory_tiles(depth, most):
    """The deeper one fits only in part."""
    a, b = sample((256, depth), np.int8), sample((depth, 1024), np.int8, 1)
    product = tw.jit(lambda a: np.matmul(a, b, dtype=np.int32), device="npu1")
    np.testing.assert_array_equal(product(a), (a.astype(float) @ b).astype(np.int32))
    report = product.compile(a).report()
    assert len([each for each in report["storage"] if each["tiles"]]) == 4
    assert report["host_bytes"]["read"] - b.nbytes - a.nbytes < most * a.nbytes * 1.1


def test_explore_tiles_for_each_target():
    found = tw.explore(
        application(lambda x: x * x), sample(1 << 18, np.int32), device=["npu1", "npu2"], columns=[1, 4]
    )
    assert sorted((row["device"], row["columns"]) for row in found) == [
        ("npu1", 1),
        ("npu1", 4),
        ("npu2", 1),
        ("npu2", 4),
    ]


@pytest.mark.parametrize("shape", [(5, 7), (33, 1001)])
def test_odd_rows_that_kernels_and_operators_both_write(shape):
    def model(kernel):
        kernel.b.array = kernel.a.array + np.uint8(1)

    source = (
        'extern "C" void step(unsigned char* a, unsigned char* b, int n) { while (n--) b[n] = a[n] + 1; }'
    )
    kernel = tw.Kernel(source, model, outputs={"b": "a"})

    def program(x, out):
        out[...] = x + 3
        out[1] = kernel(out[2], shape[1])
        out += x
        out[0] = out.max(0)
        return []

    assert_same(program, sample(shape, np.uint8), sample(shape, np.uint8, 1))
