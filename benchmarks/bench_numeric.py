"""The numeric examples beside NumPy on one thread, and how compiling grows with the trace."""

import inspect
import os

# Where these are set for an old OpenBLAS, they hold NumPy's own back to slower code.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import multiprocessing
import resource
import runpy
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from frames import print_table, ratio_row, threads_row, time_interleaved, verdict
from ml_dtypes import bfloat16
from threadpoolctl import threadpool_info, threadpool_limits  # type: ignore[import-untyped]

import tilewright as tw

Rows = Iterator[tuple[str, ...]]


def example(name: str) -> dict[str, Any]:
    return runpy.run_path(str(Path(__file__).parents[1] / "examples" / f"{name}.py"))


def race(
    app: tw.AppBuilder, arrays: Any, check: Callable[..., None], peer: Callable[[], object]
) -> list[float]:
    """The seconds of a runner's first call, of later ones on one thread and on two, and of the peer."""
    design = app.compile(*arrays)
    calls, firsts = [], []
    with ExitStack() as stack:
        for threads in ("1", "2"):
            with mock.patch.dict(os.environ, TILEWRIGHT_THREADS=threads):
                runner = stack.enter_context(design.load())
            buffers = [runner.allocate(array.shape, array.dtype) for array in arrays]
            for buffer, array in zip(buffers, arrays, strict=True):
                buffer[:] = array
            named = dict(zip(inspect.signature(app.callgraph).parameters, buffers, strict=True))
            calls.append(partial(runner.call, **named))
            firsts.append(timeit.timeit(calls[-1], number=1))
        seconds = time_interleaved(*calls, peer, rounds=5, calls=3)
        check(*map(np.asarray, buffers))
    return [min(firsts), *seconds]


def race_rows(what: str, seconds: list[float], peer: str, target: float | None) -> Rows:
    first, alone, _, theirs = seconds
    yield ratio_row(what, alone, peer, theirs, target)
    yield ratio_row("Its first call", first, "later ones", alone, 4)


def product_rows(dtype: Any, target: float | None) -> Rows:
    matmul = example("matmul")
    a, b, c = matmul["operands"](dtype)
    floats = a.astype(np.float32), b.astype(np.float32)
    seconds = race(matmul["TiledProduct"](), (a, b, c), matmul["check"], lambda: np.matmul(*floats))
    yield from race_rows(f"512 x 512 x 512 {a.dtype} product on 16 tiles", seconds, "NumPy float32", target)
    yield threads_row(*seconds[1:3])


def fir_rows() -> Rows:
    fir = example("fir")
    x, y = fir["signals"]()
    seconds = race(fir["LowPass"](), (x, y), fir["check"], lambda: np.convolve(x, fir["TAPS"], "valid"))
    return race_rows(f"Float FIR, 32 taps, {len(y):,} samples", seconds, "NumPy", 6)


def digits_rows() -> Rows:
    digits = example("digits")
    images, labels = digits["dataset"]()
    network = digits["train"](images[: digits["TRAINING"]], labels[: digits["TRAINING"]])
    same = np.count_nonzero(digits["classify"](network, images) == network.predict(images))
    peer = f"NumPy: {len(images):,} predictions"
    yield (
        "Two-layer int8 classifier",
        f"{same:,} the same",
        peer,
        "all the same",
        verdict(same == len(images)),
    )


class RowByRow(tw.AppBuilder):
    def __init__(self) -> None:
        super().__init__()
        self.relu = tw.lib.Relu()

    def callgraph(self, x: Any, out: Any) -> None:
        for r in range(len(x)):
            out[r] = self.relu(x[r])


def compile_cost(calls: int) -> tuple[float, float]:
    """The seconds to trace and compile so many calls, and the peak MiB of the whole process."""
    app, rows = RowByRow(), np.zeros((calls, 16), np.int32)
    app.compile(rows[:2], rows[:2])
    times = []
    for _ in range(3):
        start = time.process_time()
        app.compile(rows, rows)
        times.append(time.process_time() - start)
    return min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def growth_rows() -> Rows:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        (short, _), (long, peak) = fresh.map(compile_cost, (20_000, 200_000))
    yield ratio_row("Compiling a trace ten times as long", long, "20,000 calls", short, 12)
    yield "Compiling 200,000 calls", f"{long:.2f} s", "", "3 s", verdict(long <= 3)
    yield "Its peak memory, Python included", f"{peak:.0f} MiB", "", "300 MiB", verdict(peak <= 300)


def main() -> None:
    # First, because a child's peak memory counts from its parent's.
    growth = list(growth_rows())
    with threadpool_limits(1):
        blas = [f"{pool['internal_api']} ({pool.get('architecture')})" for pool in threadpool_info()]
        products = [*product_rows(np.int8, 1), *product_rows(np.int16, None), *product_rows(bfloat16, 5)]
        print_table([*products, *fir_rows(), *digits_rows(), *growth])
    print(f"\nNumPy runs on one thread, with {', '.join(blas)}.")


if __name__ == "__main__":
    main()
