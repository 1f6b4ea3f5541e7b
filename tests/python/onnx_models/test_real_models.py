"""The examples' models, downloaded by name. Only MiniLM runs unless TILEWRIGHT_TEST_MODELS is set."""

import os
import runpy
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from model_checks import peer

import tilewright as tw

EXAMPLES = Path(__file__).parents[3] / "examples"
DEVICES = ["npu1", "npu2"]
large = pytest.mark.skipif(
    not os.environ.get("TILEWRIGHT_TEST_MODELS"), reason="set TILEWRIGHT_TEST_MODELS=1"
)


def example(name):
    return runpy.run_path(str(EXAMPLES / name))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("precision", "least"), [(None, 0.99999), ("bfloat16", 0.999)])
def test_minilm(precision, least, device):
    ranking = example("rank_sentences.py")
    texts = [ranking["SENTENCES"][index] for index in (1, 4)]
    with tw.onnx.InferenceSession(ranking["model_file"](), device=device, precision=precision) as session:
        ours = ranking["embed"](session, texts)
        assert len(session._loaded) == 1
    theirs = ranking["embed"](onnxruntime.InferenceSession(ranking["model_file"]()), texts)
    assert (ours * theirs).sum(axis=1).min() >= least


def test_the_ranking(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["rank_sentences.py", "--precision", "bfloat16"])
    example("rank_sentences.py")["main"]()
    assert "Knead the dough" in capsys.readouterr().out.splitlines()[1]


@large
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("form", ["float", "QDQ", "QOperator"])
def test_resnet(form, device):
    from onnxruntime.quantization import QuantFormat, QuantType

    photograph = example("classify_photograph.py")
    model, pixels = photograph["resnet18"](), photograph["read_pixels"](photograph["SAMPLE"])
    if form == "QOperator":  # but for the sums and the pool, whose operators are onnxruntime's own
        options = {"op_types_to_quantize": ["Conv"], "activation_type": QuantType.QUInt8}
        model = photograph["quantised"](model, pixels, quant_format=QuantFormat.QOperator, **options)
    elif form == "QDQ":
        model = photograph["quantised"](model, pixels)
    ours, theirs = (
        each.run(None, {"pixels": pixels})[0][0]
        for each in (tw.onnx.InferenceSession(model, device=device), peer(model, optimises=True))
    )
    assert list(np.argsort(-ours, stable=True)[:5]) == list(np.argsort(-theirs, stable=True)[:5])


def plain_gpt2(weights, ids):
    """The likeliest next token, in NumPy alone and with no cache."""

    def norm(x, name):
        centred = x - x.mean(-1, keepdims=True)
        return (
            centred / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * weights[f"{name}.weight"]
            + weights[f"{name}.bias"]
        )

    def linear(x, name):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = weights["wte.weight"][ids] + weights["wpe.weight"][: len(ids)]
    for layer in (f"h.{index}" for index in range(6)):
        mixed = linear(norm(x, f"{layer}.ln_1"), f"{layer}.attn.c_attn")
        query, key, value = mixed.reshape(len(ids), 3, 12, 64).transpose(1, 2, 0, 3)
        scores = np.where(np.tri(len(ids), dtype=bool), query @ key.swapaxes(1, 2) / 8, -np.inf)
        chances = np.exp(scores - scores.max(-1, keepdims=True))
        attended = (chances / chances.sum(-1, keepdims=True) @ value).swapaxes(0, 1).reshape(x.shape)
        x = x + linear(attended, f"{layer}.attn.c_proj")
        hidden = linear(norm(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc")
        hidden = hidden / 2 * (1 + np.tanh(0.7978845608 * (hidden + 0.044715 * hidden**3)))
        x = x + linear(hidden, f"{layer}.mlp.c_proj")
    assert x.dtype == np.float32
    return int((weights["wte.weight"] @ norm(x[-1], "ln_f")).argmax())


@large
@pytest.mark.parametrize("device", DEVICES)
def test_distilgpt2(device):
    text = example("generate_text.py")
    weights, ids = text["load_weights"](), [7454, 2402, 257, 640]  # "Once upon a time"
    ours = list(text["generate"](text["Decoder"](weights), list(ids), 20, device))
    for _ in range(20):
        ids.append(plain_gpt2(weights, ids))
    assert ours == ids[4:]
