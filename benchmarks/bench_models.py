"""MiniLM with 128 tokens in bfloat16: compiling it, simulating it beside onnxruntime, and its estimate."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from frames import print_table, ratio_row, threads_row, time_interleaved, verdict
from huggingface_hub import hf_hub_download

import tilewright as tw

Row = tuple[str, ...]
TOKENS, WIDTH, LAYERS = 128, 384, 6


def feeds_of(tokens: int, seed: int = 0) -> dict[str, Any]:
    ids = np.random.default_rng(seed).integers(1000, 30_000, (1, tokens))
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}


def open_session(path: str, device: str = "npu1") -> Any:
    return tw.onnx.InferenceSession(path, device=device, precision="bfloat16")


def first_result(path: str) -> None:
    """Prints the seconds, with the import of onnx, and the peak MiB of this process plus its worker."""
    start = time.perf_counter()
    session = open_session(path)
    session.run(None, feeds_of(TOKENS))
    seconds = time.perf_counter() - start
    children = [
        child
        for task in Path("/proc/self/task").iterdir()
        for child in (task / "children").read_text().split()
    ]
    peaks = (
        Path("/proc", each, "status").read_text().split("VmHWM:")[1].split()[0]
        for each in ["self", *children]
    )
    print(seconds, sum(map(int, peaks)) / 1024)


def compile_rows(path: str) -> list[Row]:
    def measured(**settings: str) -> list[float]:
        command = [sys.executable, __file__, path]
        printed = subprocess.check_output(command, env=os.environ | settings, stderr=subprocess.DEVNULL)
        return list(map(float, printed.split()))

    warm, peak = min(measured() for _ in range(3))
    with tempfile.TemporaryDirectory() as cache:
        cold, _ = measured(TILEWRIGHT_CACHE=cache)
    with open_session(path) as session:
        seconds = []
        for tokens in (20, 23):
            start = time.perf_counter()
            session.run(None, feeds_of(tokens))
            seconds.append(time.perf_counter() - start)
    return [
        ("From the file to the first result", f"{warm:.1f} s", "", "5 s", verdict(warm <= 5)),
        ("The same with an empty cache", f"{cold:.1f} s", "", "45 s", verdict(cold <= 45)),
        ("Peak memory, with the worker", f"{peak:.0f} MiB", "", "1 GiB", verdict(peak <= 1024)),
        ("23 tokens, after 20", f"{seconds[1]:.2f} s", f"20 tokens: {seconds[0]:.2f} s", "", ""),
    ]


def speed_rows(path: str, device: str) -> list[Row]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    peer, feeds = onnxruntime.InferenceSession(path, options), feeds_of(TOKENS)
    with open_session(path, device) as one, open_session(path, device) as two:
        for session, threads in ((one, "1"), (two, "2")):
            with mock.patch.dict(os.environ, TILEWRIGHT_THREADS=threads):
                ours = session.run(None, feeds)[0]
        expected = peer.run(None, feeds)[0]
        assert np.vdot(ours, expected) > 0.999 * np.linalg.norm(ours) * np.linalg.norm(expected)
        calls = [partial(each.run, None, feeds) for each in (one, two, peer)]
        alone, shared, theirs = time_interleaved(*calls, rounds=2, calls=3)
    return [
        ratio_row(f"A call for {device}, on one thread", alone, "onnxruntime in float32", theirs, 8),
        threads_row(alone, shared),
    ]


def estimate_row(path: str) -> Row:
    from bench_operators import HOST_RATE, PEAKS, against_roofline

    weights = LAYERS * 12 * WIDTH**2
    macs = TOKENS * (weights + LAYERS * 2 * TOKENS * WIDTH)
    roofline = max(macs / PEAKS["bfloat16"], 2 * (weights + 2 * TOKENS * WIDTH) / HOST_RATE)
    return against_roofline(
        "The estimate on npu1", open_session(path).compile(feeds_of(TOKENS)).report(), roofline, 4
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        first_result(sys.argv[1])
    else:
        model = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
        print_table(
            [
                *compile_rows(model),
                *speed_rows(model, "npu1"),
                *speed_rows(model, "npu2"),
                estimate_row(model),
            ]
        )
