"""What designs that fill the array cost to compile and to feed, and how often a random graph is refused.

With MLIR_AIE_SOURCE set to a checkout of MLIR-AIE, the product uses its mm.cc.
"""

import importlib
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from frames import print_table, verdict

import tilewright as tw

ROOT = Path(__file__).parents[1]
sys.path += [str(ROOT / "examples"), str(ROOT / "tests/python/fixtures")]
whole_array, random_graphs, random_programs, dataflow_kernels = map(
    importlib.import_module, ("whole_array", "random_graphs", "random_programs", "dataflow_kernels")
)

Row = tuple[str, ...]
SIZE, GRAPHS = 4096, 300
MIB = 2**20


def product_rows() -> Iterator[Row]:
    app = whole_array.WholeArrayProduct("npu2")
    if source := os.environ.get("MLIR_AIE_SOURCE"):
        path = Path(source, "aie_kernels/aie2p/mm.cc")
        options: Any = {"top_function": "matmul_i8_i32", "inout": "c_out", "defines": {"i8_i32_ONLY": None}}
        app.cores = {place: tw.Kernel(path, **options) for place in app.cores}
    a, b = np.random.default_rng(0).integers(-128, 128, (2, SIZE, SIZE), np.int8)
    c = np.zeros((SIZE, SIZE), np.int32)
    app.compile(a[:512, :512], b[:512, :512], c[:512, :512], device="npu2")  # to cache the kernel
    start = time.perf_counter()
    design = app.compile(a, b, c, device="npu2")
    seconds = time.perf_counter() - start
    with design.load() as runner:
        runner.call(a, b, c)
    np.testing.assert_array_equal(c[::61], a[::61].astype(np.float64) @ b.astype(np.float64))

    report = design.report()
    stream, read = report["instruction_bytes"], report["host_bytes"]["read"]
    # IRON's whole_array reads a once for each 8 columns of blocks, and b once for each 4 rows of them.
    iron = a.nbytes * SIZE // (64 * 8) + b.nbytes * SIZE // (64 * 4)
    yield f"{SIZE}³ int8 product on 32 cores: compile", f"{seconds:.2f} s", "", "3 s", verdict(seconds <= 3)
    yield "Its instructions", f"{stream / 1000:,.0f} KB", "", "256 KB", verdict(stream <= 256_000)
    peer = f"IRON's whole_array, by its tiling: {iron / MIB:.0f} MiB"
    yield "Its reads from the host", f"{read / MIB:.0f} MiB", peer, "no more", verdict(read <= iron)


def weights_row() -> Row:
    def program(ops: Any, weights: Any, out: Any) -> None:
        held, bump = ops.stage()(weights), ops.bump()
        for turn, block in np.ndindex(out.shape[:2]):
            out[turn, block] = bump(held[block], turn)

    weights = np.random.default_rng(0).integers(0, 256, (64, 4096), np.uint8)
    read = dataflow_kernels.check(program, weights, np.zeros((8, 64, 4096), np.uint8))["host_bytes"]["read"]
    what = "256 KiB of weights in 8 passes: reads from the host"
    return what, f"{read / 1024:.0f} KiB", "", "once", verdict(read == weights.nbytes)


def of_rows(seed: int) -> tuple[tw.AppBuilder, tuple[Any, ...]]:
    app, x, out, _ = random_graphs.random_graph(seed, (2, 5, 9, 14, 22, 32, 44))
    return app, (x, out)


def of_every_feature(seed: int) -> tuple[tw.AppBuilder, tuple[Any, ...]]:
    program = random_programs.RandomProgram(seed)
    return dataflow_kernels.application(program), program.arguments()


def random_rows(kind: str, make: Callable[[int], tuple[tw.AppBuilder, tuple[Any, ...]]]) -> Iterator[Row]:
    refused, slowest = 0, 0.0
    for seed in range(GRAPHS):
        app, args = make(seed)
        start = time.perf_counter()
        try:
            design = app.compile(*args)
        except tw.MappingError:
            refused += 1
            continue
        seconds = time.perf_counter() - start
        if seed > 0 and len(design.report()["tiles"]) < 50:  # the first one compiles the kernels
            slowest = max(slowest, seconds)
    share = refused / GRAPHS
    yield f"{GRAPHS} random graphs {kind}: refused", f"{share:.1%}", "", "0.5%", verdict(share < 0.005)
    yield "The slowest compile of those under 50 nodes", f"{slowest:.2f} s", "", "2 s", verdict(slowest <= 2)


def main() -> None:
    warnings.simplefilter("ignore", tw.TilewrightWarning)
    print_table(
        [
            *product_rows(),
            weights_row(),
            *random_rows("of rows", of_rows),
            *random_rows("of every feature", of_every_feature),
        ]
    )


if __name__ == "__main__":
    main()
