"""Data that is held in memory tiles, in scratch and in constants, and buffers that go by liveness."""

import pickle

import numpy as np
import pytest
from dataflow_kernels import application, check, check_calls
from frontend_kernels import noise
from numpy.lib.stride_tricks import sliding_window_view

import tilewright as tw


@pytest.mark.parametrize("by_block", [False, True])
@pytest.mark.parametrize("blocks", [17, 64, 200])
def test_weights_are_read_from_the_host_once(blocks, by_block):
    def program(ops, weights, x, out):
        stage, blend = ops.stage(), ops.blend()
        held = [stage(block) for block in weights] if by_block else stage(weights)
        rows = ops.stage()(x)
        for p in range(len(x)):
            for b in range(blocks):
                out[p, b] = blend(held[b], rows[p])

    weights, x = noise(blocks, 4096), noise(8, 4096, seed=1)
    report = check(program, weights, x, np.zeros((8, blocks, 4096), np.uint8), checks=False)
    assert report["host_bytes"]["read"] == weights.nbytes + x.nbytes


@pytest.mark.parametrize(("device", "cores"), [("npu1", 16), ("npu2", 32)])
def test_weights_for_every_core_are_spread_over_the_memory_tiles(device, cores):
    def program(ops, weights, out):
        held, kernels = ops.stage()(weights), [ops.bump() for _ in range(cores)]
        for turn, block in np.ndindex(out.shape[:2]):
            out[turn, block] = kernels[block % cores](held[block], turn)

    weights = noise(64, 1024)
    report = check(program, weights, noise(8, 64, 1024), device=device)
    assert report["host_bytes"]["read"] == weights.nbytes
    assert len({tuple(tile) for tile in report["tiles"].values() if tile[1] >= 2}) == cores


@pytest.mark.parametrize("unwritten", [0, 5])
def test_scratch_that_is_spread_keeps_its_zeros_and_can_be_copied(unwritten):
    def program(ops, x, out, kept):
        t = ops.scratch(x.shape, np.uint8)
        t[8:20] = x[:12]
        firsts, seconds = ([ops.bump() for _ in range(8)] for _ in range(2))
        for r in range(unwritten, 16):
            t[r] = firsts[r % 8](x[r])
        for r in range(len(x)):
            out[r] = seconds[r % 8](t[r])
        kept[...] = t[3:21]

    report = check(program, noise(24, 256), noise(24, 256), noise(18, 256), device="npu2")
    assert len({str(array["tiles"]) for array in report["storage"] if array["tiles"]}) > 1


VIEWS = {
    "row": lambda w: w[3],
    "block": lambda w: w.reshape(4, 16, 4, 16).transpose(0, 2, 1, 3)[2, 1],
    "tiles": lambda w: w.reshape(8, 8, 8, 8).transpose(0, 2, 1, 3),
    "columns": lambda w: w[:, 5:8],
    "transposed": lambda w: w.T,
    "reversed": lambda w: w[::-1, ::-2],
    "repeated": lambda w: np.broadcast_to(w[7], (3, 64)),
    "padded": lambda w: np.pad(w[2:6, 8:16], ((1, 2), (4, 4))),
    "windows": lambda w: sliding_window_view(w[1], 9)[::5],
}


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32])
@pytest.mark.parametrize("holder", ["argument", "staged", "result", "constant", "scratch"])
def test_any_view_of_any_value_can_be_read(holder, dtype):
    w = noise(64, 64, dtype=dtype)

    def program(ops, x, *outs):
        if holder == "scratch":
            held = ops.scratch(x.shape, dtype)
            held[...] = x
        elif holder == "constant":
            held = ops.stage()(w + 1)
        else:
            held = {"argument": lambda x: x, "staged": ops.stage(), "result": ops.bump()}[holder](x)
        bump = ops.bump()
        for view, out in zip(VIEWS.values(), outs, strict=True):
            out[...] = bump(view(held))

    check(program, w, *(np.zeros(view(w).shape, dtype) for view in VIEWS.values()))


def test_overlapping_windows_are_read_once():
    def program(ops, x, out):
        bump = ops.bump()
        for r in range(len(out)):
            out[r] = bump(x[r : r + 3])

    x = noise(720, 1280)
    report = check(program, x, np.zeros((718, 3, 1280), np.uint8), checks=False)
    assert report["host_bytes"]["read"] == x.nbytes


def test_a_reference_row_takes_one_buffer():
    def program(ops, x, out):
        f, subtract = ops.bump(), ops.blend()
        reference = f(x[0])
        for r in range(len(x)):
            out[r] = subtract(f(x[r]), reference)

    x = noise(720, 5120)
    assert check(program, x, np.zeros_like(x), checks=False)["host_bytes"]["written"] == x.nbytes


@pytest.mark.parametrize(("rows", "is_on_chip"), [(60, True), (720, False)])
def test_a_backlog_goes_where_it_fits(rows, is_on_chip):
    def program(ops, x, out):
        first, second = ops.bump(), ops.blend()
        results = [first(row) for row in x]
        for r in range(rows):
            out[r] = second(results[-1 - r], results[r])

    x = noise(rows, 5120)
    written = check(program, x, np.zeros_like(x), checks=False)["host_bytes"]["written"]
    assert (written == x.nbytes) == is_on_chip


@pytest.mark.parametrize(("rows", "is_on_chip"), [(64, True), (1024, False)])
def test_scratch_arrays_share_space(rows, is_on_chip):
    def program(ops, x, out):
        bump, current = ops.bump(), x
        for _ in range(12):
            following = ops.scratch(x.shape, np.uint8)
            for r in range(rows):
                following[rows - 1 - r] = bump(current[r])
            current = following
        out[...] = current

    x = noise(rows, 4096)
    report = check(program, x, np.zeros_like(x), checks=False, device="npu1")
    assert (report["host_bytes"]["written"] == x.nbytes) == is_on_chip


@pytest.mark.parametrize("rows", [4, 1024])
def test_scratch_starts_as_zeros_in_every_call(rows):
    def program(ops, x, out):
        blend, t = ops.blend(), ops.scratch((rows, 4096), np.uint8)
        t[2, 100:200] = 7
        for r in range(rows):
            t[r] = blend(t[r], x)
        out[...] = t

    check(program, noise(4096), noise(rows, 4096), checks=False)


def test_scratch_may_be_returned():
    def program(ops, x):
        t = ops.scratch((3, 8), np.int32)
        t[1] = x
        return t

    x = noise(8, dtype=np.int32)
    for result in (application(program).run(x), application(program)(x)):
        np.testing.assert_array_equal(result, [0 * x, x, 0 * x])


def test_large_constants_are_saved_with_the_design(tmp_path):
    weights = noise(1500, 4096, seed=3)

    def program(ops, x, out):
        blend = ops.blend()
        for r, row in enumerate(weights):
            out[r] = blend(row, x)

    args = noise(4096), np.zeros_like(weights)
    design = application(program).compile(*args)
    check_calls(pickle.loads(pickle.dumps(design)), program, [args])
    with tw.AppRunner(design.save(tmp_path)) as runner:
        runner.call(*args)
    np.testing.assert_array_equal(args[1], weights - 3 * args[0])


def test_a_callgraph_takes_hundreds_of_arrays():
    def program(ops, *arrays):
        blend = ops.blend()
        for a, b, out in zip(arrays[::3], arrays[1::3], arrays[2::3], strict=True):
            out[1:] = blend(a[1:], b[:-1])

    check(program, *(noise(4 + index // 3 % 3, 16, seed=index) for index in range(300)))


@pytest.mark.parametrize(("count", "nbytes"), [(200, 1024), (70, 30_000)])
def test_every_result_may_wait_for_the_last(count, nbytes):
    def program(ops, x, out):
        bump, blend = ops.bump(), ops.blend()
        made = [bump(row) for row in x]
        for r, row in enumerate(made):
            out[r] = blend(row, made[-1])

    check(program, noise(count, nbytes), noise(count, nbytes), checks=False)
