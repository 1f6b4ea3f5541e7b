"""How fast callgraphs are traced."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from frames import print_table, verdict

import tilewright as tw
from tilewright.building.tracing.trace import TraceSettings, trace

COPY = 'extern "C" void copy_row(int *x, int *y, int row) { for (int i = 0; i < 16; ++i) y[i] = x[i]; }'


def best_milliseconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def row_loop_milliseconds(calls: int, scalar: Callable[[int], int]) -> float:
    kernel = tw.Kernel(COPY, outputs={"y": "x"})
    rows = np.zeros((calls, 16), np.int32)

    def callgraph(x: Any, out: Any) -> None:
        for r in range(calls):
            out[r] = kernel(x[r], scalar(r))

    return best_milliseconds(lambda: trace("rows", callgraph, (rows, rows), TraceSettings()), 3)


def main() -> None:
    times = {
        "Trace 200,000 calls": row_loop_milliseconds(200_000, lambda r: 0),
        "The same, with the row number as a scalar": row_loop_milliseconds(200_000, lambda r: r),
    }
    print_table((what, f"{ms:,.0f} ms", "", "1,000 ms", verdict(ms <= 1000)) for what, ms in times.items())


if __name__ == "__main__":
    main()
