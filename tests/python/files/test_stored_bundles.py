"""Bundles of earlier formats, as they were stored, give what they gave then. Never regenerate them.

Scale       y[r] = x[r] * factor, with the RTP `scale.factor` at 3
Accumulate  y[r] += x[r], which finds in its two output buffers what it left there
Subtract    callgraph(a, b, out) does out[:] = b - a, reading b first
Stock       the library's PlusN, with n at 200

Those are of format 1. Chain is of format 2: the library's Plus1 and Inverse with a memory tile between.
Sums is of format 3: it adds up the rows of x in place.
"""

import base64
import json
from pathlib import Path

import numpy as np
import pytest

import tilewright as tw
from tilewright.cli import main

STORED = Path(__file__).parent / "stored"


@pytest.fixture(autouse=True)
def stored_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in STORED.glob("*/*"):
        data = path.read_bytes()
        name = path.stem if path.suffix in (".base64", ".txt") else path.name
        Path(name).write_bytes(base64.b64decode(data) if path.suffix == ".base64" else data)


def scaled(runner):
    y = np.zeros((2, 4), np.int32)
    runner.call(np.arange(8, dtype=np.int32).reshape(2, 4), y)
    return y.ravel().tolist()


@pytest.mark.parametrize("name", ["Scale", "Accumulate", "Subtract", "Stock"])
def test_each_opens_whole(name):
    assert b'"format":1' in Path(f"{name}.xclbin").read_bytes()
    assert tw.validate(f"{name}.xclbin") == []
    with tw.AppRunner(f"{name}.xclbin") as runner:
        assert runner.metadata == json.loads(Path(f"{name}.json").read_text())
        assert runner.sequence.bin == [int(word, 16) for word in Path(f"{name}.seq").read_text().split()]


def test_format_two():
    assert b'"format":2' in Path("Chain.xclbin").read_bytes()
    x, y = np.arange(192, dtype=np.uint8).reshape(3, 64), np.zeros((3, 64), np.uint8)
    with tw.AppRunner("Chain.xclbin") as runner:
        runner.call(x, y)
    np.testing.assert_array_equal(y, 254 - x)


def test_a_run_time_parameter():
    with tw.AppRunner("Scale.xclbin") as runner:
        assert scaled(runner) == [0, 3, 6, 9, 12, 15, 18, 21]
        runner.rtps["scale"]["factor"]["seq_ref"].value = -1
        assert scaled(runner) == [0, -1, -2, -3, -4, -5, -6, -7]


def test_outputs_are_not_cleared():
    x, y = np.ones((2, 6, 4), np.int32)
    with tw.AppRunner("Accumulate.xclbin") as runner:
        for rows in ([1, 1, 2, 2, 3, 3], [4, 4, 5, 5, 6, 6]):
            runner.call(x, y)
            assert y.tolist() == [[value] * 4 for value in rows]


def test_a_stock_kernel():
    x = np.arange(128, dtype=np.uint8).reshape(2, 64)
    y = np.zeros_like(x)
    with tw.AppRunner("Stock.xclbin") as runner:
        runner.call(x, y)
    assert y.tobytes() == bytes((value + 200) % 256 for value in range(128))


def test_a_positional_call_that_could_mean_two_things_needs_keywords():
    a, b, out = np.int32([0, 2, 4, 6]), np.int32([10, 11, 12, 13]), np.zeros(4, np.int32)
    with tw.AppRunner("Subtract.xclbin") as runner:
        with pytest.raises(tw.GraphError, match="call-order"):
            runner.call(a, b, out)
        runner.call(a=a, b=b, out=out)
    assert out.tolist() == [10, 9, 8, 7]
    np.save("a.npy", a)
    np.save("b.npy", b)
    assert main(["run", "Subtract.xclbin", "a=a.npy", "b=b.npy", "-o", "out.npy"]) == 0
    assert np.load("out.npy").tolist() == [10, 9, 8, 7]


def test_an_edited_handoff_is_refused_by_name_until_it_is_passed():
    handoff = json.loads(Path("Scale.json").read_text())
    handoff["kernels"]["scale"]["ports"]["factor"]["value"] = 10
    Path("Scale.json").write_text(json.dumps(handoff))
    with pytest.raises(tw.BundleError, match=r"(?s)'Scale.json' gives 'scale.factor' the value 10.*handoff="):
        tw.AppRunner("Scale.xclbin")
    with tw.AppRunner("Scale.xclbin", handoff="Scale.json") as runner:
        assert scaled(runner) == [0, 10, 20, 30, 40, 50, 60, 70]


def test_a_build_replaces_them():
    class Scale(tw.AppBuilder):
        def callgraph(self, x):
            return tw.MTPassThrough(x)

    Scale().compile(np.zeros((2, 4), np.int32)).save()
    with tw.AppRunner("Scale.xclbin") as runner:
        assert scaled(runner) == list(range(8))


def test_format_3_has_no_counts_until_it_is_profiled():
    x, y = np.arange(12, dtype=np.int32).reshape(3, 4), np.zeros(4, np.int32)
    with tw.AppRunner("Sums.xclbin") as runner:
        runner.call(x, y)
        assert runner.timeline().bottleneck.startswith("unknown")
        assert runner.profile()["kernels"]["add_0"]["origin"] == "counted"
    assert y.tolist() == [12, 15, 18, 21]
