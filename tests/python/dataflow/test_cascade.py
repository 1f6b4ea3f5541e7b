"""Kernels that pass partial sums to their neighbours."""

import numpy as np
import pytest
from frontend_kernels import app_of, noise

import tilewright as tw

SOURCE = """
#include <aie_api/aie.hpp>
template <bool Gets, bool Puts> void partial(const int32_t *x, int32_t *y) {
  for (int i = 0; i < 64; i += 16) {
    aie::vector<int32, 16> sum = aie::load_v<16>(x + i);
    if constexpr (Gets) sum = aie::add(sum, aie::upshift(aie::vector<int32, 16>(get_scd_v16int32()), 1));
    if constexpr (Puts) put_mcd(sum.to_native());
    else aie::store_v(y + i, sum);
  }
}
"""


def chain(length):
    template = tw.Kernel(SOURCE, outputs={"y": "x"})
    return [template.specialize(place > 0, place < length - 1) for place in range(length)]


def summing(chains):
    def callgraph(x, out):
        for r, terms in enumerate(x):
            out[r] = [kernel(term) for kernel, term in zip(chains[r % len(chains)], terms, strict=True)][-1]

    return app_of(callgraph)


@pytest.mark.parametrize(
    ("length", "count", "device"), [(2, 1, "npu1"), (4, 4, "npu1"), (7, 1, "npu1"), (4, 8, "npu2")]
)
def test_a_cascade_joins_neighbours(length, count, device):
    chains = [chain(length) for _ in range(count)]
    for kernels in chains:
        tw.cascade(*kernels)
    x = noise(16, length, 64, dtype=np.int32)
    wanted = (x << np.arange(length)[::-1, None]).sum(axis=1)
    for run in (lambda *args: summing(chains).run(*args, device=device, checks=True), summing(chains)):
        out = np.zeros((16, 64), np.int32)
        run(x, out)
        np.testing.assert_array_equal(out, wanted)
    kernels = summing(chains).to_json(x, out, device=device)["kernels"]
    tiles = np.array([kernels[kernel.name]["tloc"] for kernel in chains[0]])
    assert all(step in ([1, 0], [0, -1]) for step in np.diff(tiles, axis=0).tolist())


def test_a_kernel_that_uses_the_cascade_must_be_joined():
    with pytest.raises(tw.Error, match="cascade"):
        summing([chain(2)]).run(noise(1, 2, 64, dtype=np.int32), np.zeros((1, 64), np.int32))


def test_pins_must_be_neighbours():
    first, second = chain(2)
    tw.cascade(first, second)
    first.tloc, second.tloc = (0, 2), (0, 3)
    with pytest.raises(tw.MappingError, match="cascade"):
        summing([[first, second]]).compile(noise(1, 2, 64, dtype=np.int32), np.zeros((1, 64), np.int32))


@pytest.mark.parametrize("calls", [[0], [1], [1, 0], [0, 0, 1]])
def test_each_call_has_its_partner(calls):
    kernels = chain(2)
    tw.cascade(*kernels)
    with pytest.raises(tw.GraphError, match="cascade"):
        app_of(lambda x: [kernels[index](x) for index in calls]).compile(noise(64, dtype=np.int32))


def test_only_different_kernels_are_joined():
    first, second = chain(2)
    for kernels in [(first,), (first, second, first), (first, 2)]:
        with pytest.raises(tw.GraphError, match="cascade"):
            tw.cascade(*kernels)
