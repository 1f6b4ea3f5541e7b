"""Values and graph shapes that are easy to get wrong, compiled and run against NumPy."""

import numpy as np
import pytest
from frontend_kernels import adder, app_of, mixer, noise
from ml_dtypes import bfloat16

import tilewright as tw

SCALARS = {
    "int8_t": (np.int8, -128, 127),
    "uint8_t": (np.uint8, 0, 255),
    "int16_t": (np.int16, -32768, 32767),
    "uint16_t": (np.uint16, 0, 65535),
    "int32_t": (np.int32, -(2**31), 2**31 - 1),
    "uint32_t": (np.uint32, 0, 2**32 - 1),
    "int64_t": (np.int64, -(2**63), 2**63 - 1),
    "uint64_t": (np.uint64, 0, 2**64 - 1),
    "bool": (np.bool_, False, True),
    "bfloat16": (bfloat16, -1.5, 2.0**100),
    "float": (np.float32, -0.0, 0.1),
    "double": (np.float64, -1e300, 0.1),
}

FMA = """
#include <stdint.h>
extern "C" void fma3(const uint8_t* a, const uint8_t* b, const uint8_t* c, uint8_t* out, int nbytes) {
  for (int i = 0; i < nbytes; ++i) out[i] = a[i] * b[i] + c[i];
}
"""

WEIGH = """
#include <stdint.h>
extern "C" void weigh(const int16_t* x, const int16_t taps[128], int32_t* out, int rows) {
  volatile int32_t scratch[512];
  for (int r = 0; r < rows; ++r) {
    scratch[r] = 0;
    for (int i = 0; i < 128; ++i) scratch[r] = scratch[r] + x[128 * r + i] * taps[i];
  }
  for (int r = 0; r < rows; ++r) out[r] = scratch[r];
}
"""


def recorder():
    """A kernel with no input, which copies each scalar's bytes to a word of its output."""
    parameters = [f"{c_type} p{i}" for i, c_type in enumerate(SCALARS)]
    parameters.insert(5, "uint64_t* out")
    body = "".join(f"out[{i}] = 0; memcpy(out + {i}, &p{i}, sizeof p{i});" for i in range(len(SCALARS)))
    source = f'extern "C" void record({", ".join(parameters)}) {{ {body} }}'
    return tw.Kernel(source, outputs={"out": ((len(SCALARS),), np.uint64)}, name="record")


def words_of(scalars):
    typed = [dtype(value) for (dtype, *_), value in zip(SCALARS.values(), scalars, strict=True)]
    return [int.from_bytes(np.array(value).tobytes(), "little") for value in typed]


LEAST, MOST = ([limits[end] for limits in SCALARS.values()] for end in (1, 2))


def test_scalars_of_every_type_are_run_time_parameters():
    record, out = recorder(), np.zeros(len(SCALARS), np.uint64)
    with app_of(lambda: record(*LEAST)).compile().load() as runner:
        runner.call(out)
        assert out.tolist() == words_of(LEAST)
        for i, value in enumerate(MOST):
            getattr(runner.record, f"p{i}").value = value
        runner.call(out)
        assert out.tolist() == words_of(MOST)


def test_scalars_of_every_type_may_differ_from_call_to_call():
    record = recorder()
    counting = [[n % 2 if c_type == "bool" else n for c_type in SCALARS] for n in range(20)]
    calls = [LEAST, MOST, MOST, *counting, LEAST]

    def callgraph(out):
        for row, scalars in enumerate(calls):
            typed = [dtype(value) for (dtype, *_), value in zip(SCALARS.values(), scalars, strict=True)]
            keywords = {f"p{i}": value for i, value in enumerate(typed)}
            out[row] = record(**keywords) if row % 2 else record(*scalars)

    out = np.zeros((len(calls), len(SCALARS)), np.uint64)
    app_of(callgraph).run(out)
    assert out.tolist() == [words_of(scalars) for scalars in calls]


def test_constants_fill_array_parameters_and_may_differ_from_call_to_call():
    weigh = tw.Kernel(WEIGH, outputs={"out": ((4,), np.int32)})
    taps = noise(3, 128, dtype=np.int16, seed=1)

    def callgraph(x, out):
        for r in range(len(x)):
            out[r] = weigh(x[r], taps[r % 3], 4)

    x, out = noise(7, 4, 128, dtype=np.int16), np.zeros((7, 4), np.int32)
    app_of(callgraph).run(x, out)
    np.testing.assert_array_equal(out, [x[r].astype(int) @ taps[r % 3] for r in range(7)])
    with pytest.raises(tw.GraphError, match="'taps'.*256 bytes"):
        app_of(lambda x: weigh(x, taps[0, :64], 4)).run(x[0])


def weighing(**options):
    """Blocks of half a tile's memory, through a kernel with 2,048 bytes of locals."""
    weigh = tw.Kernel(WEIGH, outputs={"out": ((128,), np.int32)}, **options)
    return app_of(lambda x: [weigh(block, np.ones(128, np.int16), 128) for block in x])


@pytest.mark.filterwarnings("error::tilewright.TilewrightWarning")
def test_large_blocks_and_large_locals_find_room():
    x = noise(3, 128, 128, dtype=np.int16)
    np.testing.assert_array_equal(weighing().run(x, columns=1), x.sum(axis=2))


def test_a_stack_that_is_pinned_too_small_is_refused():
    with pytest.raises(tw.KernelError, match="locals of 'weigh.* has stack=1024"):
        weighing(stack=1024).compile(noise(1, 128, 128, dtype=np.int16))


def test_one_result_has_several_consumers_and_serves_many_calls():
    first, second, third, mix = adder(), adder(), adder(), mixer()

    def callgraph(key, x, out):
        shared = first(key, 64, 1)
        for r in range(len(x)):
            out[r] = mix(x[r], shared, 64)
        return second(shared, 64, 2), third(shared, 64, 3), shared

    key, x, out = noise(64, seed=1), noise(30, 64), noise(30, 64, seed=2)
    np.testing.assert_array_equal(app_of(callgraph).run(key, x, out), [key + 3, key + 4, key + 1])
    np.testing.assert_array_equal(out, x + 2 * (key + 1))


def test_one_kernel_twice_in_a_chain_with_another_between():
    twice, between = adder(), adder()

    def callgraph(x):
        for row in x:
            row[:] = twice(between(twice(twice(row, 64, 1), 64, 2), 64, 4), 64, 8)

    x = noise(9, 64)
    app_of(callgraph).run(x)
    np.testing.assert_array_equal(x, noise(9, 64) + 15)


@pytest.mark.parametrize("columns", [None, 1])
def test_sums_accumulate_across_calls_from_a_kernel_with_no_input(columns):
    record, fma = recorder(), tw.Kernel(FMA, outputs={"out": "a"})
    nbytes = 8 * len(SCALARS)

    def callgraph(a, b, c):
        for i, j in np.ndindex(c.shape[:2]):
            total = record(*[0] * len(SCALARS)).view(np.uint8)
            for k in range(len(b)):
                total = fma(a[i, k], b[k, j], total, nbytes)
            c[i, j] = total

    a, b, c = noise(3, 5, nbytes), noise(5, 4, nbytes, seed=1), noise(3, 4, nbytes, seed=2)
    app_of(callgraph).run(a, b, c, columns=columns)
    np.testing.assert_array_equal(c, np.einsum("ikn,kjn->ijn", a, b))


def test_more_host_buffers_than_the_npu_is_handed():
    app = app_of(lambda *arrays: [adder()(x, 64, n) for n, x in enumerate(arrays)])
    arrays = [noise(64, seed=n) for n in range(9)]
    np.testing.assert_array_equal(app.run(*arrays), [x + n for n, x in enumerate(arrays)])


@pytest.mark.parametrize("has_bystander", [False, True])
def test_a_route_crosses_a_column_with_no_kernel(has_bystander):
    west, east = adder(name="west"), adder(name="east")
    west.tloc, east.tloc = (0, 2), (2, 5)

    def callgraph(x):
        return [east(west(x, 64, 1), 64, 2)] + [adder()(x, 64, 3) for _ in range(has_bystander)]

    app, x = app_of(callgraph), noise(64)
    np.testing.assert_array_equal(app.run(x), [x + 3] * (1 + has_bystander))
    assert app.compile(x).report()["tiles"].items() >= {"west": [0, 2], "east": [2, 5]}.items()


def channels_in_use(design, kind, direction):
    """For each tile of that kind that uses any."""
    tiles = [tile for tile in design.report()["resources"] if tile["kind"].startswith(kind)]
    return [count for tile in tiles if (count := tile[f"{direction}_channels"]["used"])]


def test_twelve_inputs_fill_two_memory_tiles():
    def callgraph(*arrays):
        staged = [tw.MTPassThrough(x) for x in arrays]
        return [tw.MTConcat([adder()(x, 64, n) for x in staged]) for n in (1, 2)]

    app, arrays = app_of(callgraph), [noise(64, seed=n) for n in range(4)]
    np.testing.assert_array_equal(app.run(*arrays, columns=2), [np.concatenate(arrays) + n for n in (1, 2)])
    assert channels_in_use(app.compile(*arrays, columns=2), "mem", "input") == [6, 6]


@pytest.mark.parametrize("columns", [1, 2])
def test_three_workers_between_two_splits_and_a_concat(columns):
    def callgraph(a, b):
        pairs = zip(tw.MTSplit(a, 3), tw.MTSplit(b, 3), strict=True)
        return tw.MTConcat([mixer()(x, y, 64) for x, y in pairs])

    a, b = noise(192), noise(192, seed=1)
    np.testing.assert_array_equal(app_of(callgraph).run(a, b, columns=columns), a + 2 * b)


@pytest.mark.parametrize("columns", [None, 1])
def test_a_kernel_takes_three_inputs_from_the_host(columns):
    fma = tw.Kernel(FMA, outputs={"out": "a"})

    def callgraph(a, b, c, out):
        for r in range(len(out)):
            out[r] = fma(a[r], b[r], c[r], 100)

    a, b, c, out = noise(4, 12, 100)
    app_of(callgraph).run(a, b, c, out, columns=columns)
    np.testing.assert_array_equal(out, a * b + c)


def test_independent_copies_take_a_column_each():
    app, arrays = app_of(lambda *xs: [tw.MTPassThrough(x) for x in xs]), noise(4, 4096)
    np.testing.assert_array_equal(app.run(*arrays, columns=4), arrays)
    assert channels_in_use(app.compile(*arrays, columns=4), "mem", "input") == [1, 1, 1, 1]


def test_deep_buffers_take_descriptors_from_both_pools():
    stages = tw.MTPassThrough(depth=8), tw.MTPassThrough(depth=8)

    def callgraph(a, b):
        for r in range(len(a)):
            b[r], a[r] = stages[0](a[r]), stages[1](b[r])

    a, b = noise(2, 20, 64)
    app = app_of(callgraph)
    app.run(a, b, columns=1)
    np.testing.assert_array_equal([b, a], noise(2, 20, 64))
    assert (
        max(tile["descriptors"]["used"] for tile in app.compile(a, b, columns=1).report()["resources"]) == 32
    )


def test_an_object_one_word_too_long_for_a_descriptor_is_split():
    x = noise(512 << 10)
    np.testing.assert_array_equal(app_of(lambda x: tw.MTPassThrough(x, depth=1)).run(x, columns=1), x)


def skip_connection(width, on_the_skip):
    """Eight rows are summed, and then each of them is mixed with the sum."""
    prepare, total, finish = adder(), mixer(), mixer()

    def callgraph(x):
        for group in x:
            rows, mixed = [], np.zeros(width, np.uint8)
            for row in group:
                prepared = prepare(row, width, 1)
                mixed = total(mixed, prepared, width)
                rows.append(on_the_skip(prepared))
            for r, row in enumerate(rows):
                group[r] = finish(row, mixed, width)

    return app_of(callgraph)


@pytest.mark.parametrize("width", [64, 8192])
@pytest.mark.parametrize("on_the_skip", [lambda x: x, tw.MTPassThrough()], ids=["direct", "staged"])
def test_a_skip_connection_gets_the_depth_that_it_needs(width, on_the_skip):
    x = noise(3, 8, width)
    expected = x + 1 + 4 * (x + 1).sum(axis=1, keepdims=True, dtype=np.uint8)
    skip_connection(width, on_the_skip).run(x, schedule_seed=width)
    np.testing.assert_array_equal(x, expected)


def test_a_skip_connection_that_is_pinned_too_shallow_is_refused():
    with pytest.raises(tw.MappingError, match="needs depth 8"):
        skip_connection(64, tw.MTPassThrough(depth=2)).run(noise(3, 8, 64))
