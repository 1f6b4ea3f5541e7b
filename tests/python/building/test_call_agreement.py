"""A direct call, the plain run, `run` and `verify` give one answer, or an error."""

import os
import pickle
import signal
import threading

import numpy as np
import pytest
from frontend_kernels import adder, app_of, noise

import tilewright as tw

WAYS = ["__call__", "run", "verify"]
SUM = 'extern "C" void sum(int n, const int *a, const int *b, int *y) { *y += n * *a + *b; }'


def sum_model(k):
    k.y.array += k.n.value * k.a.array + k.b.array


def summer(model=sum_model):
    kernel = tw.Kernel(SUM, model)
    kernel.y.array = np.int32([99])
    return kernel


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("count", [10, np.int32(10)])
def test_single_elements_and_outputs_that_start_as_zeros(way, count):
    kernel = summer()

    def callgraph(a, b, out):
        out[0] = kernel(count, a[0], b[0])
        out[1] = kernel(count, a[1], b[1])
        tw.ITWrite(kernel(count, a[2], b[2]), out[2])

    out = np.zeros(3, np.int32)
    getattr(app_of(callgraph), way)(np.int32([1, 2, 3]), np.int32([4, 5, 6]), out)
    assert out.tolist() == [14, 25, 36]


@pytest.mark.parametrize("model", [None, sum_model])
def test_a_direct_call_computes_from_zeros_each_time(model):
    kernel = summer(model)
    assert [kernel(10, [1], [4]).tolist() for _ in range(3)] == [[14]] * 3


@pytest.mark.parametrize("way", WAYS)
def test_a_piece_of_length_one_keeps_its_axis(way):
    shapes = []

    def callgraph(x):
        pieces = tw.MTSplit(x, 2)
        shapes.extend(piece.shape for piece in pieces)
        return tw.MTConcat(pieces[::-1]), adder()(pieces[0][0], 64, 1)

    x = noise(2, 64)
    joined, row = getattr(app_of(callgraph), way)(x)
    assert shapes == [(1, 64)] * 2
    np.testing.assert_array_equal(joined, x[::-1], strict=True)
    np.testing.assert_array_equal(row, x[0] + 1, strict=True)


def test_a_plain_run_is_numpy_otherwise_and_gives_ordinary_arrays():
    def callgraph(x, wide):
        y = adder()(x, x.nbytes, 1)
        wide[:] = y
        wide[[0], :2] = x[:2] * 0.5
        wide[1, 0] += int(x[1]) + len(range(x[2]))
        return x, {"y": y, "total": y.sum()}

    x, wide = np.uint8([2, 4, 6, 8]), np.zeros((2, 4))
    same, results = app_of(callgraph)(x, wide)
    assert same is x
    assert (type(results["y"]), type(results["total"]), results["total"]) == (np.ndarray, np.uint64, 24)
    assert wide.tolist() == [[1, 2, 7, 9], [13, 5, 7, 9]]


@pytest.mark.parametrize("of", ["argument", "result", "port"])
def test_a_trace_shows_the_shape_of_an_array_and_none_of_its_data(of):
    def trace(look):
        kernel = adder()

        def callgraph(x):
            y = kernel(x, 8, 1)
            seen.append(look({"argument": x, "result": y, "port": kernel.out_buffer}[of].array))

        app_of(callgraph).to_json(noise(2, 4))

    seen = []
    trace(lambda array: (array.shape, array.dtype, array.nbytes))
    assert seen == [((2, 4), np.uint8, 8)]
    for read in (
        np.array,
        np.sort,
        lambda a: int(a[0, 0]),
        lambda a: int(a.copy().max()),
        lambda a: a.tolist(),
    ):
        with pytest.raises(TypeError, match="traced-data"):
            trace(read)


def test_an_arguments_array_is_not_frozen_into_the_application():
    kernel, out = adder(), np.zeros(8, np.uint8)
    with app_of(lambda x: kernel(x.array.copy(), 8, 1)).compile(noise(8)).load() as runner:
        runner.call(noise(8, seed=1), out)
    np.testing.assert_array_equal(out, noise(8, seed=1) + 1)


def test_a_dropped_result_is_an_error_only_beside_an_untouched_argument():
    kernel = adder()

    def callgraph(x, out, out2=None):
        out[:] = kernel(x, 8, 1)
        out2 = kernel(x, 8, 2)  # noqa: F841

    with pytest.raises(tw.GraphError, match=r"(?s)unused-result.*'out2' is never.*out2 = kernel"):
        app_of(callgraph).run(noise(8), noise(8), noise(8))
    app_of(callgraph).run(noise(8), noise(8))
    app_of(lambda x, ignored: kernel(x, 8, 1)).run(noise(8), noise(8))


@pytest.mark.parametrize("replicate", [1, 2])
def test_verify_shows_a_model_each_firings_shapes(replicate):
    softmax = tw.lib.Softmax()
    x = np.random.default_rng(0).normal(size=(16, 64)).astype(np.float32)
    app = app_of(lambda x: [softmax(x.reshape(rows, -1)) for rows in (16, 32, 32, 8, 16)])
    for result in app.verify(x, replicate=replicate):
        np.testing.assert_allclose(result.sum(axis=1), 1, rtol=1e-4)


def test_verify_shows_a_model_each_firings_dtypes():
    source = 'extern "C" void first(const void *x, int *y) { *y = *(const int *)x; }'
    seen = []

    def model(k):
        seen.append(k.x.array.dtype)
        k.y.array = k.x.array.view(np.int32)[:1]

    kernel, dtypes = tw.Kernel(source, model), [np.dtype(name) for name in ("f4", "i2", "i2,u2")]
    app_of(lambda x: [kernel(x.view(dtype)) for dtype in dtypes]).verify(noise(8))
    assert seen[-3:] == dtypes


STEP = '#include "step.h"\nextern "C" void step(const int *x, int *y) { *y = *x + STEP + 0; }\n'


@pytest.fixture
def stepper(tmp_path):
    (tmp_path / "step.h").write_text("#define STEP 1\n")
    (tmp_path / "step.cpp").write_text(STEP)
    return tw.Kernel(tmp_path / "step.cpp", outputs={"y": "x"})


def built(kernel, *args):
    app_of(lambda x: kernel(x, *args[1:])).build(args[0])
    out = np.zeros(1, np.int32)
    with tw.AppRunner("App.xclbin") as runner:
        runner.call(args[0], out)
    return out


@pytest.mark.parametrize(
    "call",
    [
        lambda kernel, *args: kernel(*args),
        lambda kernel, *args: app_of(kernel)(*args),
        lambda kernel, *args: app_of(kernel).run(*args),
        lambda kernel, *args: pickle.loads(pickle.dumps(kernel))(*args),
        built,
    ],
)
def test_an_edit_takes_effect_in_the_next_call(call, stepper, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.int32([100])
    assert call(stepper, x) == [101]
    (tmp_path / "step.h").write_text("#define STEP 2\n")
    assert call(stepper, x) == [102]
    (tmp_path / "step.cpp").write_text(STEP.replace("+ 0", "+ 5"))
    assert call(stepper, x) == [107]
    (tmp_path / "step.cpp").write_text(STEP.replace("+ 0", "+ n").replace("(const", "(int n, const"))
    assert call(stepper, x, 30) == [132]


def test_verify_the_source_and_the_listing_follow_an_edit(stepper, tmp_path):
    stepper.behavioralfx = lambda k: setattr(k.y, "array", k.x.array + 1)
    app_of(stepper).verify(np.int32([1]))
    stepper.build()
    (tmp_path / "step.cpp").write_text(STEP.replace("+ 0", "+ 31336"))
    assert "31337" in stepper.asm
    assert "31336" in stepper.srccode
    with pytest.raises(tw.Mismatch):
        app_of(stepper).verify(np.int32([1]))


def test_outputs_must_follow_a_renamed_parameter(stepper, tmp_path):
    stepper([1])
    (tmp_path / "step.cpp").write_text(STEP.replace("*y", "*z"))
    for _ in range(2):
        with pytest.raises(tw.KernelError, match="outputs= names 'y'"):
            stepper([1])
    stepper.outputs = {"z": "x"}
    assert stepper([1]) == [2]


def succeeds_in_a_child(check):
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(120)
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_calls_a_kernel_that_its_parent_has_called():
    kernel = summer(None)
    assert kernel(10, [1], [4]) == [14]
    assert succeeds_in_a_child(lambda: kernel(10, [2], [5]) == [25])
    assert kernel(10, [3], [6]) == [36]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_calls_a_kernel_that_another_thread_is_in():
    parent, inside, leave = os.getpid(), threading.Event(), threading.Event()

    def waiting(k):
        if os.getpid() == parent:
            inside.set()
            leave.wait(120)
        sum_model(k)

    kernel = summer(waiting)
    thread = threading.Thread(target=kernel, args=(10, [1], [4]))
    thread.start()
    inside.wait(120)
    try:
        assert succeeds_in_a_child(lambda: kernel(10, [2], [5]) == [25])
    finally:
        leave.set()
        thread.join()
