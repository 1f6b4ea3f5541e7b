"""A call gives each array to the parameter that was meant, as the type that was traced, or is refused."""

import array
import functools
import json
import re

import ml_dtypes
import numpy as np
import pytest
from frontend_kernels import adder, app_of, frames

import tilewright as tw
from tilewright.cli import main
from tilewright.display import widgets
from tilewright.sequence import Sequence

SUB = """#include <stdint.h>
extern "C" void sub(int32_t *p, int32_t *q, int32_t *y) { for (int i = 0; i < 4; ++i) y[i] = p[i] - q[i]; }
"""


def sub(p, q):
    return tw.Kernel(SUB, outputs={"y": "p"})(p, q)


def words(value):
    return np.full(4, value, np.int32)


def design_of(callgraph, *args):
    app = tw.AppBuilder("App")
    app.callgraph = callgraph
    return app.compile(*args)


def refusal(action, *args, **named):
    with pytest.raises(tw.GraphError) as raised:
        action(*args, **named)
    assert "itbuffer" not in str(raised.value)
    return raised.value


def follow_hint(error, runner, **arrays):
    eval(re.search(r"runner\.call\(.*\)", error.diagnostic.hint)[0], {"runner": runner, **arrays})


@functools.cache
def swapped():
    def callgraph(a, b, out):
        out[:] = sub(b, a)

    return design_of(callgraph, words(0), words(0), words(0))


def test_another_order_needs_keywords():
    a, b, out = words(1), words(10), words(0)
    with swapped().load() as runner:
        for arguments, named in (((a, b, out), {}), ((b, a, out), {}), ((a, b), {"out": out})):
            error = refusal(runner.call, *arguments, **named)
            assert error.id == "call-order" and "runner.call(a=a, b=b, out=out)" in str(error)
        assert not out.any()
        follow_hint(error, runner, a=a, b=b, out=out)
        assert (out == 9).all()
        wide = np.zeros(8, np.int32)
        runner.call(a, out=wide[::2], b=b.tobytes())
        assert wide.tolist() == [9, 0] * 4


def test_wrong_names_are_refused():
    a, b, out = words(1), words(10), words(0)
    with swapped().load() as runner:
        assert "no buffer called 'c'" in str(refusal(runner.call, a=a, c=b, out=out))
        assert "'a' is passed twice" in str(refusal(runner.call, b, a=a, out=out))
        assert refusal(runner.call, a=a, b=b).id == "buffer-count"
        assert "'out' is written, and shares memory with 'b'" in str(refusal(runner.call, a=a, b=b, out=b))


def test_an_output_listed_first_does_not_overwrite_the_input():
    def callgraph(out, x):
        out[:] = tw.MTPassThrough(x)

    out, x = words(0), words(5)
    with design_of(callgraph, out, x).load() as runner:
        follow_hint(refusal(runner.call, out, x), runner, out=out, x=x)
    assert (x == 5).all() and (out == 5).all()


def test_returned_values_are_results():
    a, b, first, second = words(1), words(10), words(0), words(0)
    with design_of(lambda a, b: sub(b, a), a, b).load() as runner:
        follow_hint(refusal(runner.call, a, b, first), runner, a=a, b=b, result=first)
        runner.call(second, a=b, b=a)
        assert "'result' has 12 bytes" in str(refusal(runner.call, a=a, b=b, result=first[:3]))
    assert (first == 9).all() and (second == -9).all()
    with design_of(lambda a, result_0: (sub(result_0, a), tw.MTPassThrough(a)), a, b).load() as runner:
        runner.call(a=a, result_0=b, result_0_=second, result_1=first)
    assert (first == 1).all() and (second == 9).all()


def test_unused_parameters_take_no_place_but_may_be_named():
    x, out = words(5), words(0)
    with design_of(lambda x, unused: tw.MTPassThrough(x), x, out).load() as runner:
        runner.call(x, out)
        assert (out == 5).all()
        runner.call(x=words(6), unused=x, result=out)
        assert (out == 6).all() and (x == 5).all()
    with design_of(lambda unused, x: tw.MTPassThrough(x), out, x).load() as runner:
        assert refusal(runner.call, out, x).id == "call-order"
    assert (x == 5).all()


def test_awkward_parameter_names():
    def starred(*arrays):
        arrays[0][:] = sub(arrays[2], arrays[1])

    def reserved(on_firing, self, buffers):
        buffers[:] = sub(self, on_firing)

    a, b, out = words(1), words(10), words(0)
    with design_of(starred, out, a, b).load() as runner:
        follow_hint(refusal(runner.call, out, a, b), runner, arrays_0=out, arrays_1=a, arrays_2=b)
    assert (out == 9).all()
    with design_of(reserved, a, b, out).load() as runner:
        follow_hint(refusal(runner.call, a, b, out), runner, on_firing=b, self=a, buffers=out)
    assert (out == -9).all()
    app = tw.AppBuilder()
    app.callgraph = reserved
    with pytest.warns(tw.TilewrightWarning, match="model"):
        app.verify(a, b, out)
    assert (out == 9).all()


def test_the_command_line_names_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    swapped().save()
    np.save("a.npy", words(1))
    np.save("b.npy", words(10))
    assert main(["run", "App.xclbin", "a.npy", "b.npy", "-o", "out.npy"]) == 2
    assert "a=a.npy b=b.npy" in capsys.readouterr().err
    assert main(["run", "App.xclbin", "a=a.npy", "b=b.npy", "-o", "n=1.npy"]) == 0
    assert np.load("n=1.npy").tolist() == [9] * 4


FRAME = np.arange(32, dtype=np.float32).reshape(4, 8)


@pytest.fixture(scope="module")
def copy():
    with design_of(lambda x: tw.MTPassThrough(x), FRAME).load() as runner:
        yield runner


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (FRAME.astype(np.float64), "buffer-dtype"),
        (FRAME[:2].astype(np.float64), "buffer-dtype"),
        (FRAME.astype(np.int32), "buffer-dtype"),
        (FRAME.astype(">f4"), "buffer-dtype"),
        (FRAME.view(np.int8), "buffer-dtype"),
        (array.array("i", range(32)), "buffer-dtype"),
        (np.zeros((5, 8), np.float32), "buffer-too-long"),
        (bytes(129), "buffer-too-long"),
        (FRAME.astype(np.uint8), "input-too-short"),
        (FRAME.T, "buffer-axes"),
        (FRAME.T.copy(), "buffer-axes"),
        (FRAME.T[None].copy(), "buffer-axes"),
    ],
)
def test_another_type_is_refused_in_every_call(copy, x, expected):
    out = np.zeros_like(FRAME)
    copy.call(FRAME, out.copy())
    error = refusal(copy.call, x, out)
    assert error.id == expected and "'x'" in str(error) and "(4, 8) float32" in str(error)
    assert refusal(copy.call, FRAME.copy(), x).id == expected.replace("input", "output")
    assert not out.any()


@pytest.mark.parametrize(
    "x",
    [
        FRAME.tobytes(),
        FRAME.view(np.uint8),
        FRAME.ravel(),
        FRAME.reshape(2, 16),
        FRAME[:, None],
        np.asfortranarray(FRAME),
        array.array("f", range(32)),
    ],
)
def test_raw_bytes_and_other_shapes_of_equal_size_are_taken(copy, x):
    out = bytearray(FRAME.nbytes)
    copy.call(x, out)
    assert out == FRAME.tobytes()


def test_an_image_of_bytes_cannot_be_transposed():
    image = np.zeros((8, 16, 4), np.uint8)
    with design_of(lambda x: tw.MTPassThrough(x), image).load() as runner:
        assert refusal(runner.call, image.transpose(1, 0, 2).copy(), image).id == "buffer-axes"


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_array_files_are_held_to_the_same_rule(dtype, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = FRAME.astype(dtype)
    design_of(lambda x: tw.MTPassThrough(x), frame).save()

    def run(x):
        np.save("x.npy", x)
        return main(["run", "App.xclbin", "x.npy", "-o", "y.npy"])

    for x in (frame, np.asfortranarray(frame), frame.ravel(), frame.view(np.uint8)):
        assert run(x) == 0
        np.testing.assert_array_equal(np.load("y.npy").view(dtype), frame)
    for x in (frame.T, frame.T.copy(), frame[:3], FRAME.astype(np.float16), FRAME.astype(np.int32)):
        assert run(x) == 1 and "'x.npy'" in capsys.readouterr().err


@pytest.fixture
def sized(tmp_path):
    kernel = adder(name="k")
    kernel._callee.size_parameters = ["nbytes"]
    return app_of(lambda x: kernel(x[0], 64, 3)).compile(frames()[0]).save(tmp_path)


def test_a_size_keeps_its_traced_value_on_every_road(sized, tmp_path, capsys):
    x, out = frames()[0], np.zeros(64, np.uint8)
    message = "'k.nbytes' cannot be 2048.*built for 64"
    with tw.AppRunner(sized) as runner:
        runner.k.nbytes.value = 64
        with pytest.raises(tw.GraphError, match=message):
            runner.k.nbytes.value = 2048
        (writes,) = runner.sequence.mlir_rtps.values()
        writes[0].value = 2048
        with pytest.raises(tw.BundleError, match=message):
            runner.call(x, out)
        writes[0].value = 64
        runner.call(x, out)
        handoff = json.loads(json.dumps(runner.metadata))
    np.testing.assert_array_equal(out, x[0] + 3)

    handoff["kernels"]["k"]["ports"]["nbytes"]["value"] = 2048
    with pytest.raises(tw.GraphError, match=message):
        tw.AppRunner(sized, handoff=handoff)
    sequence = Sequence(sized.with_suffix(".seq"))
    next(iter(sequence.mlir_rtps.values()))[0].value = 2048
    sequence.txt(tmp_path / "edited.seq")
    with pytest.raises(tw.BundleError, match=message):
        tw.AppRunner(sized, tmp_path / "edited.seq")
    assert [fault.id for fault in tw.validate(sized, tmp_path / "edited.seq")] == ["size-parameter"]
    assert main(["run", str(sized), "x.npy", "-o", "y.npy", "--set", "k.nbytes=2048"]) == 1
    assert re.search(message, capsys.readouterr().err)


def test_no_control_is_offered_for_a_size(sized, monkeypatch):
    shown = []
    monkeypatch.setattr(widgets, "show_rows", lambda rows: shown.append([w.description for w in rows["k"]]))
    with tw.AppRunner(sized) as runner:
        runner.rtpsliders()
        runner.rtpwidgets({name: {"type": "slider", "min": 0, "max": 9} for name in ("nbytes", "n")})
    assert shown == [["n"], ["n"]]
