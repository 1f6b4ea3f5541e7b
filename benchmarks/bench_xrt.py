"""What Tilewright adds to a launch, on XRT's no-op device, which completes at once and computes nothing."""

import ctypes
import itertools
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from frames import SIZES, photograph, print_table, time_interleaved, verdict

from tilewright._core import kernels
from tilewright.lib.edges import EdgeDetect

TARGET = 20e-6
LAUNCHES = 100  # in one timing

# The least that a program must do for the same call: it keeps one run, and never sets an argument again.
RAW_CALLS = """
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

static xrt::bo instructions, input, output;
static xrt::run run;

extern "C" void open_raw(const char* path, const char* name, size_t words, size_t bytes) {
  xrt::device device(0);
  xrt::kernel kernel(device, device.load_xclbin(path), name);
  instructions = xrt::bo(device, 4 * words, xrt::bo::flags::cacheable, kernel.group_id(1));
  input = xrt::bo(device, bytes, xrt::bo::flags::host_only, kernel.group_id(3));
  output = xrt::bo(device, bytes, xrt::bo::flags::host_only, kernel.group_id(4));
  run = kernel(uint64_t{3}, instructions, uint32_t(words), input, output);
  run.wait();
}

extern "C" bool launch_raw(int count) {
  for (int i = 0; i < count; ++i) {
    input.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    run.start();
    if (run.wait(1000) != ERT_CMD_STATE_COMPLETED) return false;
    output.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
  }
  return true;
}

extern "C" void close_raw() { run = {}, instructions = {}, input = {}, output = {}; }
"""


def raw_calls(folder: Path) -> Any:
    source, library = folder / "raw.cpp", folder / "raw.so"
    source.write_text(RAW_CALLS)
    flags = [
        "-std=c++17",
        "-O2",
        "-shared",
        "-fPIC",
        "-isystem",
        "/usr/include/xrt",
        "-lxrt_coreutil",
        "-luuid",
    ]
    subprocess.run([str(kernels.compiler()[0]), str(source), *flags, "-o", str(library)], check=True)
    raw = ctypes.CDLL(str(library))
    raw.open_raw.argtypes = [ctypes.c_char_p, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_size_t]
    raw.launch_raw.restype = ctypes.c_bool
    return raw


def measure(folder: Path) -> None:
    image = photograph(SIZES["720p"])
    design = EdgeDetect().compile(image, image.copy())
    with design.load(backend="xrt-noop") as runner:
        x, y = runner.allocate(image.shape), runner.allocate(image.shape)
        raw = raw_calls(folder)
        words = design.report()["instruction_bytes"] // 4
        raw.open_raw(bytes(design.save(folder)), runner.kernel_name.encode(), words, image.nbytes)
        rtp = runner.threshold_grayscale_0.thresh_val
        values = itertools.cycle([rtp.value, rtp.value + 1])

        def plain() -> None:
            for _ in range(LAUNCHES):
                runner.call(x, y)

        def with_new_value() -> None:
            for _ in range(LAUNCHES):
                rtp.value = next(values)
                runner.call(x, y)

        def bare() -> None:
            if not raw.launch_raw(LAUNCHES):
                raise RuntimeError("a raw launch did not complete")

        *ours, theirs = (seconds / LAUNCHES for seconds in time_interleaved(plain, with_new_value, bare))
        raw.close_raw()
    print_table(
        (
            what,
            f"{seconds * 1e6:.1f} µs ({(seconds - theirs) * 1e6:+.1f} µs)",
            f"raw XRT from C++: {theirs * 1e6:.1f} µs",
            f"+{TARGET * 1e6:.0f} µs",
            verdict(seconds - theirs <= TARGET),
        )
        for what, seconds in zip(
            ("A launch from Python", "The same, with a new RTP value"), ours, strict=True
        )
    )


def main() -> None:
    no_op = next(Path("/usr/lib").glob("*/libxrt_noop.so*"), None)
    if no_op is None:
        print("Not measured: XRT's no-op device was not found. Run: apt-get install libxrt-dev uuid-dev")
        return
    with tempfile.TemporaryDirectory() as folder:
        # XRT looks for its devices in $XILINX_XRT/lib.
        Path(folder, "lib").symlink_to(no_op.parent)
        Path(folder, "include").symlink_to("/usr/include")
        os.environ.update(XILINX_XRT=folder, XCL_EMULATION_MODE="noop")
        measure(Path(folder))


if __name__ == "__main__":
    main()
