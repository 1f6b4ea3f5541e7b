"""The simulator's own cost: checks, tall frames, two runners, copies, small calls and validation."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
from frames import SIZES, photograph, print_table, ratio_row, time_interleaved, verdict

import tilewright as tw
from tilewright._core.bundle import Bundle
from tilewright.lib import Plus1
from tilewright.lib.edges import EdgeDetect

Row = tuple[str, ...]

# Prints the KiB of private memory in this process and its worker. Frames are in shared memory.
PRIVATE_MEMORY = """
import os, sys, tilewright

with tilewright.AppRunner(sys.stdin.buffer.read(), backend="simulator") as runner:
    buffers = [runner.allocate((int(sys.argv[1]), 1280, 4)) for _ in range(2)]
    for _ in range(3):
        runner.call(*buffers)
    processes = ["self", *open(f"/proc/self/task/{os.getpid()}/children").read().split()]
    print(sum(int(open(f"/proc/{p}/status").read().split("RssAnon:")[1].split()[0]) for p in processes))
"""


class Copy(tw.AppBuilder):
    def __init__(self) -> None:
        super().__init__()
        self.relay = tw.MTPassThrough()

    def callgraph(self, x: Any, y: Any) -> None:
        for row in range(len(x)):
            y[row] = self.relay(x[row])


class Increment(tw.AppBuilder):
    def __init__(self) -> None:
        super().__init__()
        self.plus = Plus1()

    def callgraph(self, x: Any, y: Any) -> None:
        for row in range(len(x)):
            y[row] = self.plus(x[row], x.shape[1])


def loaded(stack: ExitStack, app: tw.AppBuilder, x: Any, **options: Any) -> Callable[[], Any]:
    """A function that calls the application on `x` in shared memory, and gives the output."""
    runner = stack.enter_context(app.compile(x, x).load(backend="simulator", **options))
    source, result = runner.allocate(x.shape), runner.allocate(x.shape)
    source[:] = x
    source.sync_to_npu()
    stack.callback(result.sync_from_npu)

    def call() -> Any:
        runner.call(source, result)
        return result

    return call


@contextmanager
def busy_processors() -> Iterator[None]:
    """Keeps each one busy with a process that spins."""
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def frame_rows(stack: ExitStack) -> list[Row]:
    image, app = photograph(SIZES["720p"]), EdgeDetect()
    plain, second = loaded(stack, app, image), loaded(stack, app, image)
    tall_image = np.tile(image, (10, 1, 1))
    checked, tall = loaded(stack, app, image, checks=True), loaded(stack, app, tall_image)
    short_copy, tall_copy = (partial(np.copyto, np.empty_like(x), x) for x in (image, tall_image))
    ours, with_checks, ten_times, copy, ten_copies = time_interleaved(
        plain, checked, tall, short_copy, tall_copy
    )
    assert np.array_equal(plain(), np.asarray(checked()))

    def frames(call: Callable[[], Any]) -> None:
        for _ in range(50):
            call()

    with ThreadPoolExecutor(2) as pool:
        one, two = time_interleaved(
            lambda: frames(plain), lambda: list(pool.map(frames, [plain, second])), calls=1
        )
        with busy_processors():
            alone, both = time_interleaved(
                lambda: frames(plain), lambda: list(pool.map(frames, [plain, second])), rounds=5, calls=1
            )
    gain, loaded_gain = 2 * one / two, 2 * alone / both
    return [
        ratio_row("720p frame with checks", with_checks, "without", ours, 5),
        ratio_row("A frame ten times as tall", ten_times, "720p", ours, 11),
        ratio_row("`memcpy` of that frame", ten_copies, "720p", copy),
        (
            "Two runners on two threads",
            f"{100 / two:,.0f} frames/s ({gain:.2f}x)",
            f"one: {50 / one:,.0f} frames/s",
            "1.7x",
            verdict(gain >= 1.7),
        ),
        ("The same on a busy machine", f"{loaded_gain:.2f}x", "", "1x", verdict(loaded_gain >= 1)),
    ]


def memory_row() -> Row:
    def mebibytes(rows: int) -> float:
        frame = np.zeros((rows, 1280, 4), np.uint8)
        command = [sys.executable, "-c", PRIVATE_MEMORY, str(rows)]
        return int(subprocess.check_output(command, input=EdgeDetect().compile(frame, frame)._xclbin)) / 1024

    short, tall = mebibytes(720), mebibytes(7200)
    what = "A runner's memory, beyond a frame ten times as tall"
    return what, f"{tall:.1f} MiB", f"720p: {short:.1f} MiB", "within 1 MiB", verdict(tall <= short + 1)


def copy_row(stack: ExitStack) -> Row:
    x = np.random.default_rng(0).integers(0, 256, (4096, 16384), np.uint8)
    y = np.empty_like(x)
    call = loaded(stack, Copy(), x)
    ours, theirs = time_interleaved(call, lambda: np.copyto(y, x), rounds=5, calls=3)
    assert np.array_equal(call(), x)
    return ratio_row("Pass-through of 64 MiB", ours, "memcpy", theirs, 3)


def tiny_row(stack: ExitStack) -> Row:
    (seconds,) = time_interleaved(loaded(stack, Increment(), np.zeros((1, 64), np.uint8)), calls=500)
    return "A call on a tiny design", f"{seconds * 1e6:.1f} µs", "", "50 µs", verdict(seconds <= 50e-6)


def dry_run_row() -> Row:
    x = np.zeros((200_000, 64), np.uint8)
    bundle = Bundle(Increment().compile(x, x)._xclbin)
    times = []
    for _ in range(5):
        start = time.perf_counter()
        assert bundle.examine() == ([], [])
        times.append(time.perf_counter() - start)
    seconds = statistics.median(times)
    return "Validating 200,000 firings", f"{seconds * 1000:.1f} ms", "", "1 s", verdict(seconds <= 1)


def main() -> None:
    with ExitStack() as stack:
        print_table([*frame_rows(stack), memory_row(), copy_row(stack), tiny_row(stack), dry_run_row()])


if __name__ == "__main__":
    main()
