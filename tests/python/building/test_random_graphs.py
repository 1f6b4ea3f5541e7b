"""Random graphs of compiled kernels give what NumPy gives, on both devices and at every width."""

import functools

import numpy as np
import pytest
from frontend_kernels import ADD, MIX, PAIR, app_of, noise

import tilewright as tw

WIDTHS = [("npu1", columns) for columns in (None, 1, 2, 3, 4)] + [("npu2", n) for n in (None, *range(1, 9))]
GRAPHS_FOR_EACH_WIDTH = 4


@functools.cache
def prototypes():
    return {
        "add": tw.Kernel(ADD, outputs={"out_buffer": "in_buffer"}),
        "mix": tw.Kernel(MIX, outputs={"out": "a"}),
        "pair": tw.Kernel(PAIR, outputs={"sum": "a", "difference": "a"}),
    }


def on_the_array(kind):
    """A new node, as a function from two rows and a number to a list of rows."""
    if kind == "stage":
        stage = tw.MTPassThrough()
        return lambda a, b, n: [stage(a)]
    if kind == "fan":
        split, concat, workers = tw.MTSplit(2), tw.MTConcat(), [on_the_array("add") for _ in range(2)]
        return lambda a, b, n: [concat([k(x, b, n)[0] for k, x in zip(workers, split(a), strict=True)][::-1])]
    kernel = prototypes()[kind].specialize()
    return {
        "add": lambda a, b, n: [kernel(a, a.nbytes, n)],
        "mix": lambda a, b, n: [kernel(a, b, a.nbytes)],
        "pair": lambda a, b, n: list(kernel(a, b, a.nbytes)),
    }[kind]


IN_NUMPY = {
    "add": lambda a, b, n: [a + np.uint8(n)],
    "mix": lambda a, b, n: [a + 2 * b],
    "pair": lambda a, b, n: [a + b, a - b],
    "stage": lambda a, b, n: [a.copy()],
    "fan": lambda a, b, n: [np.roll(a, len(a) // 2) + np.uint8(n)],
}


def random_steps(rng, inputs):
    """For each step: its node, the node's kind, its two operands, and whether the second is last row's."""
    steps, kinds, unused, count = [], [], set(), inputs
    for _ in range(rng.choice([2, 5, 9, 14, 22])):
        is_new = not kinds or rng.random() < 0.85
        if is_new:
            kinds.append(rng.choice(list(IN_NUMPY), p=[0.3, 0.35, 0.15, 0.1, 0.1]))
        node = len(kinds) - 1 if is_new else rng.integers(len(kinds))
        a, b = max(0, count - rng.geometric(0.6)), rng.integers(count)
        is_delayed = b >= inputs and rng.random() < 0.2
        steps.append((node, kinds[node], a, b, is_delayed))
        unused -= {a, b} if kinds[node] in ("mix", "pair") and not is_delayed else {a}
        results = 2 if kinds[node] == "pair" else 1
        unused |= set(range(count, count + results))
        count += results
    return steps, sorted(unused)


def walk(steps, written, order, make_node, x, out):
    nodes = {node: make_node(kind) for node, kind, *_ in steps}
    previous = None
    for r in order:
        rows = list(x[:, r])
        for node, _, a, b, is_delayed in steps:
            rows += nodes[node](rows[a], (previous or rows)[b] if is_delayed else rows[b], r)
        for place, index in enumerate(written):
            out[place, r] = rows[index]
        previous = rows


def try_graph(seed, **options):
    rng = np.random.default_rng(seed)
    inputs, rows, width = rng.integers(1, 4), rng.integers(1, 12), rng.choice([8, 72, 256, 4096])
    steps, written = random_steps(rng, inputs)
    order = rng.permutation(rows) if rng.random() < 0.3 else range(rows)
    x, out = noise(inputs, rows, width, seed=seed), noise(len(written), rows, width)
    expected = out.copy()
    walk(steps, written, order, IN_NUMPY.get, x, expected)
    app = app_of(lambda x, out: walk(steps, written, order, on_the_array, x, out))
    try:
        app.run(x, out, seed=seed, schedule_seed=seed, **options)
    except tw.MappingError:
        return "refused"
    np.testing.assert_array_equal(out, expected, f"seed {seed}")
    return "right"


@pytest.mark.parametrize(("device", "columns"), WIDTHS)
def test_a_random_graph_is_right_or_does_not_fit(device, columns):
    first = GRAPHS_FOR_EACH_WIDTH * WIDTHS.index((device, columns))
    seeds = range(first, first + GRAPHS_FOR_EACH_WIDTH)
    outcomes = [try_graph(seed, device=device, columns=columns) for seed in seeds]
    assert "right" in outcomes if columns in (1, 2) else "refused" not in outcomes
