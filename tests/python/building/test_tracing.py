import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from frontend_kernels import (
    ADD,
    PAIR,
    Rows,
    add_model,
    adder,
    app_of,
    copier,
    frames,
    mixer,
    noise,
    pair_model,
)
from numpy.lib.stride_tricks import sliding_window_view

import tilewright as tw
from tilewright.building.ports import BufferPort


def inspect_proxy(array, look):
    """What `look` makes of the proxy for `array`."""
    seen = []
    move = copier()

    def callgraph(x, row):
        seen.append(look(x))
        return move(row)

    app_of(callgraph).to_metadata(array, noise(4))
    return seen[0]


VIEWS = [
    lambda x: x[2],
    lambda x: x[-1, np.int8(2), 3],
    lambda x: x[1:, ::2][..., None, ::-3],
    lambda x: x[np.array(1)][100:],
    lambda x: x[: 10**30, -(10**30) :],
    lambda x: x.T,
    lambda x: x.transpose(1, 0, 2)[1],
    lambda x: x.transpose([2, 0, 1]),
    lambda x: x.swapaxes(0, -1),
    lambda x: x.reshape(-1, 4)[3],
    lambda x: x.T.reshape((6, 32), order="F"),
    lambda x: x[:, :2].reshape(-1),
    lambda x: x[:, 1:2].squeeze(),
    lambda x: x[:1, 1:2].squeeze(axis=1),
    lambda x: x[::2].ravel(),
    lambda x: x[1].flatten("F"),
    lambda x: x.copy()[1],
    lambda x: np.transpose(np.reshape(x, (8, -1))),
    lambda x: np.moveaxis(x, 0, -1),
    lambda x: np.flip(x, (0, 2)),
    lambda x: np.split(x, 3, axis=1)[2],
    lambda x: np.array_split(x, 3)[1],
    lambda x: sliding_window_view(x[1, 2], 3)[::2],
    lambda x: sliding_window_view(x, (2, 3, 4))[1, 2],
    lambda x: sliding_window_view(x.T, window_shape=(2, 3), axis=(-2, 1), writeable=False),
    lambda x: list(x)[3],
    lambda x: next(reversed(x)),
]


@pytest.mark.parametrize("view", VIEWS)
def test_views_are_numpys(view):
    array = np.arange(4 * 6 * 8, dtype=np.int16).reshape(4, 6, 8)
    proxy, expected = inspect_proxy(array, view), view(array)
    for name in "shape", "dtype", "size", "ndim", "nbytes", "itemsize":
        assert getattr(proxy, name) == getattr(expected, name)
    np.testing.assert_array_equal(proxy._view_of(array), expected)
    assert expected.size == 0 or proxy.offset == 2 * expected.flat[0]


def test_a_proxy_remembers_its_indices():
    proxy = inspect_proxy(noise(4, 6, 8), lambda x: x[:][1][2:, ..., None][::2])
    assert proxy.slices == [1, (slice(2, None), ..., None), slice(None, None, 2)]
    assert isinstance(proxy, BufferPort)
    assert type(proxy.nbytes) is int


def assign(target, index, value):
    target[index] = value


@pytest.mark.parametrize(
    ("mistake", "builtin", "id"),
    [
        (lambda x: x[8], IndexError, "view-index"),
        (lambda x: x[2**70], IndexError, "view-index"),
        (lambda x: x[0, 0, 0], IndexError, "view-index"),
        (lambda x: x[4 / 2], IndexError, "view-index"),
        (lambda x: x[True], IndexError, "fancy-index"),
        (lambda x: x[x[0, 0] :], TypeError, "traced-data"),
        (lambda x: x[copier()(x[0])[0]], TypeError, "traced-data"),
        (lambda x: x.reshape(7), ValueError, "view-shape"),
        (lambda x: x.squeeze(0), ValueError, "view-shape"),
        (lambda x: sliding_window_view(x, 9, axis=0), ValueError, "view-shape"),
        (lambda x: sliding_window_view(x, 2), ValueError, "view-shape"),
        (lambda x: tw.ITWrite(copier()(x), sliding_window_view(x, 8, axis=0)), TypeError, "write-target"),
        (lambda x: np.ones(64) * x, TypeError, "operator-type"),
        (lambda x: 1 if x[0, 0] else 0, TypeError, "traced-data"),
        (lambda x: range(x[0, 0]), TypeError, "traced-data"),
        (lambda x: np.asarray(x), TypeError, "traced-data"),
        (lambda x: x.T.view(np.int16), ValueError, "view-dtype"),
        (lambda x: x[:, :3].view(np.int16), ValueError, "view-dtype"),
        (lambda x: x[0, 0].view(np.int16), ValueError, "view-dtype"),
        (lambda x: x.view(object), TypeError, "array-dtype"),
        (lambda x: adder()(x[0], 64, x[0, 0]), IndexError, "buffer-count"),
        (lambda x: tw.MTPassThrough([1, 2]), TypeError, "constant-use"),
        (lambda x: tw.ITWrite(copier()(x), np.zeros_like(x.array)), TypeError, "write-target"),
        (lambda x: tw.MTSplit(x, 3), ValueError, "uneven-split"),
        (lambda x: tw.MTSplit(x), TypeError, "call-arguments"),
        (lambda x: tw.MTConcat(x, x), TypeError, "call-arguments"),
        (lambda x: tw.MTPassThrough(x, depth=0), ValueError, "bad-count"),
    ],
)
def test_what_cannot_be_traced_is_refused_at_its_line(mistake, builtin, id):
    with pytest.raises(builtin) as raised:
        inspect_proxy(noise(8, 64), mistake)
    diagnostic = raised.value.diagnostic
    assert (diagnostic.id, diagnostic.file, diagnostic.line) == (
        id,
        __file__,
        mistake.__code__.co_firstlineno,
    )


@pytest.mark.parametrize(
    ("mistake", "text"),
    [
        (lambda x: assign(x, 0, x[1]), "ITWrite can only be written by CT or MT"),
        (lambda x: assign(x, 0, 0), "must be traced"),
        (lambda x: assign(np.zeros((8, 64)), 0, copier()(x[0])), "not an argument of the callgraph"),
        (lambda x: assign(copier()(x), 0, copier()(x[0])), "can be assigned to"),
    ],
)
def test_wrong_assignments_are_refused(mistake, text):
    with pytest.raises(TypeError, match=rf"(?s)(?=.*{text})(?=.*target\[index\] = value)"):
        inspect_proxy(noise(8, 64), mistake)


def test_an_argument_reached_another_way_is_no_constant():
    whole = noise(8, 64)
    with pytest.raises(tw.GraphError, match="untraced-view"):
        app_of(lambda x: mixer()(x[0], whole[1], 64)).to_json(whole)
    app_of(lambda x: mixer()(x[0], whole[1], 64)).to_json(whole[::2])


@pytest.mark.parametrize("wrap", [lambda y: y, lambda y: [y]])
def test_rebinding_an_output_says_how_to_write_it(wrap):
    def callgraph(x, out):
        out = wrap(adder()(x, 64, 1))  # noqa: F841

    app = app_of(callgraph)
    assert app.to_json(noise(64), noise(64))["kernels"].keys() == {"add_0", "itbuffer_0"}
    with pytest.raises(ValueError, match=r"(?s)either has no inputs or output objfifos.*out\[:\] = "):
        app.to_mlir(noise(64), noise(64))


def test_a_model_runs_once_for_each_set_of_shapes_and_scalars():
    calls = []

    def model(k):
        calls.append((k.in_buffer.shape, k.n.value, k.in_buffer.array.flat[0]))
        add_model(k)

    def callgraph(kernel, x, out):
        for r in range(8):
            out[r] = kernel(x[r] if r < 7 else x[r].reshape(8, 8), 64, r % 2)

    x, out = frames()
    app_of(callgraph).to_json(tw.Kernel(ADD, model), x, out)
    assert calls == [((64,), 0, x[0, 0]), ((64,), 1, x[1, 0]), ((8, 8), 1, x[7, 0])]
    assert not out.any()
    calls.clear()
    app_of(callgraph).to_json(tw.Kernel(ADD, model, outputs={"out_buffer": "in_buffer"}), x, out)
    assert len(calls) == 2


def test_models_see_real_data_through_memory_tiles():
    seen = []

    def model(k):
        seen.append(k.in_buffer.array)
        add_model(k)

    def callgraph(x):
        first, second = tw.MTSplit(tw.MTPassThrough(adder()(x, 512, 1)), 2)
        tw.Kernel(ADD, model)(second, 256, 0)
        seen.extend([second.offset, second.slices])
        tw.Kernel(ADD, model)(tw.MTConcat([second, first]), 512, 0)

    x = noise(8, 64)
    app_of(callgraph).to_json(x)
    np.testing.assert_equal(seen, [x[4:] + 1, 256, [slice(4, 8)], np.roll(x, 4, axis=0) + 1])


def test_a_model_may_call_other_kernels():
    inner = adder()

    def fused(k):
        k.out_buffer.array = inner(k.in_buffer.array, 64, 1)

    nodes = Rows(tw.Kernel(ADD, fused, name="fused")).to_json(*frames())["kernels"]
    assert list(nodes) == ["fused", "itbuffer_0", "itbuffer_1"]


def test_a_models_state_starts_afresh_in_each_run():
    def counting(k):
        k.model_state["calls"] = k.model_state.get("calls", 0) + 1
        k.out_buffer.array = np.full(64, k.model_state["calls"], np.uint8)

    app, (x, out) = Rows(tw.Kernel(ADD, counting)), frames(3)
    for _ in range(2):
        app(x, out)
        assert out[:, 0].tolist() == [1, 2, 3]
        app.to_json(x, out)
    assert [app.kernel(x[0], 64, 0)[0] for _ in range(2)] == [1, 2]


def test_names_count_from_the_latest_trace_and_never_clash():
    app_of(lambda x: tw.MTPassThrough(x)).to_json(noise(4))
    before = adder()
    app = app_of(lambda unused, x: adder()(before(tw.MTPassThrough(x), 4, 1), 4, 1))
    nodes = app.to_json(noise(4), noise(4))["kernels"]
    assert list(nodes) == ["add_0", "add_1", "itbuffer_1", "itbuffer_2", "mtbuffer_0"]
    assert (before.name, adder().name) == ("add_0", "add_1")


def test_other_arguments_pass_through_and_one_array_may_be_two_buffers():
    def callgraph(a, kernel, sizes, b):
        return kernel(a, b, sizes[0])

    x = noise(8)
    nodes = app_of(callgraph).to_json(x, tw.Kernel(PAIR, pair_model), [8], x)["kernels"]
    assert [name for name in nodes if name.startswith("it")] == [f"itbuffer_{n}" for n in range(4)]


def test_an_exception_ends_the_trace():
    kept = []

    def callgraph(x):
        kept.append(x)
        raise KeyError

    with pytest.raises(KeyError):
        app_of(callgraph).to_json(noise(4))
    assert isinstance(adder()(noise(4), 4, 1), np.ndarray)
    for use in (
        lambda: adder()(kept[0], 4, 1),
        lambda: assign(kept[0], ..., kept[0]),
        lambda: app_of(lambda: adder()(kept[0], 4, 1)).to_json(),
        lambda: app_of(lambda: kept[0]).to_json(),
    ):
        with pytest.raises(tw.GraphError, match="stale-value"):
            use()


def test_a_kept_proxy_keeps_no_builder_alive():
    class Keeper(Rows):
        def callgraph(self, x, out):
            self.kernel.owner, self.kept = self, x
            super().callgraph(x, out)

    app = Keeper()
    app.to_json(*frames())
    alive = weakref.ref(app)
    del app
    gc.collect()
    assert alive() is None


def test_threads_trace_side_by_side():
    barrier = threading.Barrier(2, timeout=30)

    def callgraph(x):
        barrier.wait()
        y = adder()(x, x.nbytes, 1)
        barrier.wait()
        return adder()(y, x.nbytes, 1)

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda size: app_of(callgraph).to_json(noise(size))["kernels"], [8, 16]))
    assert [nodes["add_1"]["ports"]["nbytes"]["value"] for nodes in results] == [8, 16]
    assert all("add_2" not in nodes for nodes in results)


def test_memory_and_interface_operations_are_numpy_in_a_behavioural_run():
    x, out = noise(4, 64), np.zeros((2, 128), np.uint8)
    for pieces in tw.MTSplit(4)(x), tw.MTSplit(x, 4):
        assert type(pieces) is list
        assert pieces[0].shape == (1, 64)
        np.testing.assert_array_equal(tw.MTConcat()(pieces), x)
    np.testing.assert_array_equal(tw.MTConcat([x[0, 0], x[0, 1:]]), x[0])
    np.testing.assert_array_equal(tw.MTPassThrough(tw.ITRead()(x)), x)
    assert tw.ITWrite(x, bufref=out) is x
    assert out.tobytes() == x.tobytes()
    with pytest.raises(ValueError, match="can only split an array evenly"):
        tw.MTSplit(x, 3)


def test_a_reusable_operation_is_one_buffer_and_forgets_earlier_traces():
    stage, split = tw.MTPassThrough(), tw.MTSplit(4)

    def callgraph(x, out):
        for r in range(2):
            pieces = split(stage(x[r]))
            out[r] = tw.MTConcat(pieces[::-1])

    for width in 8, 16:
        nodes = app_of(callgraph).to_json(noise(2, 4, width), noise(2, 4, width))["kernels"]
        buffers = [(node["mtmode"], node["shape"]) for node in nodes.values() if node["type"] == "MT"]
        assert buffers == [("passthrough", (4, width)), ("split", (4, width))] + [("concat", (4, width))] * 2


def test_a_one_shot_operation_in_a_long_loop_is_a_warning():
    def callgraph(x):
        for row in x:
            tw.MTPassThrough(row)
        raise StopIteration

    with pytest.warns(tw.TilewrightWarning, match="outside the loop"), pytest.raises(StopIteration):
        app_of(callgraph).to_json(noise(100, 4))
