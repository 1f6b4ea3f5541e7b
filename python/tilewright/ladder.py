"""Three small designs that ask more and more of an NPU and its tools, to show where a first run fails."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tilewright.appbuilder import AppBuilder
from tilewright.building.kernel import Kernel
from tilewright.building.transfers import MTPassThrough
from tilewright.design import Design
from tilewright.errors import Mismatch, mistake

_SHAPE = (16, 256)

_SCALAR = """
extern "C" void scalar(const int32_t* x, int32_t* y, int32_t offset) {
  for (int i = 0; i < 256; ++i) y[i] = 3 * x[255 - i] + offset;
}
"""

_VECTOR = """
extern "C" void vector(const int32_t* x, int32_t* y, int32_t offset) {
  for (int i = 0; i < 256; i += 16) aie::store_v(y + i, aie::add(aie::abs(aie::load_v<16>(x + i)), offset));
}
"""


class _RowByRow(AppBuilder):
    def __init__(self, step: Callable[[Any], Any]) -> None:
        super().__init__()
        self.step = step

    def callgraph(self, x: Any, y: Any) -> None:
        for row in range(len(x)):
            y[row] = self.step(x[row])


@dataclass(frozen=True)
class Rung:
    name: str
    source: str | None  # of its kernel. Without one, it needs no Peano.

    def compile(self, device: str) -> Design:
        step: Callable[[Any], Any] = MTPassThrough()
        if self.source is not None:
            kernel = Kernel(self.source, outputs={"y": "x"}, stateless=True)
            step = lambda row: kernel(row, 1000)  # noqa: E731
        blank = np.zeros(_SHAPE, np.int32)
        return _RowByRow(step).compile(blank, blank.copy(), device=device, machine_code=True)

    def climb(self, device: str, backend: str = "xrt") -> str:
        """Call it twice on `backend`, and raise Mismatch unless the simulator gives the same."""
        design = self.compile(device)
        random = np.random.default_rng(0)
        with design.load(backend="simulator") as simulator, design.load(backend=backend) as npu:
            for call in ("first", "second"):
                x = random.integers(-(2**20), 2**20, _SHAPE, np.int32)
                expected, actual = np.zeros_like(x), np.zeros_like(x)
                simulator.call(x, expected)
                npu.call(x, actual)
                if len(wrong := np.flatnonzero(actual != expected)):
                    raise mistake(
                        ValueError,
                        Mismatch,
                        id="npu-differs",
                        message=f"{len(wrong):,} of {x.size:,} words of the {call} call "
                        "differ from the simulator's",
                        notes=[f"word {i}: {actual.flat[i]}, not {expected.flat[i]}" for i in wrong[:4]],
                    )
        return "two calls gave the simulator's results"


COPY, SCALAR, VECTOR = Rung("copy", None), Rung("scalar", _SCALAR), Rung("vector", _VECTOR)
