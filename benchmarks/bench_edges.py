"""Edge detection from end to end: the simulator against OpenCV and a plain loop, and the compiler's speed."""

import ctypes
import os
import statistics
import subprocess
import sys
import time
import timeit
import uuid
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
import numpy as np
from frames import SIZES, photograph, print_table, ratio_row, time_interleaved, verdict

import tilewright as tw
from tilewright.lib import edges

# Built like any kernel, so it needs no compiler flags of its own. Rows go straight from and to the frames;
# or, with `copies`, through buffers, as the chip's DMA takes them.
PLAIN_LOOP = """
using Entry = void (*)(void* const*);
template <class... Arguments>
void call(Entry entry, Arguments*... arguments) {
  void* const all[] = {arguments...};
  entry(all);
}

__attribute__((no_builtin)) void copy_row(uint8_t* to, const uint8_t* from, int bytes) {
  for (int i = 0; i < bytes; i += 64) aie::store_unaligned_v(to + i, aie::load_unaligned_v<64>(from + i));
}

void plain_loop(void* kernels, uint8_t* image, uint8_t* result, int16_t* w, int width, int height,
                uint8_t level, int copies) {
  const auto* entry = static_cast<Entry*>(kernels);
  alignas(64) static uint8_t gray[1920], slope[1920], lines[1920], in[4 * 1920], out[4 * 1920];
  int row_bytes = 4 * width;
  uint8_t maximum = 255, type = 0;
  for (int row = 0; row < height; ++row, image += row_bytes, result += row_bytes) {
    if (copies) copy_row(in, image, row_bytes);
    call(entry[0], copies ? in : image, gray, &row_bytes);
    call(entry[1], gray, slope, w, w + 1, w + 2, w + 3, w + 4, w + 5, w + 6, w + 7, w + 8);
    call(entry[2], slope, lines, &width, &level, &maximum, &type);
    call(entry[3], lines, copies ? out : result, &width);
    if (copies) copy_row(result, out, row_bytes);
  }
}
"""

AVX2_ALONE = {"TILEWRIGHT_MARCH": "x86-64-v3", "OPENCV_CPU_DISABLE": "AVX512-SKX"}

# Run in a process of its own, so that the peak memory is the compiler's alone.
COMPILE_1080P = """
import time, numpy as np
from tilewright.lib.edges import EdgeDetect

image, result = np.ones((2, 1080, 1920, 4), np.uint8)
start = time.perf_counter()
EdgeDetect(1920).compile(image, result)
print(time.perf_counter() - start, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def entry_of(kernel: tw.Kernel) -> Any:
    return ctypes.CDLL(str(kernel._signature.build().object)).tilewright_entry


def plain_loop(app: edges.EdgeDetect, image: Any, result: Any, copies: bool = False) -> Callable[[], object]:
    height, width, _ = image.shape
    # Outside a trace, nothing tells the filter where a frame ends.
    row_filter = tw.lib.Filter2d(linewidth=width, height=height)
    entries = [entry_of(kernel) for kernel in (app.gray, row_filter, app.threshold, app.rgba)]
    addresses = np.array([ctypes.cast(entry, ctypes.c_void_p).value for entry in entries], np.uintp)
    scalars = [np.array(value, np.int32) for value in (width, height, edges.LEVEL, copies)]
    arrays = [addresses, image, result, np.array(edges.LAPLACIAN, np.int16), *scalars]
    loop = entry_of(tw.Kernel(PLAIN_LOOP, requires_boilerplate=True))
    return lambda: loop((ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays)))


def opencv(image: Any, result: Any) -> Callable[[], object]:
    weights = np.array(edges.LAPLACIAN, np.float32).reshape(3, 3) / 4096
    gray, slope = np.empty((2, *image.shape[:2]), np.uint8)

    def run() -> None:
        cv2.cvtColor(image, cv2.COLOR_RGBA2GRAY, dst=gray)
        cv2.filter2D(gray, -1, weights, dst=slope, borderType=cv2.BORDER_REPLICATE)
        cv2.threshold(slope, edges.LEVEL, 255, cv2.THRESH_BINARY, dst=gray)
        cv2.cvtColor(gray, cv2.COLOR_GRAY2RGBA, dst=result)

    return run


def frame_times(name: str) -> list[float]:
    """Of the simulator, OpenCV, the plain loop, that loop with the copies, and the runner's first call."""
    cv2.setNumThreads(1)
    picture = photograph(SIZES[name])
    app = edges.EdgeDetect(picture.shape[1])
    with app.compile(picture, picture).load(backend="simulator") as runner:
        image, simulated, theirs, looped, copied = (runner.allocate(picture.shape) for _ in range(5))
        image[:], simulated[:] = picture, 0
        first = timeit.timeit(lambda: runner.call(image, simulated), number=1)

        times = time_interleaved(
            lambda: runner.call(image, simulated),
            opencv(image, theirs),
            plain_loop(app, image, looped),
            plain_loop(app, image, copied, copies=True),
        )
    assert np.array_equal(simulated, looped) and np.array_equal(simulated, copied)
    assert np.mean(simulated[2:] != theirs[1:-1]) < 0.001  # OpenCV rounds a few greys the other way
    return [*times, first]


def frame_rows(name: str) -> list[tuple[str, ...]]:
    ours, peer, loop, with_copies, first = frame_times(name)
    has_avx512 = "avx512bw" in Path("/proc/cpuinfo").read_text()
    rows = [
        ratio_row(f"{name} frame", ours, "OpenCV", peer, 0.7 if name == "1080p" else 1),
        ratio_row("Its first call", first, "later ones", ours, 4),
        ratio_row(f"{name} frame", ours, "the same kernels in a plain loop", loop, 1.5),
        ratio_row(f"{name} frame", ours, "that loop, with the DMA's two copies", with_copies),
    ]
    if has_avx512:
        # Both read their settings when they start.
        with mock.patch.dict(os.environ, AVX2_ALONE), ProcessPoolExecutor(1, get_context("spawn")) as pool:
            ours, peer, *_ = pool.submit(frame_times, name).result()
        rows.append(
            ratio_row(
                f"{name} frame, AVX2 kernels", ours, "OpenCV, AVX2", peer, 0.7 if name == "1080p" else 1.5
            )
        )
    return rows


def compile_rows() -> list[tuple[str, ...]]:
    runs = [subprocess.check_output([sys.executable, "-c", COMPILE_1080P]).split() for _ in range(5)]
    seconds = statistics.median(float(run[0]) for run in runs)
    mebibytes = max(int(run[1]) for run in runs) / 1024
    what = "Trace, map and generate 1080p"
    return [
        (what, f"{seconds:.3f} s", "not run here", "0.15 s", verdict(seconds <= 0.15)),
        (
            f"{what}: peak memory",
            f"{mebibytes:.0f} MiB",
            "not run here",
            "150 MiB",
            verdict(mebibytes <= 150),
        ),
    ]


def edit_row() -> tuple[str, ...]:
    """Edits the filter, which is the slowest of the four to compile."""
    image = photograph(SIZES["720p"])
    before, after = np.zeros((2, *image.shape), np.uint8)
    app = edges.EdgeDetect()
    app.run(image, before)
    source, model = app.filter.srccode, app.filter.behavioralfx
    times = []
    for _ in range(3):
        edited = source.replace("{c00, c01,", f"{{c01, c00, /* {uuid.uuid4()} */")
        start = time.perf_counter()
        app.filter = tw.Kernel(edited, model)
        app.run(image, after)
        times.append(time.perf_counter() - start)
        assert not np.array_equal(before, after)
    seconds = statistics.median(times)
    return (
        "From an edited kernel to the 720p result",
        f"{seconds:.2f} s",
        "not run here",
        "0.6 s",
        verdict(seconds <= 0.6),
    )


def main() -> None:
    print_table([*frame_rows("720p"), *frame_rows("1080p"), *compile_rows(), edit_row()])


if __name__ == "__main__":
    main()
