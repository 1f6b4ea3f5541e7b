"""The emulator's speed on vendors' binaries, from the folder that TILEWRIGHT_VENDOR_FILES names."""

import importlib
import os
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from frames import print_table, threads_row, time_interleaved

import tilewright as tw

Files = tuple[Path, Path]


def rows(name: str, files: Files) -> list[tuple[str, ...]]:
    load = min(timeit.repeat(lambda: tw.AppRunner(*files), number=1, repeat=5))
    calls = []
    for threads in ("2", "1"):
        with mock.patch.dict(os.environ, TILEWRIGHT_THREADS=threads):
            runner = tw.AppRunner(*files, backend="emulator")
        buffers = [runner.allocate(buffer["shape"]) for buffer in runner._core.buffers()]
        for buffer in buffers:
            buffer[:] = np.random.default_rng(0).integers(0, 256, buffer.shape)
        calls.append(partial(runner.call, *buffers))
    first = timeit.timeit(calls[-1], number=1)
    shared, alone = time_interleaved(*calls, rounds=5, calls=3)
    cores = runner.profile()["cores"]
    rate = sum(core["issued"] for core in cores) / alone
    times = f"load {load * 1e3:.1f} ms, first call {first * 1e3:.0f} ms, later calls {alone * 1e3:.0f} ms"
    row = (name, f"{times}; {rate / 1e6:.0f} million core cycles a second", "", "", "")
    return [row, threads_row(alone, shared)] if len(cores) > 1 else [row]


def main(folder: Path) -> None:
    def find(name: str, ending: str) -> Files:
        xclbin = next(folder.rglob(f"{name}.xclbin"))
        return xclbin, xclbin.with_suffix(ending)

    # The product has one core, and the tests have the means to widen it.
    sys.path.append(str(Path(__file__).parents[1] / "tests/python/fixtures"))
    side_by_side = importlib.import_module("side_by_side").side_by_side
    product = find("gemm-256-1col", ".insts.txt")
    with tempfile.TemporaryDirectory() as scratch:
        sizes = [256 * 256 * element for element in (2, 2, 4)]
        designs = {
            "gemm-256-1col": product,
            "Four copies of it": side_by_side(*product, sizes, Path(scratch)),
        }
        designs |= {name: find(name, ".seq") for name in ("edge_detect_720p", "color_detect_720p")}
        print_table(row for name, files in designs.items() for row in rows(name, files))


if __name__ == "__main__":
    if folder := os.environ.get("TILEWRIGHT_VENDOR_FILES"):
        main(Path(folder))
    else:
        print("skipped: TILEWRIGHT_VENDOR_FILES is not set")
