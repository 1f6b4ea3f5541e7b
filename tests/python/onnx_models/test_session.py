"""The interface, the refusals, and the command."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from model_checks import Writer, agree, noise, peer
from onnx import helper

import tilewright as tw
from tilewright.cli import main

FEEDS = {"input.1": noise(3, 32), "unused": noise(2)}


def classifier(opset=17):
    w = Writer(opset)
    logits = w.Gemm(w.input("input.1", ["batch", 32]), noise(32, 10), noise(10))
    w.input("unused", [None])
    return onnx.shape_inference.infer_shapes(w.model(w.Softmax(logits), w.ArgMax(logits, axis=1)))


def refusal(source, id, feeds=None):
    with pytest.raises(tw.Error) as caught:
        tw.onnx.InferenceSession(source).run(None, feeds or FEEDS)
    assert caught.value.id == id
    return str(caught.value)


@pytest.mark.parametrize("opset", [9, 11, 13, 21])
def test_it_follows_onnxruntime(opset):
    model = classifier(opset)
    ours, theirs = tw.onnx.InferenceSession(model, providers=["CPUExecutionProvider"]), peer(model)
    for side in ("get_inputs", "get_outputs"):
        first, second = (
            [(x.name, x.type, x.shape) for x in getattr(each, side)()] for each in (ours, theirs)
        )
        assert first == second
    agree(model, FEEDS, ours)
    agree(model, {"input.1": noise(32, 5).T, "unused": [1.0]}, ours)
    names = [each.name for each in ours.get_outputs()]
    assert [each.dtype for each in ours.run(names[::-1], FEEDS)] == [np.int64, np.float32]


def test_results_outlive_later_calls_and_threads_take_turns():
    session = tw.onnx.InferenceSession(classifier().SerializeToString())
    feeds = [FEEDS | {"input.1": noise(1 + seed % 7, 32, seed=seed)} for seed in range(14)]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda each: session.run(None, each)[0], feeds))
    for each, result in zip(feeds, results, strict=True):
        np.testing.assert_allclose(result, peer(classifier()).run(None, each)[0], atol=1e-5)


@pytest.mark.parametrize(
    ("feeds", "words"),
    [
        ({"input.1": noise(3, 32)}, "unused"),
        (FEEDS | {"other": 1}, "other"),
        (FEEDS | {"input.1": noise(3, 32).astype(float)}, "astype"),
        (FEEDS | {"input.1": noise(3, 31)}, "[3, 31]"),
        (FEEDS | {"input.1": noise(32)}, "[32]"),
        (FEEDS | {"input.1": [[1.0], [1.0, 2.0]]}, "input.1"),
        ([noise(3, 32)], "list"),
    ],
)
def test_wrong_feeds(feeds, words):
    assert words in refusal(classifier(), "onnx-input", feeds)


def test_every_node_that_cannot_run_is_listed_at_once():
    w = Writer()
    x = w.input("x", [4, 4])
    folded = w.Atan(np.arange(4, dtype=np.float32))
    shaped = w.Reshape(x, w.ArgMax(x, keepdims=0))
    model = w.model(w.Det(w.Add(x, folded)), w.NonZero(x), w.Cast(x, to=onnx.TensorProto.DOUBLE), shaped)
    message = refusal(model, "onnx-unsupported")
    assert all(word in message for word in ("Det", "NonZero", "double", "Reshape")) and "Atan" not in message


def test_an_error_and_the_profile_name_the_node(tmp_path):
    w = Writer()
    model = w.model(w.MatMul(w.Relu(w.input("x", ["a", "b"])), noise(8, 8)))
    model.graph.node[1].name = "/dense/MatMul"
    onnx.save(model, tmp_path / "net.onnx")
    message = refusal(tmp_path / "net.onnx", "onnx-shape", {"x": noise(2, 5)})
    assert "net.onnx:2" in message and "/dense/MatMul" in message
    profile = tw.onnx.InferenceSession(tmp_path / "net.onnx").profile({"x": noise(8, 8)})
    assert ("net.onnx", 2, "MatMul '/dense/MatMul'") in [
        (x["file"], x["line"], x["text"]) for x in profile["operators"]
    ]


def test_nodes_may_be_in_any_order_and_in_functions():
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 18, "own" : 1]>
        g (float[5] x) => (float[5] y, float[5] x) { y = Elu(t) t = own.Twice(x) }
        <domain: "own", opset_import: ["" : 18]>
        Twice (a) => (b) { b = Add(a, a) }""")
    x = noise(5)
    y, same = tw.onnx.InferenceSession(model).run(None, {"x": x})
    np.testing.assert_allclose(y, np.where(x > 0, 2 * x, np.expm1(2 * x)), atol=1e-6)
    assert (same == x).all() and not np.shares_memory(same, x)


@pytest.mark.parametrize(
    "contents",
    [
        b"",
        b"<!DOCTYPE html>",
        b"version https://git-lfs.github.com/spec/v1\n",
        classifier().SerializeToString()[:-900],
    ],
    ids=["empty", "page", "pointer", "cut short"],
)
def test_damaged_files(contents, tmp_path):
    (tmp_path / "net.onnx").write_bytes(contents)
    assert "net.onnx" in refusal(tmp_path / "net.onnx", "onnx-damaged")


def test_flipped_bytes_give_a_result_or_an_error():
    w = Writer()
    y = w.MaxPool(w.Conv(w.input("x", [1, 2, 6, 6]), noise(1, 2, 1, 1), pads=[1] * 4), kernel_shape=[2, 2])
    whole = w.model(w.Softmax(w.Reshape(w.Transpose(y, perm=[0, 1, 3, 2]), [7, -1]))).SerializeToString()
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole))] ^= 1 << rng.integers(8)
        try:
            tw.onnx.InferenceSession(bytes(damaged)).run(None, {"x": noise(1, 2, 6, 6)})
            outcomes.add("ran")
        except tw.Error as error:
            assert not isinstance(error, tw.InternalError)
            outcomes.add(error.id)
    assert {"ran", "onnx-damaged", "onnx-shape", "onnx-unsupported"} <= outcomes


def saved_apart(folder):
    folder.mkdir()
    onnx.save(
        classifier(), folder / "net.onnx", save_as_external_data=True, location="net.data", size_threshold=0
    )
    return folder / "net.onnx"


def test_external_data(tmp_path):
    path = saved_apart(tmp_path / "modèle 1")
    agree(classifier(), FEEDS, tw.onnx.InferenceSession(path))
    # As in the cache of a hub.
    (tmp_path / "snapshot").mkdir()
    for name in ("net.onnx", "net.data"):
        (tmp_path / "snapshot" / name).symlink_to(path.with_name(name))
    agree(classifier(), FEEDS, tw.onnx.InferenceSession(tmp_path / "snapshot" / "net.onnx"))
    assert "no folder" in refusal(path.read_bytes(), "onnx-data")
    path.with_name("net.data").write_bytes(b"short")
    assert "does not have" in refusal(path, "onnx-data")
    path.with_name("net.data").unlink()
    assert "missing" in refusal(path, "onnx-data")


@pytest.mark.parametrize("way", ["parent", "absolute", "link"])
def test_external_data_stays_in_the_folder(way, tmp_path):
    path = saved_apart(tmp_path / "model")
    outside = path.with_name("net.data").rename(tmp_path / "net.data")
    path.with_name("link").symlink_to(outside)
    model = onnx.load(path, load_external_data=False)
    for tensor in model.graph.initializer:
        tensor.external_data[0].value = {"parent": "../net.data", "absolute": str(outside), "link": "link"}[
            way
        ]
    path.write_bytes(model.SerializeToString())
    assert "outside" in refusal(path, "onnx-data")


def test_sizes_past_the_limits_are_refused():
    w = Writer()
    x = w.input("x", [1])
    for huge in (w.ConstantOfShape([2**20, 2**20]), w.Expand(x, [2**20, 2**20]), w.Range(0.0, 1e12, 1.0)):
        refusal(w.model(w.Add(x, huge)), "onnx-limit", {"x": noise(1)})
    model = classifier()
    model.graph.initializer[0].dims[:] = [2**20, 2**20]
    refusal(model, "onnx-limit")
    model = classifier()
    for depth in range(60):
        calls = [helper.make_node(f"f{depth + 1}", [a], [b], domain="own") for a, b in ("ab", "bc")]
        model.functions.append(
            helper.make_function("own", f"f{depth}", ["a"], ["c"], calls, model.opset_import)
        )
    model.graph.node.append(helper.make_node("f0", ["unused"], ["deep"], domain="own"))
    refusal(model, "onnx-limit")


def test_a_design_pickles_and_takes_the_models_names():
    session = tw.onnx.InferenceSession(classifier())
    expected = dict(zip((each.name for each in session.get_outputs()), session.run(None, FEEDS), strict=True))
    outputs = {name: np.zeros_like(each) for name, each in expected.items()}
    with pickle.loads(pickle.dumps(session.compile(FEEDS))).load() as runner:
        runner.call(**FEEDS, **outputs)
    for name, each in expected.items():
        np.testing.assert_allclose(outputs[name], each, atol=1e-6)


def test_the_command_writes_a_bundle_that_runs_without_onnx(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    onnx.save(model := classifier(), "net.onnx")
    assert main(["compile", "net.onnx", "-o", "net.xclbin", "--dim", "batch=3"]) == 1
    assert "--dim batch=3 --dim unused:0=SIZE" in capsys.readouterr().err
    sizes = ["--dim", "batch=3", "--dim", "unused:0=2"]
    assert main(["compile", "net.onnx", "-o", "net.onnx", *sizes]) == 1
    assert main(["compile", "net.onnx", "-o", "net.xclbin", "--device", "npu2", *sizes]) == 0
    np.save("x.npy", FEEDS["input.1"])
    without = "import sys; sys.modules['onnx'] = None; from tilewright.cli import main; sys.exit(main())"
    outputs = [f"{each.name}={index}.npy" for index, each in enumerate(model.graph.output)]
    subprocess.run(
        [sys.executable, "-c", without, "run", "net.xclbin", "input.1=x.npy", "-o", *outputs], check=True
    )
    for index, expected in enumerate(peer(model).run(None, FEEDS)):
        np.testing.assert_allclose(np.load(f"{index}.npy"), expected, atol=1e-5)
    ended = subprocess.run(
        [sys.executable, "-c", without, "compile", "net.onnx", "-o", "x"], capture_output=True
    )
    assert b"tilewright[onnx]" in ended.stderr
