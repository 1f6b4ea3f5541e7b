"""Attends one token at a time, from one compiled design, with a cache of the earlier keys and values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import tilewright as tw

WIDTH, VOCABULARY, CONTEXT = 64, 500, 128

SOURCE = """
extern "C" void project(const float *x, const float *weights, float *y) {
  for (int i = 0; i < WIDTH; ++i) {
    float sum = 0;
    for (int j = 0; j < WIDTH; ++j) sum += weights[i * WIDTH + j] * x[j];
    y[i] = sum;
  }
}

// e to the x, for x <= 0. A core has no mathematics library.
static float decay(float x) {
  if (x < -30) return 0;
  const int halvings = int(x * -1.44269504f);
  const float rest = x + halvings * 0.69314718f;
  float sum = 1;
  for (int n = 9; n > 0; --n) sum = 1 + sum * rest / n;
  for (int n = 0; n < halvings; ++n) sum *= 0.5f;
  return sum;
}

// Takes one more position into a running softmax. The state is the weighted sum of the values, then the
// sum of the weights, then the highest score, to which the weights are relative.
extern "C" void attend(const float *query, const float *entry, float *state) {
  float score = 0;
  for (int i = 0; i < WIDTH; ++i) score += query[i] * entry[i] / 8;
  float &total = state[WIDTH], &highest = state[WIDTH + 1];
  const float top = total == 0 || score > highest ? score : highest;
  const float old = total == 0 ? 0 : decay(highest - top), fresh = decay(score - top);
  for (int i = 0; i < WIDTH; ++i) state[i] = state[i] * old + entry[WIDTH + i] * fresh;
  total = total * old + fresh;
  highest = top;
}

extern "C" void finish(const float *state, float *y) {
  for (int i = 0; i < WIDTH; ++i) y[i] = state[i] / state[WIDTH];
}
"""


def kernel(entry: str, **options: Any) -> tw.Kernel:
    return tw.Kernel(SOURCE, top_function=entry, defines={"WIDTH": WIDTH}, **options)


class DecoderStep(tw.AppBuilder):
    """`cache[p]` holds the key and the value of position p. The weights are constants of the design."""

    def __init__(self, weights: NDArray[Any]) -> None:
        super().__init__()
        self.weights = weights
        self.projections = [kernel("project", outputs={"y": "x"}) for _ in weights]
        self.attend = kernel("attend", inout="state")
        self.finish = kernel("finish", outputs={"y": (WIDTH, np.float32)})

    def callgraph(self, embeddings: Any, token: Any, cache: Any, out: Any, position: Any) -> None:
        x = embeddings[token[0]]
        query, key, value = (project(x, w) for project, w in zip(self.projections, self.weights, strict=True))
        cache[position, 0], cache[position, 1] = key, value
        state = np.zeros(WIDTH + 2, np.float32)
        for earlier in tw.range(position + 1):
            state = self.attend(query, cache[earlier], state)
        out[...] = self.finish(state)


def attention(x: NDArray[Any], weights: NDArray[Any]) -> NDArray[np.float64]:
    """Causal attention over the whole sequence at once."""
    queries, keys, values = x.astype(np.float64) @ weights.transpose(0, 2, 1)
    scores = np.tril(np.exp(queries @ keys.T / 8))
    result: NDArray[np.float64] = scores / scores.sum(axis=1, keepdims=True) @ values
    return result


def main() -> None:
    random = np.random.default_rng(0)
    embeddings = random.standard_normal((VOCABULARY, WIDTH), np.float32)
    weights = random.standard_normal((3, WIDTH, WIDTH), np.float32) / 8
    tokens = random.integers(VOCABULARY, size=(CONTEXT, 1))
    cache, out = np.zeros((CONTEXT, 2, WIDTH), np.float32), np.zeros((CONTEXT, WIDTH), np.float32)

    position = tw.Variable(0, maximum=CONTEXT - 1)
    with DecoderStep(weights).compile(embeddings, tokens[0], cache, out[0], position).load() as runner:
        for step, token in enumerate(tokens):
            runner.call(embeddings=embeddings, token=token, cache=cache, out=out[step], position=step)
    np.testing.assert_allclose(out, attention(embeddings[tokens[:, 0]], weights), rtol=0, atol=2e-5)
    print(f"{CONTEXT} steps from one design agree with NumPy's attention.")


if __name__ == "__main__":
    main()
