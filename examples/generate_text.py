"""Continues a text with DistilGPT-2, in tw.nn. One design makes every token, with a key-value cache.

    python examples/generate_text.py [--device npu2] [--tokens 20] [PROMPT]

It needs the packages huggingface_hub, safetensors and tokenizers 1, and downloads 350 MB.
"""

import argparse
from collections.abc import Iterator
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import tilewright as tw
from tilewright import nn

MODEL = "distilbert/distilgpt2"
LAYERS, HEADS, WIDTH, CONTEXT = 6, 12, 768, 64


def load_weights() -> dict[str, NDArray[np.float32]]:
    stored = load_file(hf_hub_download(MODEL, "model.safetensors"))
    return {name.removeprefix("transformer."): array for name, array in stored.items()}


class Decoder(tw.AppBuilder):
    def __init__(self, weights: dict[str, NDArray[np.float32]]) -> None:
        super().__init__()
        self.weights = weights

    def linear(self, x: Any, name: str) -> Any:
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def norm(self, x: Any, name: str) -> Any:
        return nn.layer_norm(x, WIDTH, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def callgraph(self, token: Any, position: Any, cache: Any, following: Any, n: Any) -> None:
        """`position` holds `n`, for the cores to compare with. `cache` has each layer's keys and values."""
        table = self.weights["wte.weight"]
        x = nn.embedding(token, table)[0] + nn.embedding(position, self.weights["wpe.weight"][:CONTEXT])[0]
        is_past = np.arange(CONTEXT, dtype=np.int32) <= position
        for layer in range(LAYERS):
            mixed = self.linear(self.norm(x, f"h.{layer}.ln_1"), f"h.{layer}.attn.c_attn").reshape(
                3, HEADS, 1, -1
            )
            cache[layer, :, :, n] = mixed[1:, :, 0]
            attended = nn.scaled_dot_product_attention(mixed[0], cache[layer, 0], cache[layer, 1], is_past)
            x = x + self.linear(attended.reshape(WIDTH), f"h.{layer}.attn.c_proj")
            hidden = nn.gelu(self.linear(self.norm(x, f"h.{layer}.ln_2"), f"h.{layer}.mlp.c_fc"), "tanh")
            x = x + self.linear(hidden, f"h.{layer}.mlp.c_proj")
        following[...] = np.argmax(table @ self.norm(x, "ln_f"))


def generate(decoder: Decoder, prompt: list[int], count: int, device: str | None) -> Iterator[int]:
    """The likeliest token, `count` times over."""
    token, position, following = np.zeros((3, 1), np.int32)
    cache = np.zeros((LAYERS, 2, HEADS, CONTEXT, WIDTH // HEADS), np.float32)
    arrays = {"token": token, "position": position, "cache": cache, "following": following}
    with decoder.compile(
        *arrays.values(), tw.Variable(0, maximum=CONTEXT - 1), device=device
    ).load() as runner:
        for n in range(len(prompt) + count - 1):
            token[0], position[0] = prompt[n] if n < len(prompt) else following[0], n
            runner.call(**arrays, n=n)
            if n + 1 >= len(prompt):
                yield int(following[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("prompt", nargs="?", default="The best way to learn a language is")
    parser.add_argument("--device", choices=["npu1", "npu2"])
    parser.add_argument("--tokens", type=int, default=20)
    options = parser.parse_args()
    tokenizer = Tokenizer.from_pretrained(MODEL).compile()
    prompt = tokenizer.encode(options.prompt).ids
    if not 0 < len(prompt) <= CONTEXT - options.tokens:
        parser.error(f"the prompt needs a token, and with the new ones can have at most {CONTEXT}")
    print(options.prompt, end="", flush=True)
    for token in generate(Decoder(load_weights()), prompt, options.tokens, options.device):
        print(tokenizer.decode([token]), end="", flush=True)
    print()


if __name__ == "__main__":
    main()
