"""Ranks sentences by how near they are in meaning to a question, with MiniLM from its ONNX file.

    python examples/rank_sentences.py [--device npu2] [--precision bfloat16] [QUESTION]

It needs the packages onnx, huggingface_hub and tokenizers 1, and downloads 90 MB.
"""

import argparse
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import tilewright as tw

MODEL = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "Knead the dough, let it rise, and put it in a hot oven.",
    "The train to Edinburgh leaves from platform four.",
    "A compiler turns source code into machine instructions.",
    "Sourdough needs only flour, water, salt and time.",
    "Jupiter has more than ninety known moons.",
]


def model_file() -> str:
    return hf_hub_download(MODEL, "onnx/model.onnx")


def embed(session: Any, texts: list[str]) -> NDArray[np.float32]:
    """A vector of length 1 for each text. `session` may be onnxruntime's too."""
    tokenizer = Tokenizer.from_pretrained(MODEL)
    tokenizer.padding = None
    compiled = tokenizer.compile()
    vectors = []
    for text in texts:
        ids = np.array([compiled.encode(text).ids], np.int64)
        feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, feeds)[0][0].mean(axis=0)
        vectors.append(mean / np.linalg.norm(mean))
    return np.stack(vectors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("question", nargs="?", default="How do I bake bread?")
    parser.add_argument("--device", choices=["npu1", "npu2"])
    parser.add_argument("--precision", choices=["bfloat16"])
    options = parser.parse_args()
    session = tw.onnx.InferenceSession(model_file(), device=options.device, precision=options.precision)
    question, *answers = embed(session, [options.question, *SENTENCES])
    print(options.question)
    for score, sentence in sorted(zip(np.dot(answers, question), SENTENCES, strict=True), reverse=True):
        print(f"{score:6.2f}  {sentence}")


if __name__ == "__main__":
    main()
