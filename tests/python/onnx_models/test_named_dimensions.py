"""One design serves many lengths, wherever that gives the same results."""

import os

import numpy as np
import pytest
from model_checks import Writer, agree, noise

import tilewright as tw

WIDTH = 8


def length_of(w, x):
    return w.Gather(w.Shape(x), np.int64(1))


def self_attention(w, x):
    return w.MatMul(w.Softmax(w.MatMul(x, w.Transpose(x, perm=[0, 2, 1])), axis=-1), x)


def positions(w, x):
    return w.Unsqueeze(w.Cast(w.Range(np.int64(0), length_of(w, x), np.int64(1)), to=1), [1])


def causal(w, x):
    return w.MatMul(w.Trilu(w.MatMul(x, w.Transpose(w.Tanh(x), perm=[0, 2, 1])), upper=0), x)


# Each keeps the shape (1, n, WIDTH).
SHARED = {
    "attention": self_attention,
    "causal": causal,
    "positions": lambda w, x: w.Add(x, positions(w, x)),
    "table": lambda w, x: w.Add(x, w.Slice(noise(40, WIDTH), [0], w.Unsqueeze(length_of(w, x), [0]))),
    "mean": lambda w, x: w.Sub(x, w.ReduceMean(x, axes=[1])),
    "largest": lambda w, x: w.Add(x, w.ReduceMax(w.Neg(w.Exp(w.Tanh(x))), axes=[1, 2])),
    "smallest": lambda w, x: w.Add(x, w.ReduceMin(w.Exp(w.Tanh(x)), axes=[1])),
    "softmax": lambda w, x: w.Add(w.Softmax(x, axis=1), w.LogSoftmax(x, axis=1)),
    "running": lambda w, x: w.CumSum(x, np.int64(1), reverse=1),
    "elements": lambda w, x: w.GatherElements(x, w.Expand(np.arange(WIDTH)[::-1], w.Shape(x)), axis=2),
    "first": lambda w, x: w.Mul(x, w.Gather(x, [0], axis=1)),
    "heads": lambda w, x: w.Reshape(
        w.Transpose(w.Reshape(x, [0, 0, 2, -1]), perm=[0, 1, 3, 2]), [1, -1, WIDTH]
    ),
    "norm": lambda w, x: w.LayerNormalization(x, noise(WIDTH)),
    "padding that is NaN": lambda w, x: self_attention(w, w.Div(x, w.ReduceSum(w.Abs(x), [2]))),
}
APART = {
    "last": lambda w, x: w.Mul(x, w.Gather(x, [-1], axis=1)),
    "reversed": lambda w, x: w.Slice(x, [-1], [-(2**40)], [1], [-1]),
    "length": lambda w, x: w.Div(x, w.Cast(length_of(w, x), to=1)),
    "rolled": lambda w, x: w.Concat(w.Slice(x, [1], [2**40], [1]), w.Slice(x, [0], [1], [1]), axis=1),
    "scrambled": lambda w, x: w.Reshape(w.Transpose(x, perm=[0, 2, 1]), [1, -1, WIDTH]),
    "smoothed": lambda w, x: w.Transpose(
        w.Conv(w.Transpose(w.Exp(w.Tanh(x)), perm=[0, 2, 1]), noise(WIDTH, WIDTH, 3), pads=[1, 1]),
        perm=[0, 2, 1],
    ),
    "reflected": lambda w, x: w.Slice(w.Pad(x, [0, 0, 0, 0, 1, 0], mode="reflect"), [1], [2**40], [1]),
    "position": lambda w, x: w.Add(x, w.Cast(w.ArgMin(w.Exp(w.Tanh(x)), axis=1), to=1)),
}
LAYERS = SHARED | APART


def designs_for(names, lengths):
    w = Writer()
    x = w.input("x", [1, "n", WIDTH])
    for name in names:
        x = LAYERS[name](w, x)
    model = w.model(x, w.Shape(x))
    session = tw.onnx.InferenceSession(model)
    for length in lengths:
        agree(model, {"x": noise(1, length, WIDTH)}, session, tolerance=2e-4)
    return len(session._loaded)


@pytest.mark.parametrize("name", LAYERS)
def test_lengths_share_a_design_only_where_that_is_right(name):
    assert designs_for([name], [5, 11, 3]) == (1 if name in SHARED else 3)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TILEWRIGHT_TEST_SEEDS", "16"))))
def test_random_chains(seed):
    rng = np.random.default_rng(seed)
    names = [*rng.choice(list(SHARED), 2), rng.choice(list(LAYERS))]
    assert designs_for(rng.permutation(names), rng.integers(2, 34, 3)) > 0


def test_a_table_that_is_too_short_for_padding_still_serves():
    assert designs_for(["table"], [35, 37]) == 2


def test_a_named_dimension_that_the_weights_fix_is_not_padded():
    w = Writer()
    normalised = w.BatchNormalization(w.input("x", [4, "n"]), *[abs(noise(5))] * 4)
    agree(w.model(w.Gemm(normalised, noise(5, 3))), {"x": noise(4, 5)})


def test_ids_are_padded_and_checked():
    w = Writer()
    model = w.model(w.Gather(noise(100, 64), w.input("ids", ["batch", "n"], np.int64)))
    session = agree(model, {"ids": np.array([[1, 99, -100]])})
    agree(model, {"ids": np.arange(10)[None]}, session)
    assert len(session._loaded) == 1
    for wrong in (100, -101, 2**32):
        with pytest.raises(tw.Error, match=str(wrong)):
            session.run(None, {"ids": np.array([[1, wrong, 2]])})
    agree(model, {"ids": np.arange(12).reshape(3, 4)}, session)
    agree(model, {"ids": np.zeros((2, 0), np.int64)}, session)
