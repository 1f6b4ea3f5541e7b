"""The nodes of a hand-off that are not the user's kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright.building.node import Node
from tilewright.building.ports import BufferPort


class GeneratedKernel(Node):
    """One of the kernels that run operators."""

    ttype = "CT"

    def __init__(self, name: str, tile: tuple[int, int]) -> None:
        super().__init__(name, "operators")
        self.tloc = tile


class Buffer(Node):
    """A node that holds data and runs no code. `array` gives only its shape and dtype."""

    pdtype = "uint8 *"

    def __init__(self, name: str, array: NDArray[Any]) -> None:
        super().__init__(name, "buffer")
        self.shape: tuple[int, ...] = array.shape
        self.dtype: np.dtype[Any] = array.dtype

    def _add_port(self, array: NDArray[Any], *, is_input: bool) -> None:
        port = BufferPort(self.ttype + ("in" if is_input else "out"), self.pdtype, self)
        port.io = "in" if is_input else "out"
        port.array = array
        self.ports.append(port)

    def to_metadata(self) -> dict[str, Any]:
        return super().to_metadata() | {"shape": self.shape, "dtype": self.dtype.name}


class ITBuffer(Buffer):
    """An array in host memory, reached through an interface tile."""

    ttype = "IT"

    def __init__(self, name: str, array: NDArray[Any]) -> None:
        super().__init__(name, array)
        self._add_port(array, is_input=True)
        self._add_port(array, is_input=False)


class MTBuffer(Buffer):
    """A buffer in a memory tile. `mtmode` is "passthrough", "split", "concat" or "pad"."""

    ttype = "MT"

    def __init__(
        self, name: str, mtmode: str, inputs: list[NDArray[Any]], outputs: list[NDArray[Any]]
    ) -> None:
        super().__init__(name, outputs[0] if mtmode in ("concat", "pad") else inputs[0])
        self.mtmode = mtmode
        for array in inputs:
            self._add_port(array, is_input=True)
        for array in outputs:
            self._add_port(array, is_input=False)

    def to_metadata(self) -> dict[str, Any]:
        return super().to_metadata() | {"mtmode": self.mtmode}
