"""The time to read and validate an xclbin, beside that of compiling the application."""

import tempfile

import numpy as np
from frames import print_table, time_interleaved, verdict
from numpy.typing import NDArray

import tilewright as tw

ROWS = 1080
ROW_BYTES = 1920
COPY = f"""
extern "C" void copy(uint8_t* in, uint8_t* out) {{
  for (int i = 0; i < {ROW_BYTES}; ++i) out[i] = in[i];
}}"""


class Chains(tw.AppBuilder):
    """Chains of four kernels, each over a frame of its own."""

    def __init__(self, chains: int) -> None:
        self.chains = [[tw.Kernel(COPY, outputs={"out": "in"}) for _ in range(4)] for _ in range(chains)]
        super().__init__()

    def callgraph(self, x: NDArray[np.uint8], y: NDArray[np.uint8]) -> None:
        for row in range(ROWS):
            for frame, chain in enumerate(self.chains):
                data = x[frame, row]
                for kernel in chain:
                    data = kernel(data)
                y[frame, row] = data


def measure(title: str, chains: int, device: str, target: float) -> tuple[str, ...]:
    arrays = np.zeros((2, chains, ROWS, ROW_BYTES), np.uint8)
    application = Chains(chains)
    with tempfile.TemporaryDirectory() as folder:
        xclbin = application.compile(*arrays, device=device).save(folder).read_bytes()
    if faults := tw.validate(xclbin):
        raise RuntimeError(faults[0])
    measured, peer = time_interleaved(
        lambda: tw.validate(xclbin), lambda: application.compile(*arrays, device=device), rounds=2, calls=2
    )
    times = f"{measured * 1000:.1f} ms", f"compile: {peer * 1000:.0f} ms", f"{target * 1000:.0f} ms"
    return f"Validate {title}, {ROWS:,} rows", *times, verdict(measured <= target)


def main() -> None:
    print_table(
        [measure("32 kernels on npu2", 8, "npu2", 0.05), measure("a chain of four", 1, "npu1", 0.005)]
    )


if __name__ == "__main__":
    main()
