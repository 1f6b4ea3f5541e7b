"""Small kernels and builders that the front end's tests share. Few sources keep a cold cache quick."""

import numpy as np

import tilewright as tw

ADD = """
#include <stdint.h>
extern "C" {
void add(uint8_t *in_buffer, uint8_t *out_buffer, uint32_t nbytes, uint8_t n) {
  for (uint32_t i = 0; i < nbytes; ++i) out_buffer[i] = in_buffer[i] + n;
}
}
"""

PAIR = """
#include <stdint.h>
extern "C" void pair(uint8_t *a, uint8_t *b, uint8_t *sum, uint8_t *difference, int nbytes) {
  for (int i = 0; i < nbytes; ++i) sum[i] = a[i] + b[i], difference[i] = a[i] - b[i];
}
"""

COPY = """
#include <string.h>
extern "C" void copy(const void *in_buffer, void *out_buffer, int nbytes) {
  memcpy(out_buffer, in_buffer, nbytes);
}
"""

MIX = """
#include <stdint.h>
extern "C" void mix(int nbytes, uint8_t *out, const uint8_t *a, const uint8_t *b) {
  for (int i = 0; i < nbytes; ++i) out[i] = a[i] + 2 * b[i];
}
"""

SCALE = """
#include <stdint.h>
template <typename T, int N, int Offset = 0>
void scale(T *x, T *y, T factor) {
  for (int i = 0; i < N; ++i) y[i] = x[i] * factor + Offset;
}
"""


def add_model(k):
    k.out_buffer.array = k.in_buffer.array + np.uint8(k.n.value)


def pair_model(k):
    k.sum.array = k.a.array + k.b.array
    k.difference.array = k.a.array - k.b.array


def adder(**options):
    return tw.Kernel(ADD, add_model, **options)


def copier():
    """A function that moves any view through one new kernel."""
    kernel = tw.Kernel(COPY, outputs={"out_buffer": "in_buffer"})
    return lambda view: kernel(view, view.nbytes)


def mixer():
    return tw.Kernel(MIX, outputs={"out": "a"})


def app_of(function, name="App"):
    """An application whose callgraph is `function`."""
    app = tw.AppBuilder(name)
    app.callgraph = function
    return app


class Rows(tw.AppBuilder):
    def __init__(self, kernel=None):
        self.kernel = kernel or adder(name="add")
        super().__init__()

    def callgraph(self, x, out):
        for r in range(len(x)):
            out[r] = self.kernel(x[r], x[r].nbytes, 3)


def noise(*shape, dtype=np.uint8, seed=0):
    return np.random.default_rng(seed).integers(0, 100, shape).astype(dtype)


def frames(rows=8, width=64):
    return noise(rows, width), np.zeros((rows, width), np.uint8)
