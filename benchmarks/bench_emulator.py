"""The emulator's speed on vendors' binaries, from the folder that TILEWRIGHT_VENDOR_FILES names."""

import os
import sys
import timeit
from pathlib import Path

import numpy as np

import tilewright as tw

DESIGNS = {"gemm-256-1col": "gemm-256-1col.insts.txt", "edge_detect_720p": "edge_detect_720p.seq"}


def measure(xclbin: Path, instructions: Path) -> None:
    load = min(timeit.repeat(lambda: tw.AppRunner(xclbin, instructions), number=1, repeat=5))
    runner = tw.AppRunner(xclbin, instructions, backend="emulator")
    buffers = [runner.allocate(buffer["shape"]) for buffer in runner._core.buffers()]
    for buffer in buffers:
        buffer[:] = np.random.default_rng(0).integers(0, 256, buffer.shape)
    first, *later = timeit.repeat(lambda: runner.call(*buffers), number=1, repeat=6)
    cycles = sum(core["issued"] for core in runner.profile()["cores"])
    print(
        f"{xclbin.stem}: load {load * 1e3:.1f} ms, first call {first * 1e3:.0f} ms, later calls "
        f"{min(later) * 1e3:.0f} ms; {cycles / min(later) / 1e6:.0f} million core cycles a second"
    )


if __name__ == "__main__":
    if not (folder := os.environ.get("TILEWRIGHT_VENDOR_FILES")):
        print("skipped: TILEWRIGHT_VENDOR_FILES is not set")
        sys.exit()
    for name, stream in DESIGNS.items():
        found = next(Path(folder).rglob(f"{name}.xclbin"))
        measure(found, found.with_name(stream))
