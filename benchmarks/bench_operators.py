"""NumPy's operators: estimates against the roofline and published rates, and the time to a result."""

import os
import subprocess
import sys
import tempfile
import time
from typing import Any

import ml_dtypes
import numpy as np
from frames import print_table, verdict

import tilewright as tw
from tilewright import nn

Row = tuple[str, ...]
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)

# npu1, as docs/timing.md has it: products a second on 16 cores at 1.6 GHz, and bytes a second each way.
PEAKS = {"int8": 256 * 16 * 1.6e9, "bfloat16": 128 * 16 * 1.6e9}
HOST_RATE = 25.9e9
# The best of arXiv:2512.13282.
PUBLISHED_TOPS = {("npu1", "int8"): 6.76, ("npu1", "bfloat16"): 3.14, ("npu2", "int8"): 38.05}


def noise(dtype: Any, *shape: int) -> Any:
    values = np.random.default_rng(sum(shape)).standard_normal(shape)
    return (values * (0.05 if dtype == BFLOAT16 else 20)).astype(dtype)


class BertLayer:
    TOKENS, WIDTH, HEADS = 128, 384, 12

    def __init__(self) -> None:
        width = self.WIDTH
        shapes = (3 * width, width), (width, width), (4 * width, width), (width, 4 * width)
        self.linears = [(noise(BFLOAT16, *shape), noise(BFLOAT16, shape[0])) for shape in shapes]
        self.norms = [(noise(BFLOAT16, width) + 1, noise(BFLOAT16, width)) for _ in range(2)]
        self.x = noise(BFLOAT16, self.TOKENS, width)
        self.macs = self.TOKENS * (sum(weight.size for weight, _ in self.linears) + 2 * self.TOKENS * width)
        self.bytes = self.x.nbytes + sum(each.nbytes for pair in self.linears + self.norms for each in pair)

    def __call__(self, x: Any) -> Any:
        mixing, output, up, down = self.linears
        query, key, value = nn.linear(x, *mixing).reshape(len(x), 3, self.HEADS, -1).transpose(1, 2, 0, 3)
        attended = nn.scaled_dot_product_attention(query, key, value).transpose(1, 0, 2).reshape(x.shape)
        x = nn.layer_norm(x + nn.linear(attended, *output), self.WIDTH, *self.norms[0])
        return nn.layer_norm(x + nn.linear(nn.gelu(nn.linear(x, *up)), *down), self.WIDTH, *self.norms[1])


def against_roofline(what: str, report: dict[str, Any], roofline: float, target: float) -> Row:
    estimate = report["estimate"]
    ratio, own = estimate["seconds"] / roofline, (estimate["seconds"] - estimate["launch_seconds"]) / roofline
    measured = f"{estimate['seconds'] * 1e6:,.0f} µs ({ratio:.1f}x; {own:.1f}x without the launch)"
    return what, measured, f"roofline: {roofline * 1e6:,.0f} µs", f"{target:g}x", verdict(ratio <= target)


def product_rows() -> list[Row]:
    rows: list[Row] = []
    for (device, dtype), published in PUBLISHED_TOPS.items():
        a = np.zeros((4096, 4096), BFLOAT16 if dtype == "bfloat16" else dtype)
        product = tw.jit(
            lambda a, b: np.matmul(a, b, dtype=np.int32 if a.dtype == np.int8 else None), device=device
        )
        tops = 2 * 4096**3 / product.compile(a, a.copy()).report()["estimate"]["seconds"] / 1e12
        measured = f"{tops:.2f} TOPS ({tops / published:.0%})"
        rows.append(
            (
                f"4096³ {dtype} on {device}",
                measured,
                f"published: {published}",
                "75%",
                verdict(tops >= 0.75 * published),
            )
        )
    return rows


def layer_rows() -> list[Row]:
    layer = BertLayer()
    report = tw.jit(layer, device="npu1").compile(layer.x).report()
    reads = report["host_bytes"]["read"] / layer.bytes
    first, second = noise(np.int8, 64, 64, 3, 3), -noise(np.int8, 64, 64, 3, 3)

    def block(x: Any) -> Any:
        y = np.clip(nn.conv2d(x, first, padding=1, dtype=np.int32) >> 9, 0, 127).astype(np.int8)
        return np.clip((nn.conv2d(y, second, padding=1, dtype=np.int32) >> 9) + x, 0, 127).astype(np.int8)

    picture = noise(np.int8, 1, 64, 56, 56)
    block_roofline = max(
        2 * 56 * 56 * first.size / PEAKS["int8"], (picture.nbytes + 2 * first.nbytes) / HOST_RATE
    )
    return [
        against_roofline(
            "A BERT layer", report, max(layer.macs / PEAKS["bfloat16"], layer.bytes / HOST_RATE), 4
        ),
        ("Its reads from the host", f"{reads:.1f}x", "its weights and input", "1.5x", verdict(reads <= 1.5)),
        against_roofline(
            "A ResNet block", tw.jit(block, device="npu1").compile(picture).report(), block_roofline, 4
        ),
    ]


def chain_rows() -> list[Row]:
    rows: list[Row] = []
    chain = tw.jit(lambda x: np.minimum(np.maximum(abs(x * 3 + 1), 2), 100), device="npu1")
    for dtype in map(np.dtype, (np.int32, np.int8, BFLOAT16, np.float32)):
        x = np.zeros((16 << 20) // dtype.itemsize, dtype)
        report = chain.compile(x).report()
        read, written = (moved / x.nbytes for moved in report["host_bytes"].values())
        what = f"Five operators on 16 MiB of {dtype}, read {read:.2f} times and written {written:.2f}"
        rows.append(against_roofline(what, report, x.nbytes / HOST_RATE, 1.5))
    return rows


def seconds_to_result(tokens: int = BertLayer.TOKENS) -> float:
    layer = BertLayer()
    start = time.perf_counter()
    tw.jit(layer)(layer.x[:tokens])
    return time.perf_counter() - start


def latency_rows() -> list[Row]:
    seconds_to_result()
    warm = max(seconds_to_result(tokens) for tokens in (127, 96))
    with tempfile.TemporaryDirectory() as cache:
        cold = float(
            subprocess.check_output(
                [sys.executable, __file__, "first"], env=os.environ | {"TILEWRIGHT_CACHE": cache}
            )
        )
    return [
        ("The layer's first result for a new shape", f"{warm:.2f} s", "", "1 s", verdict(warm <= 1)),
        ("The same with an empty cache", f"{cold:.1f} s", "", "20 s", verdict(cold <= 20)),
    ]


if __name__ == "__main__":
    if sys.argv[1:] == ["first"]:
        print(seconds_to_result())
    else:
        print_table([*product_rows(), *layer_rows(), *chain_rows(), *latency_rows()])
