"""What every node of a graph has, and the nodes that only hold data."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright.display.repr_dict import ReprDict
from tilewright.riallto.ports import BufferPort, Port, RTPPort


class KernelMeta:
    """A node: its name, its type, the kind of tile that it needs, and its ports, buffers first."""

    ttype: str

    def __init__(self, name: str, ktype: str) -> None:
        self.name = name
        self.ktype = ktype
        self.shortname = ktype
        self.tloc: tuple[int, int] | None = None
        self.ports: list[Port] = []

    @property
    def bufferports(self) -> list[BufferPort]:
        return [port for port in self.ports if isinstance(port, BufferPort)]

    @property
    def inputbufferports(self) -> list[BufferPort]:
        return [port for port in self.bufferports if port.io == "in"]

    @property
    def outputbufferports(self) -> list[BufferPort]:
        return [port for port in self.bufferports if port.io == "out"]

    @property
    def rtpports(self) -> list[RTPPort]:
        return [port for port in self.ports if isinstance(port, RTPPort)]

    def to_metadata(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "tloc": self.tloc,
            "ttype": self.ttype,
            "ktype": self.ktype,
            "type": self.ttype,
            "ports": {port.name: port.to_metadata() for port in self.ports},
        }

    @property
    def metadata(self) -> ReprDict:
        return ReprDict(self.to_metadata(), rootname=self.name)

    # Ports are found last, so that a parameter called `name` or `build` hides nothing.
    def __getattr__(self, name: str) -> Any:
        for port in vars(self).get("ports", ()):
            if port.name == name:
                return port
        return object.__getattribute__(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(port.name for port in self.ports)]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


class Buffer(KernelMeta):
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
    """A buffer in a memory tile. `mtmode` is "passthrough", "split" or "concat"."""

    ttype = "MT"

    def __init__(
        self, name: str, mtmode: str, inputs: list[NDArray[Any]], outputs: list[NDArray[Any]]
    ) -> None:
        super().__init__(name, outputs[0] if mtmode == "concat" else inputs[0])
        self.mtmode = mtmode
        for array in inputs:
            self._add_port(array, is_input=True)
        for array in outputs:
            self._add_port(array, is_input=False)

    def to_metadata(self) -> dict[str, Any]:
        return super().to_metadata() | {"mtmode": self.mtmode}
