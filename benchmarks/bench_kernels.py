"""The time from an edited kernel to its shared object, beside one plain run of Clang on the same text."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from unittest import mock

from tilewright._core import kernels
from tilewright._core.support import resource_directory

INCLUDE = resource_directory() / "include"
LIBRARY = resource_directory() / "library"
FILTER = (LIBRARY / "filter2d_720p.cpp").read_text()
EDITS = count()


def median_seconds(action: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def build(text: str) -> None:
    kernels.Signature(kernels.KernelSource(text)).build()


def with_new_body() -> str:
    before, brace, after = FILTER.rpartition(") {")
    return f"{before}{brace} static_assert({next(EDITS)} >= 0);{after}"


def plain_clang(folder: str) -> None:
    command: list[str | Path] = [kernels.compiler()[0], "-O2", "-march=native", "-fPIC", "-shared"]
    command += [f"@{INCLUDE / 'flags.txt'}", "-DTILEWRIGHT_AIE_ARCH=20", "-I", INCLUDE, "-I", LIBRARY]
    command += ["-include", "tilewright/prelude.h", "-x", "c++", "-", "-o", Path(folder, "plain.so")]
    subprocess.run(command, input=FILTER, text=True, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, TILEWRIGHT_CACHE=cache):
        cold = median_seconds(lambda: build(FILTER), 1)
        body = median_seconds(lambda: build(with_new_body()), 5)
        declaration = median_seconds(lambda: build(f"{FILTER}\nextern int edit_{next(EDITS)};"), 5)
        warm = median_seconds(kernels.Signature(kernels.KernelSource(FILTER)).build, 200)
        peer = median_seconds(lambda: plain_clang(cache), 3)

    print("| Building the 3x3 filter | Measured | Plain Clang | Target | |")
    print("|---|--:|--:|--:|---|")
    for name, seconds, target in [
        ("With an empty cache", cold, None),
        ("After an edit to its body", body, 0.5),
        ("After an edit to its declarations", declaration, 0.5),
        ("Unchanged", warm, 0.001),
    ]:
        verdict = (
            "|" if target is None else f"{target * 1e3:g} ms | {'met' if seconds <= target else 'missed'}"
        )
        print(f"| {name} | {seconds * 1e3:,.1f} ms | {peer * 1e3:,.0f} ms | {verdict} |")


if __name__ == "__main__":
    main()
